//! Constructors, and random numbers.

use ndgrad::prelude::*;

use crate::common::assert_close;

#[test]
fn ranges_end_where_numpy_ends_them() {
    assert_eq!(Array::arange(1.0, 2.0, 0.25).to_vec(), [1.0, 1.25, 1.5, 1.75]);
    assert_eq!(Array::arange(3.0, 0.5, -1.0).to_vec(), [3.0, 2.0, 1.0]);
    assert_eq!(Array::arange(3.0, 0.0, 1.0).shape(), [0]);
    assert_eq!(Array::linspace(-1.0, 0.5, 4).to_vec(), [-1.0, -0.5, 0.0, 0.5]);
    assert_eq!(Array::linspace(2.0, 9.0, 1).to_vec(), [2.0]);
    assert_eq!(Array::linspace(2.0, 9.0, 0).shape(), [0]);
}

#[test]
fn scalars_and_empty_arrays() {
    let (scalar, empty) = (Array::full([], 3.0), Array::zeros([2, 0]));
    assert_eq!((scalar.ndim(), scalar.len(), scalar.get([]), scalar.item()), (0, 1, 3.0, 3.0));
    assert_eq!((empty.len(), empty.is_empty(), empty.to_vec()), (0, true, vec![]));
    assert_eq!((empty.sum().item(), empty.prod().item()), (0.0, 1.0));
    assert!(empty.mean().item().is_nan() && empty.gt(0.0).all() && !empty.gt(0.0).any());
    assert_eq!(Array::eye(0).shape(), [0, 0]);
    assert_eq!(Array::from(0..0).one_hot(3).shape(), [0, 3]);
    assert_eq!(Array::from(1).one_hot(3).to_vec(), [0.0, 1.0, 0.0]);
    assert_eq!(Array::zeros([0, 3]).sample_categorical(&mut Rng::new(0)).shape(), [0]);
}

#[test]
fn tensors_have_the_same_constructors() {
    assert_eq!(Tensor::eye(2).to_vec(), [1.0, 0.0, 0.0, 1.0]);
    let filled = [Tensor::zeros(1), Tensor::ones(1), Tensor::full(1, 7.0)];
    assert_eq!(filled.map(|tensor| tensor.item()), [0.0, 1.0, 7.0]);
    assert_eq!(Tensor::arange(1.0, 6.0, 2.0).to_vec(), Tensor::linspace(1.0, 5.0, 3).to_vec());
    assert_eq!(Tensor::rand(5, &mut Rng::new(1)).array(), &Array::rand(5, &mut Rng::new(1)));
    assert_eq!(Tensor::randn(5, &mut Rng::new(1)).array(), &Array::randn(5, &mut Rng::new(1)));
    assert_ne!(Array::randn(5, &mut Rng::new(1)), Array::randn(5, &mut Rng::new(2)));
}

// With 100,000 draws, each tolerance below is more than four standard errors.
const DRAWS: usize = 100_000;

#[test]
fn random_numbers_have_the_right_range_mean_and_spread() {
    let mut rng = Rng::new(24);
    let unit = Array::rand(DRAWS, &mut rng);
    assert!(unit.ge(0.0).all() && unit.lt(1.0).all());
    for (draws, mean, std) in [
        (unit, 0.5, 1.0 / 12f64.sqrt()),
        (Array::uniform(DRAWS, 1.0, 3.0, &mut rng), 2.0, 2.0 / 12f64.sqrt()),
        (Array::randn(DRAWS, &mut rng), 0.0, 1.0),
        (Array::normal(DRAWS, 5.0, 2.0, &mut rng), 5.0, 2.0),
    ] {
        let standard = (draws - mean) / std;
        assert_close(&standard.mean(), 0.0, 0.015);
        assert_close(&standard.std(0), 1.0, 0.005);
    }
    assert_close(&Array::randn(DRAWS, &mut rng).abs().lt(1.0).cast::<f64>().mean(), 0.6827, 0.004);
}

#[test]
fn choices_follow_their_weights() {
    let mut rng = Rng::new(25);
    let shares = |choices: Array<usize>| choices.one_hot(4).mean_over(0);
    assert_close(&shares(Array::randint(4, DRAWS, &mut rng)), [0.25; 4], 0.005);
    let weights = Array::new([2.0, 0.0, 5.0, 3.0]).expand((DRAWS, 4));
    let drawn = shares(weights.sample_categorical(&mut rng));
    assert_close(&drawn, [0.2, 0.0, 0.5, 0.3], 0.005);
    assert_eq!(drawn.get(1), 0.0);

    // Where each of four items lands in a shuffle.
    let orders = (0..DRAWS).flat_map(|_| super::slow::random_order(4, &mut rng));
    assert_close(&shares(Array::from_iter(orders).reshape([-1, 4])), [[0.25; 4]; 4], 0.005);
}

#[test]
fn randperm_holds_each_number_once() {
    let order = Array::randperm(50, &mut Rng::new(0));
    assert_eq!(order.sort(0, false).0, Array::from(0..50));
    assert_ne!(order, Array::from(0..50));
    assert_eq!(order, Array::randperm(50, &mut Rng::new(0)));
}
