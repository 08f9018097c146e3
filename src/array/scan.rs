//! Ops that go along each row in order, and give a row of the same length.

use super::{Array, Int, resolve_axis};
use crate::number::{Element, Float};

impl<T: Element> Array<T> {
    /// Calls `f(row, out)` on each row along `axis`, to fill the same row of the result.
    pub(crate) fn map_rows<U: Element>(&self, axis: usize, f: impl Fn(&[T], &mut [U])) -> Array<U> {
        let rows = self.transpose(axis, -1).contiguous();
        let (mut out, width) = (Array::from_elem(rows.shape(), U::default()), rows.size(-1).max(1));
        for (row, out) in rows.values().chunks(width).zip(out.as_mut_slice().chunks_mut(width)) {
            f(row, out);
        }
        out.transpose(axis, -1)
    }
}

impl<T: Float> Array<T> {
    /// The running totals along `axis`.
    #[track_caller]
    pub fn cumsum(&self, axis: impl Int) -> Self {
        self.map_rows(resolve_axis("cumsum", axis, self.shape()), |row, out: &mut [T]| {
            // Kahan's summation: what one addition rounds away goes into the next.
            let (mut total, mut excess) = (T::ZERO, T::ZERO);
            for (out, &x) in out.iter_mut().zip(row) {
                let term = x - excess;
                *out = total + term;
                excess = if out.is_finite() { (*out - total) - term } else { T::ZERO };
                total = *out;
            }
        })
    }
}
