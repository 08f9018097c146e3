//! Indexing by arrays of indices. Unlike a view, this copies, and may pick an element twice.
//!
//! `getitem`, `take` and `gather` differ only in how they work out *which* elements to pick.
//! Each makes a [`Picks`]; one loop then copies those out.

use std::ops::Range;

use super::shape::broadcast_shapes;
use super::{Array, Dims, Index, Indices, Int, Layout, around, resolve_axis, room_for};
use crate::fast;
use crate::number::Element;

/// A choice of `rows` along the middle axis of an array that is seen as `[outer, len, inner]`.
///
/// Rows `[2, 0]` of a `[3, 4]` matrix are `rows = [2, 0]` of `sizes = [1, 3, 4]`. Its single
/// elements `[2, 1]` and `[0, 3]` are `rows = [9, 3]` of `sizes = [1, 12, 1]`.
pub struct Picks {
    pub rows: Array<usize>,
    pub sizes: [usize; 3],
    pub out_shape: Dims,
}

impl Picks {
    /// Picks `rows` from the `axes` of `shape`, which are taken together as one axis.
    fn new(rows: Array<usize>, axes: Range<usize>, shape: &[usize]) -> Self {
        let out_shape = [&shape[..axes.start], rows.shape(), &shape[axes.end..]].concat();
        Self {
            rows: rows.contiguous(),
            sizes: around(shape, axes),
            out_shape: out_shape[..].into(),
        }
    }

    #[track_caller]
    pub fn take(shape: &[usize], axis: i128, index: &dyn Index) -> Self {
        let axis = resolve_axis("take", axis, shape);
        Self::new(index.checked("take", axis, shape), axis..axis + 1, shape)
    }

    #[track_caller]
    pub fn getitem(shape: &[usize], indices: &[&dyn Index]) -> Self {
        assert!(
            indices.len() <= shape.len(),
            "getitem: {} indices are too many for shape {shape:?}",
            indices.len()
        );
        // Taken together, the indexed axes count in row-major order: [i, j] is row i·shape[1] + j.
        let mut rows = Array::scalar(0);
        for (axis, index) in indices.iter().enumerate() {
            let index = index.checked("getitem", axis, shape);
            broadcast_shapes("getitem", rows.shape(), index.shape()); // So that an error names this op.
            rows = rows * shape[axis] + index;
        }
        Self::new(rows, 0..indices.len(), shape)
    }

    #[track_caller]
    pub fn gather(op: &str, shape: &[usize], axis: i128, index: &Array<usize>) -> Self {
        let (axis, out_shape) = (resolve_axis(op, axis, shape), index.shape());
        assert!(
            out_shape.len() == shape.len()
                && (0..shape.len()).all(|a| a == axis || out_shape[a] <= shape[a]),
            "{op}: index shape {out_shape:?} does not fit shape {shape:?}: \
             it needs as many axes, and none but axis {axis} may be longer"
        );
        // Each element comes from its own place on every other axis, and from `index` on this one.
        let dense = Layout::dense(shape);
        let step = dense.strides[axis];
        let own = Array::from_fn(out_shape, |at| dense.position(at) - at[axis] * step);
        Self::new(own + index.checked(op, axis, shape) * step, 0..shape.len(), shape)
    }

    /// For each element of the result in turn, its row-major position in the source.
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        let (rows, [outer, len, inner]) = (self.rows.values(), self.sizes);
        let starts =
            (0..outer).flat_map(move |o| rows.iter().map(move |row| (o * len + row) * inner));
        starts.flat_map(move |start| start..start + inner)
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

    /// NumPy's `take`: picks along `axis`, which is replaced by the shape of `index`.
    #[doc(alias = "index_select")]
    #[track_caller]
    pub fn take(&self, axis: impl Int, index: impl Index) -> Self {
        self.pick(&Picks::take(self.shape(), axis.int(), &index))
    }

    /// One element for each in `index`. For `axis` 1, `out[i, j] = self[i, index[i, j]]`.
    #[doc(alias = "take_along_axis")]
    #[track_caller]
    pub fn gather(&self, axis: impl Int, index: &Array<usize>) -> Self {
        self.pick(&Picks::gather("gather", self.shape(), axis.int(), index))
    }

    /// A copy with `axis` reversed.
    #[track_caller]
    pub fn flip(&self, axis: impl Int) -> Self {
        let len = self.shape()[resolve_axis("flip", axis, self.shape())];
        self.take(axis, Array::from_iter((0..len).rev()))
    }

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
