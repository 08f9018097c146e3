//! Einstein summation. It is made of other tensor ops, so it needs no backward function.

use super::common::*;
use crate::array::einsum::{Factor, einsum};

impl<T: Float> Tensor<T> {
    /// Multiplies the operands, and sums over every letter that is not after the `->`.
    ///
    /// Each axis is one letter, and the `->` must be written. A letter twice in one operand takes
    /// a diagonal. There is no `...`, and sizes do not broadcast. Operands combine left to right.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let (a, v) = (Tensor::new([[1.0, 2.0], [3.0, 4.0]]), Tensor::new([1.0, 10.0]));
    /// assert_eq!(Tensor::einsum("ij,j->i", [&a, &v]).to_vec(), [21.0, 43.0]);
    /// assert_eq!(Tensor::einsum("ii->", [&a]).item(), 5.0);
    /// ```
    #[track_caller]
    pub fn einsum(equation: &str, operands: impl IntoIterator<Item: AsRef<Self>>) -> Self {
        einsum(equation, operands.into_iter().map(|tensor| tensor.as_ref().clone()).collect())
    }
}

impl<T: Float> Factor for Tensor<T> {
    fn shape(&self) -> &[usize] {
        Tensor::shape(self)
    }
    fn permute(&self, axes: &[usize]) -> Self {
        Tensor::permute(self, axes)
    }
    fn reshape(&self, shape: &[usize]) -> Self {
        Tensor::reshape(self, shape)
    }
    fn sum_over(&self, axes: &[usize]) -> Self {
        Tensor::sum_over(self, axes)
    }
    fn getitem(&self, indices: &[Array<usize>]) -> Self {
        Tensor::getitem(self, indices)
    }
    fn matmul(&self, other: &Self) -> Self {
        Tensor::matmul(self, other)
    }
}
