//! Indexing by arrays of indices. Unlike a view, this copies, and may pick an element twice.
//!
//! First work out *which* elements to pick, as a [`Picks`]. One loop then copies those out, and in
//! step 9 another sends their gradients back.

use std::ops::Range;

use super::{Array, Dims, Index, Indices, around, room_for};
use crate::fast;
use crate::number::Element;

/// A choice of `rows` along the middle axis of an array that is seen as `[outer, len, inner]`.
///
/// Rows `[2, 0]` of a `[3, 4]` matrix are `rows = [2, 0]` of `sizes = [1, 3, 4]`. Its single
/// elements `[2, 1]` and `[0, 3]` are `rows = [9, 3]` of `sizes = [1, 12, 1]`. As `getitem`
/// indexes the leading axes, its `outer` is always 1; `take` can pick along a later axis.
pub struct Picks {
    pub rows: Array<usize>,
    pub sizes: [usize; 3],
    pub out_shape: Dims,
}

impl Picks {
    /// Picks `rows` from the `axes` of `shape`, which are taken together as one axis.
    pub(super) fn new(rows: Array<usize>, axes: Range<usize>, shape: &[usize]) -> Self {
        let out_shape = [&shape[..axes.start], rows.shape(), &shape[axes.end..]].concat();
        let sizes = around(shape, axes);
        Self { rows: rows.contiguous(), sizes, out_shape: Dims::from(&out_shape[..]) }
    }

    /// The book's `picks`, with one index array for each of the leading axes.
    #[track_caller]
    pub fn getitem(shape: &[usize], indices: &[&dyn Index]) -> Self {
        let count = indices.len();
        assert!(count <= shape.len(), "getitem: {count} indices are too many for shape {shape:?}");
        // Taken together, the indexed axes count in row-major order: [i, j] is row i·shape[1] + j.
        let mut rows = Array::scalar(0);
        for (axis, index) in indices.iter().enumerate() {
            let index = index.checked("getitem", axis, shape);
            rows = rows.zip_as("getitem", &index, |row, i| row * shape[axis] + i);
        }
        Self::new(rows, 0..count, shape)
    }

    /// For each element of the result in turn, its row-major position in the source.
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        let (rows, [outer, len, inner]) = (self.rows.values(), self.sizes);
        // With `outer` 1, as in all of the course, this is the book's r·inner + i.
        let starts_in = move |o| rows.iter().map(move |row| (o * len + row) * inner);
        (0..outer).flat_map(starts_in).flat_map(move |start| start..start + inner)
    }
}

impl<T: Element> Array<T> {
    /// Python's `a[i, j, …]`, where each index is an integer or an array of them. The index
    /// arrays broadcast together, and their shape replaces the leading axes.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let a = Array::new([[1.0, 2.0], [3.0, 4.0]]);
    /// assert_eq!(a.getitem(-1).to_vec(), [3.0, 4.0]);
    /// assert_eq!(a.getitem([0, 1]).item(), 2.0);
    /// let (rows, columns) = (Array::from([0, 1, 1]), Array::from([1, 0, 0]));
    /// assert_eq!(a.getitem([&rows, &columns]).to_vec(), [2.0, 3.0, 3.0]);
    /// ```
    #[doc(alias = "index")]
    #[track_caller]
    pub fn getitem(&self, indices: impl Indices) -> Self {
        self.pick(&Picks::getitem(self.shape(), &indices.each()))
    }

    /// Copies out the picked elements.
    #[track_caller]
    pub(crate) fn pick(&self, picks: &Picks) -> Self {
        room_for::<T>("index", &picks.out_shape, &[self.shape(), picks.rows.shape()]);
        if let Some(out) = fast::pick(self, picks) {
            return out;
        }
        let source = self.contiguous();
        let values = picks.positions().map(|position| source.values()[position]);
        Self::from_vec(values.collect(), &picks.out_shape[..])
    }
}
