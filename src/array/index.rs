//! Indexing by arrays of indices. Unlike a view, this copies, and may pick an element twice.
//!
//! `getitem`, `take` and `gather` differ only in how they work out *which* elements to pick.
//! Each makes a [`Picks`]; one loop then copies those out.

use super::args::resolve_index;
use super::layout::{Layout, broadcast_shapes, checked_len};
use super::{Array, Dims, Int, Sealed, resolve_axis};
use crate::element::Element;
use crate::kernel;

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

/// A choice of `rows` along the middle axis of an array that is seen as `[outer, len, inner]`.
pub struct Picks {
    rows: Array<usize>,
    sizes: [usize; 3],
    out_shape: Dims,
}

impl Picks {
    /// Picks `rows` from the `axes` of `shape`, which are taken together as one axis.
    fn new(rows: Array<usize>, axes: std::ops::Range<usize>, shape: &[usize]) -> Self {
        let (outer, middle, inner) =
            (&shape[..axes.start], &shape[axes.clone()], &shape[axes.end..]);
        let out_shape = outer.iter().chain(rows.shape()).chain(inner).copied().collect();
        let sizes = [outer, middle, inner].map(|part| part.iter().product());
        Self { rows: rows.contiguous(), sizes, out_shape }
    }

    #[track_caller]
    pub fn take(shape: &[usize], axis: impl Int, index: impl Index) -> Self {
        let axis = resolve_axis("take", axis, shape);
        Self::new(index.checked("take", axis, shape), axis..axis + 1, shape)
    }

    #[track_caller]
    pub fn getitem(shape: &[usize], indices: impl Indices) -> Self {
        let indices = indices.each();
        assert!(
            indices.len() <= shape.len(),
            "getitem: {} indices are too many for shape {shape:?}",
            indices.len()
        );
        let mut rows = Array::scalar(0);
        for (axis, index) in indices.iter().enumerate() {
            let index = index.checked("getitem", axis, shape);
            broadcast_shapes("getitem", rows.shape(), index.shape());
            rows = rows * shape[axis] + index;
        }
        Self::new(rows, 0..indices.len(), shape)
    }

    #[track_caller]
    pub fn gather(shape: &[usize], axis: impl Int, index: &Array<usize>) -> Self {
        let (axis, out_shape) = (resolve_axis("gather", axis, shape), index.shape());
        assert!(
            out_shape.len() == shape.len()
                && (0..shape.len()).all(|a| a == axis || out_shape[a] <= shape[a]),
            "gather: index shape {out_shape:?} does not fit shape {shape:?}: \
             it needs as many axes, and none but axis {axis} may be longer"
        );
        // Each element comes from its own place on every other axis, and from `index` on this one.
        let mut strides = Layout::dense(shape).strides;
        let step = std::mem::take(&mut strides[axis]);
        let own = Array::from_fn(out_shape, |at| {
            at.iter().zip(strides.iter()).map(|(i, s)| i * s).sum::<usize>()
        });
        Self::new(own + index.checked("gather", axis, shape) * step, 0..shape.len(), shape)
    }

    /// Where the `i`th picked row starts in the dense source.
    #[inline]
    fn row_start(&self, i: usize, rows: &[usize]) -> usize {
        let [_, len, inner] = self.sizes;
        (i / rows.len() * len + rows[i % rows.len()]) * inner
    }

    /// For each element of the result in turn, its row-major position in the source.
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        let (rows, [outer, _, inner]) = (self.rows.values(), self.sizes);
        (0..outer * rows.len())
            .map(|i| self.row_start(i, rows))
            .flat_map(move |start| start..start + inner)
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
        self.pick(&Picks::getitem(self.shape(), indices))
    }

    /// NumPy's `take`: picks along `axis`, which is replaced by the shape of `index`.
    #[doc(alias = "index_select")]
    #[track_caller]
    pub fn take(&self, axis: impl Int, index: impl Index) -> Self {
        self.pick(&Picks::take(self.shape(), axis, index))
    }

    /// One element for each in `index`. For `axis` 1, `out[i, j] = self[i, index[i, j]]`.
    #[doc(alias = "take_along_axis")]
    #[track_caller]
    pub fn gather(&self, axis: impl Int, index: &Array<usize>) -> Self {
        self.pick(&Picks::gather(self.shape(), axis, index))
    }

    /// A copy with `axis` reversed.
    #[track_caller]
    pub fn flip(&self, axis: impl Int) -> Self {
        let len = self.shape()[resolve_axis("flip", axis, self.shape())];
        self.take(axis, Array::from_iter((0..len).rev()))
    }

    #[track_caller]
    pub(crate) fn pick(&self, picks: &Picks) -> Self {
        checked_len::<T>("index", &picks.out_shape);
        let (source, rows, [outer, _, inner]) =
            (self.contiguous(), picks.rows.values(), picks.sizes);
        let source = source.values();
        let out = kernel::fill_rows([outer * rows.len(), inner], inner, |i, out| {
            out.copy_from_slice(&source[picks.row_start(i, rows)..][..inner]);
        });
        Self::from_buffer(out, &picks.out_shape)
    }
}
