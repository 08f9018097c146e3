//! Map and zip: a function of one element, or of two, applied all over an array.
//!
//! Neither needs to know of strides or of broadcasting. `expand` gives both sides one shape, and
//! `iter` then visits them in step. Every elementwise op is one of these: `exp` is a map, `+` a zip.
//! Those are a line each, in `more/`. An `Operand` of theirs is an array or a plain number.

use super::{Array, broadcast_shapes, broadcasts_to, room_for};
use crate::fast;
use crate::number::Element;

impl<T: Element> Array<T> {
    /// Applies `f` to each element.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// assert_eq!(Array::new([1.0, -2.0]).map(|x| x > 0.0).to_vec(), [true, false]);
    /// ```
    pub fn map<U: Element>(&self, f: impl Fn(T) -> U + Sync) -> Array<U> {
        if let Some(out) = fast::map(self, &f) {
            return out;
        }
        let mut values = Vec::with_capacity(self.len());
        for x in self.iter() {
            values.push(f(x));
        }
        Array::from_vec(values, self.shape())
    }

    /// Applies `f` to each pair of elements, after broadcasting the two arrays to one shape.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let table = Array::new([[10.0], [20.0]]).zip(&Array::new([1.0, 2.0]), |a, b| a + b);
    /// assert_eq!(table, Array::new([[11.0, 12.0], [21.0, 22.0]]));
    /// ```
    #[track_caller]
    pub fn zip<U: Element, V: Element>(
        &self,
        other: &Array<U>,
        f: impl Fn(T, U) -> V + Sync,
    ) -> Array<V> {
        self.zip_as("zip", other, f)
    }

    /// [`zip`](Self::zip), under the name of the `op` that the user called.
    #[track_caller]
    pub(crate) fn zip_as<U: Element, V: Element>(
        &self,
        op: &str,
        other: &Array<U>,
        f: impl Fn(T, U) -> V + Sync,
    ) -> Array<V> {
        let shape = broadcast_shapes(op, self.shape(), other.shape());
        let len = room_for::<V>(op, &shape, &[self.shape(), other.shape()]);
        if let Some(out) = fast::zip(self, other, &shape, &f) {
            return out;
        }
        let (a, b) = (self.expand_to(&shape), other.expand_to(&shape));
        let mut values = Vec::with_capacity(len);
        for (x, y) in a.iter().zip(b.iter()) {
            values.push(f(x, y));
        }
        Array::from_vec(values, &shape[..])
    }

    /// Replaces each element `x` with `f(x)`, in place.
    ///
    /// Like every write, this changes no other array. So `w.grad().unwrap().map_(…)` compiles, but
    /// changes only a copy: hand that back with [`set_grad`](crate::Tensor::set_grad). For a part
    /// of an array, see [`set_slice`](Self::set_slice).
    pub fn map_(&mut self, f: impl Fn(T) -> T + Sync) {
        if let Some(done) = fast::map_in_place(self, &f) {
            return done;
        }
        for x in self.as_mut_slice() {
            *x = f(*x);
        }
    }

    /// Replaces each element `x` with `f(x, y)`, in place, where `y` comes from `other`
    /// broadcast to this array's shape. As with [`map_`](Self::map_), no other array changes.
    #[track_caller]
    pub fn zip_<U: Element>(&mut self, other: &Array<U>, f: impl Fn(T, U) -> T + Sync) {
        self.zip_in_place_as("zip_", other, f);
    }

    /// [`zip_`](Self::zip_), under the name of the `op` that the user called, such as `+=`.
    #[track_caller]
    pub(crate) fn zip_in_place_as<U: Element>(
        &mut self,
        op: &str,
        other: &Array<U>,
        f: impl Fn(T, U) -> T + Sync,
    ) {
        let (from, to) = (other.shape(), self.shape());
        assert!(
            broadcasts_to(from, to),
            "{op}: cannot broadcast shape {from:?} to {to:?}: an update in place cannot change the shape"
        );
        if let Some(done) = fast::zip_in_place(self, other, &f) {
            return done;
        }
        let other = other.expand_to(self.shape());
        for (x, y) in self.as_mut_slice().iter_mut().zip(other.iter()) {
            *x = f(*x, y);
        }
    }

    /// [`zip_`](Self::zip_) on only the part of this array that `view_of` selects, such as a row.
    /// `other` has the shape of that part. Come back to it in step 9, for a slice's gradient.
    pub(crate) fn zip_part_(
        &mut self,
        view_of: impl FnOnce(&Self) -> Self,
        other: &Self,
        f: impl Fn(T, T) -> T,
    ) {
        // Once the array is dense and ours alone, the view's layout says where to write. Its
        // positions count from the start of the buffer, and `values` from our first element.
        self.as_mut_slice();
        let mut part = view_of(self).layout;
        part.offset -= self.layout.offset;
        let values = self.as_mut_slice();
        if let Some(done) = fast::zip_part(values, &part, other, &f) {
            return done;
        }
        for (position, y) in part.positions().zip(other.iter()) {
            values[position] = f(values[position], y);
        }
    }
}
