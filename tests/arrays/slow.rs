//! The reference: a row-major `Vec` with no strides, and random arrays to set beside it.

use ndgrad::prelude::*;

use crate::common::strided;

#[derive(Clone, Debug)]
pub struct Slow {
    pub shape: Vec<usize>,
    pub values: Vec<f64>,
}

/// Calls `visit` with every index of `shape`, in row-major order.
pub fn for_each_index(shape: &[usize], mut visit: impl FnMut(&[usize])) {
    let mut index = vec![0; shape.len()];
    for mut rest in 0..shape.iter().product() {
        for axis in (0..shape.len()).rev() {
            (index[axis], rest) = (rest % shape[axis], rest / shape[axis]);
        }
        visit(&index);
    }
}

impl Slow {
    pub fn from_fn(shape: &[usize], mut element: impl FnMut(&[usize]) -> f64) -> Self {
        let mut values = Vec::new();
        for_each_index(shape, |index| values.push(element(index)));
        Self { shape: shape.to_vec(), values }
    }

    /// Whole numbers from −4 to 4.
    pub fn random(shape: &[usize], rng: &mut Rng) -> Self {
        Self::from_fn(shape, |_| rng.below(9) as f64 - 4.0)
    }

    /// Where an element is. This broadcasts: `index` may have more axes, and an axis of size 1
    /// ignores its part of it.
    pub fn position(&self, index: &[usize]) -> usize {
        let own = index[index.len() - self.shape.len()..].iter().zip(&self.shape);
        own.fold(0, |position, (&i, &size)| if size == 1 { position } else { position * size + i })
    }

    pub fn at(&self, index: &[usize]) -> f64 {
        self.values[self.position(index)]
    }

    pub fn add_at(&mut self, index: &[usize], value: f64) {
        let position = self.position(index);
        self.values[position] += value;
    }

    pub fn zeros_like(&self) -> Self {
        Self::from_fn(&self.shape, |_| 0.0)
    }

    pub fn dense(&self) -> Array<f64> {
        Array::from_vec(self.values.clone(), &self.shape)
    }
}

/// Up to `most_axes` axes of size 1 to 4, and now and then an empty one.
pub fn random_shape(most_axes: usize, rng: &mut Rng) -> Vec<usize> {
    let ndim = rng.below(most_axes + 1);
    (0..ndim).map(|_| if rng.below(16) == 0 { 0 } else { 1 + rng.below(4) }).collect()
}

/// A shape that broadcasts to `shape`.
pub fn narrower(shape: &[usize], rng: &mut Rng) -> Vec<usize> {
    let dropped = if rng.below(2) == 0 { 0 } else { rng.below(shape.len() + 1) };
    shape[dropped..].iter().map(|&size| if rng.below(3) == 0 { 1 } else { size }).collect()
}

/// The shape of the result, for shapes that are known to broadcast.
pub fn broadcast(shapes: &[&[usize]]) -> Vec<usize> {
    let ndim = shapes.iter().map(|shape| shape.len()).max().unwrap();
    let size = |from_end| {
        let mut sizes = shapes.iter().filter_map(|shape| shape.iter().rev().nth(from_end));
        *sizes.find(|&&size| size != 1).unwrap_or(&1)
    };
    (0..ndim).rev().map(size).collect()
}

pub fn random_order(len: usize, rng: &mut Rng) -> Vec<usize> {
    let mut order = Vec::from_iter(0..len);
    rng.shuffle(&mut order);
    order
}

/// `index`, counted at random from the front or from the end of `len`.
pub fn either_end(index: usize, len: usize, rng: &mut Rng) -> i64 {
    index as i64 - (rng.below(2) * len) as i64
}

/// Random values, both as an array in a random layout and as a reference.
pub fn sample<T: Float>(shape: &[usize], rng: &mut Rng) -> (Array<T>, Slow) {
    let (ndim, gap) = (shape.len(), T::from_f64(f64::NAN));
    let layout = rng.below(7);
    let stored = if layout == 0 { narrower(shape, rng) } else { shape.to_vec() };
    let slow = Slow::random(&stored, rng);
    let dense = slow.dense().cast::<T>();
    let array = match layout {
        0 => return (dense.expand(shape), Slow::from_fn(shape, |index| slow.at(index))),
        // The gaps double every axis, which would make a large array huge.
        1 if dense.len() << ndim < 20_000 => strided(&dense, gap),
        2 => dense.t().contiguous().t(),
        3 => {
            let order = random_order(ndim, rng);
            let back = (0..ndim).map(|axis| order.iter().position(|&a| a == axis).unwrap());
            dense.permute(&order).contiguous().permute(Vec::from_iter(back))
        }
        // A part of a longer array, or one of two that are interleaved.
        4 if ndim > 0 => {
            let axis = rng.below(ndim);
            let before = Array::from_elem(dense.slice(axis, ..1).shape(), gap);
            Array::concat([&before, &dense], axis).slice(axis, 1..)
        }
        5 => Array::stack([&Array::from_elem(shape, gap), &dense], -1).select(-1, 1),
        _ => dense,
    };
    (array, slow)
}

#[track_caller]
pub fn assert_same<T: Float>(got: &Array<T>, want: &Slow, what: &str) {
    assert_eq!(got.shape(), want.shape, "{what}");
    for (i, (got, &want)) in got.to_vec().into_iter().zip(&want.values).enumerate() {
        let got = got.to_f64();
        let same = got == want || (got.is_nan() && want.is_nan());
        assert!(same, "{what}: element {i} is {got}, not {want}");
    }
}
