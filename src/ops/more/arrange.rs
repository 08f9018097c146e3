//! Padding, rolling, repeating and cutting up. Each is made of the same ops as it is for arrays,
//! and those know their gradients.

use super::common::*;
use crate::array::arrange::*;
use crate::array::resolve_axis;

impl<T: Float> Tensor<T> {
    /// Each index of `axis` in turn, without that axis: `unbind(0)` gives the rows of a matrix.
    #[track_caller]
    pub fn unbind(&self, axis: impl Int) -> Vec<Self> {
        let (axis, mut pieces) = (resolve_axis("unbind", axis, self.shape()), Vec::new());
        for index in 0..self.shape()[axis] {
            pieces.push(self.select(axis, index));
        }
        pieces
    }

    /// Cuts `axis` into at most `count` pieces of one size, except that the last may be shorter.
    /// The axis comes last, as in PyTorch, and unlike in [`split`](Self::split).
    #[track_caller]
    pub fn chunk(&self, count: usize, axis: impl Int) -> Vec<Self> {
        self.split(axis, chunk_size(self.shape(), count, axis.int()))
    }

    /// Surrounds the tensor with `value`, given one width for each axis; see [`Array::pad`].
    #[track_caller]
    pub fn pad(&self, before: impl Ints, after: impl Ints, value: f64) -> Self {
        let (mut out, value) = (self.clone(), T::from_f64(value));
        for (axis, [before, after]) in borders(self.shape(), &before.ints(), &after.ints(), value) {
            out = Self::concat([before.into(), out, after.into()], axis);
        }
        out
    }

    /// Moves each element `shift` places along `axis`, round a circle; see [`Array::roll`].
    #[track_caller]
    pub fn roll(&self, shift: impl Int, axis: impl Int) -> Self {
        self.take(axis, rolled_indices(self.shape(), shift.int(), axis.int()))
    }

    /// Lays `counts[i]` copies of the whole tensor along axis `i`; see [`Array::repeat`].
    #[doc(alias = "tile")]
    #[track_caller]
    pub fn repeat(&self, counts: impl Ints) -> Self {
        let [spaced, copies, merged] = repeat_shapes::<T>(self.shape(), &counts.ints());
        self.reshape(spaced).expand(copies).reshape(merged)
    }

    /// The main diagonal of a matrix, or of each in a batch: the last two axes become one.
    #[track_caller]
    pub fn diagonal(&self) -> Self {
        let (end, step) = diagonal_steps(self.shape());
        self.flatten(-2, -1).slice_step(-1, ..end, step)
    }

    /// The table of products of two vectors: `out[i, j] = self[i]·other[j]`.
    #[track_caller]
    pub fn outer(&self, other: impl Operand<Self>) -> Self {
        check_outer(self.shape(), other.operand().shape());
        self.unsqueeze(1) * other
    }

    /// The index of each element that is not zero; see [`Array::nonzero`].
    pub fn nonzero(&self) -> Array<usize> {
        self.array().nonzero()
    }
}
