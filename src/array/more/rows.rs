//! Ops that go along each row: sorting, and running totals. To sort, the work is to find the order;
//! [`gather`](Array::gather) then moves the values.

use super::*;

impl<T: Element> Array<T> {
    /// The values in order along `axis`, and the index that each came from. The sort is *stable*:
    /// equal values keep their order. NaN counts as the largest value.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let (values, indices) = Array::new([7.0, 5.0, 6.0]).sort(0, false);
    /// assert_eq!((values.to_vec(), indices.to_vec()), (vec![5.0, 6.0, 7.0], vec![1, 2, 0]));
    /// ```
    #[track_caller]
    pub fn sort(&self, axis: impl Int, descending: bool) -> (Self, Array<usize>) {
        let order = self.argsort(resolve_axis("sort", axis, self.shape()), descending);
        (self.gather(axis, &order), order)
    }

    /// The indices of [`sort`](Self::sort) alone.
    #[track_caller]
    pub fn argsort(&self, axis: impl Int, descending: bool) -> Array<usize> {
        let axis = resolve_axis("argsort", axis, self.shape());
        self.first_in_order(self.shape()[axis], axis, descending)
    }

    /// The `k` largest values along `axis`, largest first, and the index that each came from.
    /// Of equal values, the earlier comes first.
    #[track_caller]
    pub fn topk(&self, k: usize, axis: impl Int) -> (Self, Array<usize>) {
        let order = self.topk_indices(k, axis.int());
        (self.gather(axis, &order), order)
    }

    #[track_caller]
    pub(crate) fn topk_indices(&self, k: usize, axis: i128) -> Array<usize> {
        let (shape, axis) = (self.shape(), resolve_axis("topk", axis, self.shape()));
        assert!(k <= shape[axis], "topk: axis {axis} of shape {shape:?} has no {k} elements");
        self.first_in_order(k, axis, true)
    }

    /// The indices of the `k` values that would come first if `axis` were sorted.
    fn first_in_order(&self, k: usize, axis: usize, descending: bool) -> Array<usize> {
        let order = self.map_rows(axis, |row, order: &mut [usize]| {
            let compare = |&i: &usize, &j: &usize| {
                let (a, b) = if descending { (row[j], row[i]) } else { (row[i], row[j]) };
                let by_value = a.partial_cmp(&b).unwrap_or_else(|| is_nan(a).cmp(&is_nan(b)));
                by_value.then(i.cmp(&j))
            };
            order.iter_mut().zip(0..).for_each(|(index, i)| *index = i);
            // Parting the first k from the rest takes linear time, and then only they need sorting.
            if k < order.len() {
                order.select_nth_unstable_by(k, compare);
            }
            order[..k].sort_unstable_by(compare);
        });
        order.slice_to(axis, 0..k, 1)
    }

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
