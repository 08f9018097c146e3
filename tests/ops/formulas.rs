//! An op against the same thing reached another way: by its formula, or on plain arrays.

use ndgrad::nn::{batch_norm, layer_norm};
use ndgrad::prelude::*;

use super::point;
use crate::common::{assert_close, difference, strided};

/// Long rows and large arrays take other paths through the fused ops than gradcheck's small ones.
#[test]
fn fused_ops_agree_with_their_formulas_on_large_arrays() {
    type Formula = fn(&Tensor<f64>) -> Tensor<f64>;
    fn standardize(x: &Tensor<f64>, axis: i32) -> Tensor<f64> {
        (x - x.mean_over(keepdim(axis))) / (x.var_over(keepdim(axis), 0) + 0.1).sqrt()
    }
    fn row(x: &Tensor<f64>) -> Tensor<f64> {
        x.select(0, 0)
    }
    fn labels(x: &Tensor<f64>) -> Array<usize> {
        Array::randint(x.size(1), x.size(0), &mut Rng::new(4))
    }
    let pairs: [(&str, Formula, Formula); 6] = [
        ("softmax", |x| x.softmax(1), |x| x.exp() / x.exp().sum_over(keepdim(1))),
        ("softmax down", |x| x.softmax(0), |x| x.exp() / x.exp().sum_over(0)),
        ("log_softmax", |x| x.log_softmax(1), |x| x - x.exp().sum_over(keepdim(1)).log()),
        (
            "layer_norm",
            |x| layer_norm(x, &row(x), &row(x), 0.1),
            |x| (standardize(x, 1) + 1.0) * row(x),
        ),
        (
            "batch_norm",
            |x| batch_norm(x, &row(x), &row(x), 0.1),
            |x| (standardize(x, 0) + 1.0) * row(x),
        ),
        (
            "cross_entropy",
            |x| cross_entropy(x, &labels(x)),
            |x| x.exp().sum_over(1).log() - x.getitem([Array::from(0..x.size(0)), labels(x)]),
        ),
    ];
    for shape in [[31, 33], [64, 65], [3, 2049], [2049, 3], [301, 129]] {
        let values = point(&shape, &mut Rng::new(5));
        for (name, fused, formula) in pairs {
            let [got, want] = [fused, formula].map(|f| {
                let x = Tensor::from(values.clone()).requires_grad();
                let out = f(&x);
                out.backward_with(&point(out.shape(), &mut Rng::new(6)));
                [out.array().clone(), x.grad().unwrap()]
            });
            assert_eq!(difference(&got[0], &want[0], 1e-11), None, "{name} of {shape:?}");
            assert_eq!(difference(&got[1], &want[1], 1e-11), None, "gradient, {name} of {shape:?}");
        }
    }
}

#[test]
fn arrays_agree_with_tensors() {
    let a = strided(&Array::<f64>::normal([2, 3, 5], 0.0, 3.0, &mut Rng::new(0)), f64::NAN);
    macro_rules! all {
        ($x:expr) => {{
            let (x, row) = ($x, $x.getitem([0, 1]));
            let mut all = vec![x.gelu_exact(), x.silu(), x.softplus(), x.sort(1, true).0];
            all.extend([x.topk(2, -1).0, x.pad([1, 0, 2], [0, 1, 1], 7.0), x.roll(-4, 1)]);
            all.extend([x.repeat([2, 1, 2, 3]), x.diagonal(), row.outer(row.slice(0, 1..))]);
            [all, x.unbind(1), x.chunk(4, -1)].concat()
        }};
    }
    let (arrays, tensors) = (all!(&a), all!(&Tensor::from(&a)));
    assert_eq!((arrays.len(), tensors.len()), (16, 16));
    for (array, tensor) in arrays.iter().zip(tensors) {
        assert_close(array, tensor.array(), 1e-14);
    }
}

#[test]
fn tensors_can_be_summed_and_none_give_zero() {
    let x = Tensor::new([1.0, 2.0]).requires_grad();
    let powers = Vec::from_iter((1..=3).map(|n| x.powf(n.into())));
    let total: Tensor = powers.iter().sum();
    assert_eq!(total.to_vec(), [3.0, 14.0]);
    // The slope of x + x² + x³ is 1 + 2x + 3x².
    total.backward_with(&Array::new([1.0, 10.0]));
    assert_eq!(x.grad().unwrap().to_vec(), [6.0, 170.0]);
    let nothing: Tensor = powers.into_iter().take(0).sum();
    assert_eq!((nothing.array(), nothing.needs_grad()), (&Array::new(0.0), false));
}
