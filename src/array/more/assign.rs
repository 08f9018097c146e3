//! Assigning to an array, or to a part of it. A write to a view changes the view alone, so Python's
//! `a[part] = values` has to be a method of `a` itself.

use super::*;

impl<T: Element> Array<T> {
    /// Changes one element, of this array alone. For many, see [`set_slice`](Self::set_slice) and
    /// [`set_where`](Self::set_where).
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let a = Array::zeros([2, 2]);
    /// let mut view = a.t();
    /// view.set([0, -1], 5.0);
    /// assert_eq!((view.get([0, 1]), a.get([1, 0])), (5.0, 0.0));
    /// ```
    #[track_caller]
    pub fn set(&mut self, index: impl Ints, value: T) {
        let index = resolve_element("set", &index.ints(), self.shape());
        let position = Layout::dense(self.shape()).position(&index);
        self.as_mut_slice()[position] = value;
    }

    /// Sets every element to `value`, in place.
    ///
    /// Like every write, this changes no other array. So `a.slice(1, 1..).fill_(0.0)` compiles, but
    /// leaves `a` as it was. Use [`set_slice`](Self::set_slice) or [`set_where`](Self::set_where).
    pub fn fill_(&mut self, value: T) {
        self.map_(move |_| value);
    }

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
    ///
    /// It takes time in proportion to the slice, unless another array still shares this one's buffer.
    /// So pass a view of this same array by value, as in `m.set_slice(0, 1..2, m.slice(0, 0..1))`.
    #[doc(alias = "setitem", alias = "assign", alias = "copy_")]
    #[track_caller]
    pub fn set_slice(&mut self, axis: impl Int, range: impl Span, values: impl Operand<Self>) {
        let axis = resolve_axis("set_slice", axis, self.shape());
        let range = range.within(self.shape()[axis]);
        let part_of = |all: &Self| all.slice_to(axis, range.clone(), 1);
        // While a view of this array lives, a write would copy all of it. So copy the view.
        let mut own = values.operand().into_owned();
        drop(values);
        if Arc::ptr_eq(&own.buffer, &self.buffer) {
            own = own.copy();
        }
        let values = own.stretched("set_slice", "values", part_of(self).shape());
        self.zip_part_(part_of, &values, |_, new| new);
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
        let (from, fits) = (self.shape(), broadcasts_to(self.shape(), to));
        assert!(fits, "{op}: cannot broadcast {what} of shape {from:?} to {to:?}");
        self.expand_to(to)
    }
}
