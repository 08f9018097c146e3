//! Ways to make constants, which have no backward function.

use super::common::*;
use crate::number::Rng;

impl Tensor<f32> {
    /// An f32 constant from a number, nested literals, a `Vec` or an `Array`. Follow it with
    /// [`requires_grad`](Self::requires_grad) for a leaf. For f64, use `Tensor::from(array)`.
    pub fn new(values: impl Into<Array>) -> Self {
        values.into().into()
    }

    /// All zeros.
    #[track_caller]
    pub fn zeros(shape: impl Ints) -> Self {
        Array::zeros(shape).into()
    }

    /// All ones.
    #[track_caller]
    pub fn ones(shape: impl Ints) -> Self {
        Array::ones(shape).into()
    }

    /// All `value`.
    #[track_caller]
    pub fn full(shape: impl Ints, value: f32) -> Self {
        Array::full(shape, value).into()
    }

    /// `start`, `start + step` and so on, stopping before `end`.
    #[track_caller]
    pub fn arange(start: f64, end: f64, step: f64) -> Self {
        Array::arange(start, end, step).into()
    }

    /// `count` evenly spaced numbers from `start` to `end`, both included.
    #[track_caller]
    pub fn linspace(start: f64, end: f64, count: usize) -> Self {
        Array::linspace(start, end, count).into()
    }

    /// The `n` × `n` identity matrix.
    #[track_caller]
    pub fn eye(n: usize) -> Self {
        Array::eye(n).into()
    }

    /// Uniform numbers from 0 up to, but not including, 1.
    #[track_caller]
    pub fn rand(shape: impl Ints, rng: &mut Rng) -> Self {
        Array::rand(shape, rng).into()
    }

    /// Numbers from the standard normal distribution.
    #[track_caller]
    pub fn randn(shape: impl Ints, rng: &mut Rng) -> Self {
        Array::randn(shape, rng).into()
    }
}

/// A constant that shares the array's values.
impl<T: Float> From<&Array<T>> for Tensor<T> {
    fn from(array: &Array<T>) -> Self {
        array.clone().into()
    }
}

impl<T: Float> Tensor<T> {
    /// A constant of zeros, of this tensor's shape and type.
    pub fn zeros_like(&self) -> Self {
        self.array().zeros_like().into()
    }

    /// A constant of ones, of this tensor's shape and type.
    pub fn ones_like(&self) -> Self {
        self.array().ones_like().into()
    }

    /// Draws one index from each row of weights; see [`Array::sample_categorical`].
    #[doc(alias = "multinomial")]
    #[track_caller]
    pub fn sample_categorical(&self, rng: &mut Rng) -> Array<usize> {
        self.array().sample_categorical(rng)
    }
}
