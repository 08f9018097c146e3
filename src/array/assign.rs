//! Assigning to a part of an array. A write to a view changes the view alone, so Python's
//! `a[part] = values` has to be a method of `a` itself.

use std::ops::Range;

use super::{Array, Int, Operand, Span, broadcasts_to, resolve_axis};
use crate::number::Element;

impl<T: Element> Array<T> {
    /// Writes `values`, a number or an array, over `self.slice(axis, range)`. They broadcast to the
    /// shape of that slice.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let mut a = Array::ones([2, 3]);
    /// a.set_slice(1, 1.., 0.0); // a[:, 1:] = 0
    /// a.set_slice(0, -1.., Array::new([4.0, 5.0, 6.0])); // a[-1:] = [4, 5, 6]
    /// assert_eq!(a, Array::new([[1.0, 0.0, 0.0], [4.0, 5.0, 6.0]]));
    /// ```
    #[doc(alias = "setitem", alias = "assign", alias = "copy_")]
    #[track_caller]
    pub fn set_slice(&mut self, axis: impl Int, range: impl Span, values: impl Operand<Self>) {
        let axis = resolve_axis("set_slice", axis, self.shape());
        self.set_range(axis, range.within(self.shape()[axis]), &values.operand());
    }

    #[track_caller]
    fn set_range(&mut self, axis: usize, range: Range<usize>, values: &Self) {
        let mut shape = self.shape().to_vec();
        shape[axis] = range.len();
        let values = values.stretched("set_slice", "values", &shape);
        self.zip_part_(|all| all.slice_to(axis, range, 1), &values, |_, new| new);
    }

    /// Writes `values`, a number or an array, wherever `mask` is true. Both broadcast to this
    /// array's shape, and each element gets the value at its own place.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let mut a = Array::new([1.0, -2.0, 3.0]);
    /// a.set_where(&a.lt(0.0), 0.0); // a[a < 0] = 0
    /// a.set_where(&a.gt(2.0), Array::new([10.0, 20.0, 30.0]));
    /// assert_eq!(a.to_vec(), [1.0, 0.0, 30.0]);
    /// ```
    #[doc(alias = "masked_fill_", alias = "copyto")]
    #[track_caller]
    pub fn set_where(&mut self, mask: &Array<bool>, values: impl Operand<Self>) {
        let mask = mask.stretched("set_where", "a mask", self.shape());
        let values = values.operand().stretched("set_where", "values", self.shape());
        *self = values.where_(&mask, &*self);
    }

    #[track_caller]
    fn stretched(&self, op: &str, what: &str, to: &[usize]) -> Self {
        let from = self.shape();
        assert!(
            broadcasts_to(from, to),
            "{op}: cannot broadcast {what} of shape {from:?} to {to:?}"
        );
        self.expand_to(to)
    }
}
