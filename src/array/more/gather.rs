//! Other ways to pick elements. Each works out its own [`Picks`], and then copies as `getitem` does.

use super::*;

impl<T: Element> Array<T> {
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
}

impl Picks {
    #[track_caller]
    pub fn take(shape: &[usize], axis: i128, index: &dyn Index) -> Self {
        let axis = resolve_axis("take", axis, shape);
        Self::new(index.checked("take", axis, shape), axis..axis + 1, shape)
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
        let rows = own.zip(&index.checked(op, axis, shape), |own, i| own + i * step);
        Self::new(rows, 0..shape.len(), shape)
    }
}
