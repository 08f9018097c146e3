//! Indexing by arrays, forward and backward.

use ndgrad::prelude::*;

use super::slow::*;
use crate::common::strided;

fn random_indices(shape: &[usize], limit: usize, rng: &mut Rng) -> (Array<usize>, Slow) {
    let slow = Slow::from_fn(shape, |_| rng.below(limit) as f64);
    let dense = slow.dense().cast();
    (if rng.below(2) == 0 { strided(&dense, usize::MAX) } else { dense }, slow)
}

/// `source` gives the index in the input of each element of the result.
fn check(
    [shape, out_shape]: [&[usize]; 2],
    op: impl Fn(&Tensor<f64>) -> Tensor<f64>,
    source: impl Fn(&[usize]) -> Vec<usize>,
    rng: &mut Rng,
) {
    let ((array, slow), (grad_out, slow_grad_out)) = (sample(shape, rng), sample(out_shape, rng));
    let (x, what) = (Tensor::from(array).requires_grad(), format!("{shape:?} to {out_shape:?}"));
    let out = op(&x);
    assert_same(out.array(), &Slow::from_fn(out_shape, |i| slow.at(&source(i))), &what);

    out.backward_with(&grad_out);
    let mut grad = slow.zeros_like();
    for_each_index(out_shape, |i| grad.add_at(&source(i), slow_grad_out.at(i)));
    assert_same(&x.grad().unwrap(), &grad, &what);
}

/// Small random shapes with at least one axis, and some that are large enough for threads.
fn shapes(rng: &mut Rng) -> Vec<Vec<usize>> {
    let small = (0..600).map(|_| random_shape(4, rng)).filter(|shape| !shape.is_empty());
    small.chain([vec![3, 11_000], vec![11_000, 3], vec![40, 30, 29]]).collect()
}

#[test]
fn take() {
    let mut rng = Rng::new(9);
    for shape in shapes(&mut rng) {
        let axis = rng.below(shape.len());
        let picked = if shape[axis] == 0 { vec![0] } else { random_shape(2, &mut rng) };
        let (index, slow) = random_indices(&picked, shape[axis], &mut rng);
        let out_shape = [&shape[..axis], &picked, &shape[axis + 1..]].concat();
        let (named, end) = (either_end(axis, shape.len(), &mut rng), axis + picked.len());
        let source = |i: &[usize]| [&i[..axis], &[slow.at(&i[..end]) as usize], &i[end..]].concat();
        check([&shape, &out_shape], |x| x.take(named, &index), source, &mut rng);
    }
}

#[test]
fn gather() {
    let mut rng = Rng::new(10);
    for shape in shapes(&mut rng) {
        let axis = rng.below(shape.len());
        let mut out_shape = Vec::from_iter(shape.iter().map(|s| s.saturating_sub(rng.below(2))));
        out_shape[axis] = shape[axis] * rng.below(3);
        let (index, slow) = random_indices(&out_shape, shape[axis], &mut rng);
        let source = |i: &[usize]| [&i[..axis], &[slow.at(i) as usize], &i[axis + 1..]].concat();
        check([&shape, &out_shape], |x| x.gather(axis, &index), source, &mut rng);
    }
}

#[test]
fn getitem() {
    let mut rng = Rng::new(11);
    for shape in shapes(&mut rng) {
        let (indexed, rest) = shape.split_at(1 + rng.below(shape.len()));
        let widest = random_shape(2, &mut rng);
        let index_below = |&limit: &usize| {
            let own = narrower(&widest, &mut rng);
            let own = if limit == 0 { vec![0, 1, 1] } else { own };
            random_indices(&own, limit, &mut rng)
        };
        let (indices, slow): (Vec<_>, Vec<_>) = indexed.iter().map(index_below).unzip();
        let picked = broadcast(&Vec::from_iter(indices.iter().map(Array::shape)));
        let source = |i: &[usize]| {
            let (at, rest) = i.split_at(picked.len());
            slow.iter().map(|index| index.at(at) as usize).chain(rest.to_vec()).collect()
        };
        let out_shape = [&picked, rest].concat();
        check([&shape, &out_shape], |x| x.getitem(&indices[..]), source, &mut rng);
    }
}

#[test]
fn integers_and_arrays_mix() {
    let a = Array::from(0..24).reshape([2, 3, 4]);
    assert_eq!(a.getitem((-1, Array::from([2, 0]), 1)).to_vec(), [21, 13]);
    assert_eq!(a.getitem((1, 2)).to_vec(), [20, 21, 22, 23]);
    assert_eq!(a.take(-1, -1).to_vec(), [3, 7, 11, 15, 19, 23]);
}

#[test]
fn triangles_of_a_batch() {
    let mut rng = Rng::new(12);
    for diagonal in -4..=4 {
        let (array, slow) = sample::<f64>(&[2, 3, 4], &mut rng);
        let keep = |side: fn(isize) -> bool| {
            let is_kept = |i: &[usize]| side(i[2] as isize - i[1] as isize - diagonal);
            Slow::from_fn(&slow.shape, |i| if is_kept(i) { slow.at(i) } else { 0.0 })
        };
        assert_same(&array.tril(diagonal), &keep(|above| above <= 0), "tril");
        assert_same(&array.triu(diagonal), &keep(|above| above >= 0), "triu");
    }
}

#[test]
fn nonzero_lists_indices() {
    let a = Array::new([[0.0, f32::NAN, 0.0], [-0.0, 2.0, -3.0]]);
    assert_eq!(a.nonzero(), Array::from([[0, 1], [1, 1], [1, 2]]));
    assert_eq!(a.t().lt(0.0).nonzero(), Array::from([[2, 1]]));
    assert_eq!(Tensor::zeros([2, 0, 3]).nonzero().shape(), [0, 3]);
    assert_eq!(Tensor::new(5.0).nonzero().shape(), [1, 0]);
}
