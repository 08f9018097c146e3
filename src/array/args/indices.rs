//! Integers and index arrays, as `getitem` takes them.

use super::{Array, Int, Sealed, resolve_index};

/// What picks along one axis: an [`Int`], or an `Array<usize>` of them.
#[diagnostic::on_unimplemented(
    note = "an index is an integer or an `Array<usize>`; for a range use `slice`, and for a mask `where_`"
)]
pub trait Index: Sealed {
    #[doc(hidden)]
    #[track_caller]
    fn checked(&self, op: &str, axis: usize, shape: &[usize]) -> Array<usize>;
}

impl<I: Int> Index for I {
    fn checked(&self, op: &str, axis: usize, shape: &[usize]) -> Array<usize> {
        Array::scalar(resolve_index(op, self.int(), axis, shape))
    }
}

impl Index for Array<usize> {
    fn checked(&self, op: &str, axis: usize, shape: &[usize]) -> Array<usize> {
        let indices = self.contiguous();
        for &index in indices.values() {
            resolve_index(op, index.int(), axis, shape);
        }
        indices
    }
}

impl Index for &Array<usize> {
    fn checked(&self, op: &str, axis: usize, shape: &[usize]) -> Array<usize> {
        Array::checked(self, op, axis, shape)
    }
}

/// One [`Index`] for each of the leading axes: a single one, or an array, slice or tuple of them.
#[diagnostic::on_unimplemented(
    note = "an index is an integer or an `Array<usize>`; for a range use `slice`, and for a mask `where_`"
)]
pub trait Indices: Sealed {
    #[doc(hidden)]
    fn each(&self) -> Vec<&dyn Index>;
}

impl<I: Index> Indices for I {
    fn each(&self) -> Vec<&dyn Index> {
        vec![self]
    }
}

impl<I: Index> Indices for &[I] {
    fn each(&self) -> Vec<&dyn Index> {
        self.iter().map(|index| index as _).collect()
    }
}

impl<I: Index, const N: usize> Indices for [I; N] {
    fn each(&self) -> Vec<&dyn Index> {
        self.iter().map(|index| index as _).collect()
    }
}

impl<A: Index, B: Index> Indices for (A, B) {
    fn each(&self) -> Vec<&dyn Index> {
        vec![&self.0, &self.1]
    }
}

impl<A: Index, B: Index, C: Index> Indices for (A, B, C) {
    fn each(&self) -> Vec<&dyn Index> {
        vec![&self.0, &self.1, &self.2]
    }
}
