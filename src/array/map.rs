//! Map and zip: every elementwise operation is one of these with a closure.
//!
//! `kernel::fill` and `kernel::modify` hand pieces of the result to the threads. Within a piece,
//! each kind of run gets its own simple loop, which the compiler can vectorise.

use super::Array;
use super::layout::{Layout, broadcast_shapes, broadcasts_to, checked_len};
use super::walk::Lane::{Dense, Repeated};
use super::walk::Walk;
use crate::element::{Cast, Element};
use crate::kernel;

impl<T: Element> Array<T> {
    /// Applies `f` to each element.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// assert_eq!(Array::new([1.0, -2.0]).map(|x| x > 0.0).to_vec(), [true, false]);
    /// ```
    pub fn map<U: Element>(&self, f: impl Fn(T) -> U + Sync) -> Array<U> {
        let (walk, a) = (Walk::new(self.shape(), [&self.layout]), &self.buffer[..]);
        let out = kernel::fill(
            self.len(),
            #[inline(always)]
            |start, piece| {
                for (out, run) in walk.split(start, piece) {
                    match run.lane(0, a) {
                        Dense(a) => set_each(
                            out,
                            #[inline(always)]
                            |i, _| f(a[i]),
                        ),
                        _ => set_each(out, |i, _| f(a[run.position(0, i)])),
                    }
                }
            },
        );
        Array::from_buffer(out, self.shape())
    }

    /// [`map`](Self::map) for a function that does a whole slice at once: `f(values, out)`.
    pub(super) fn map_slices(&self, f: impl Fn(&[T], &mut [T]) + Sync) -> Self {
        let dense = self.contiguous();
        let out =
            kernel::fill(self.len(), |start, out| f(&dense.values()[start..][..out.len()], out));
        Self::from_buffer(out, self.shape())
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
        if self.ndim() == 0 && other.ndim() == 0 {
            return Array::scalar(f(self.item(), other.item()));
        }
        let shape = broadcast_shapes(op, self.shape(), other.shape());
        let len = checked_len::<V>(op, &shape);
        let walk = Walk::new(&shape, [&self.layout, &other.layout]);
        let (a, b) = (&self.buffer[..], &other.buffer[..]);
        let out = kernel::fill(
            len,
            #[inline(always)]
            |start, piece| {
                for (out, run) in walk.split(start, piece) {
                    match (run.lane(0, a), run.lane(1, b)) {
                        (Dense(a), Dense(b)) => set_each(
                            out,
                            #[inline(always)]
                            |i, _| f(a[i], b[i]),
                        ),
                        (Dense(a), Repeated(b)) => set_each(out, |i, _| f(a[i], b)),
                        (Repeated(a), Dense(b)) => set_each(out, |i, _| f(a, b[i])),
                        _ => set_each(out, |i, _| f(a[run.position(0, i)], b[run.position(1, i)])),
                    }
                }
            },
        );
        Array::from_buffer(out, &shape)
    }

    /// Replaces each element `x` with `f(x)`, in place.
    pub fn map_(&mut self, f: impl Fn(T) -> T + Sync) {
        kernel::modify(
            self.as_mut_slice(),
            #[inline(always)]
            |_, piece| set_each(piece, |_, x| f(x)),
        );
    }

    /// Replaces each element `x` with `f(x, y)`, in place, where `y` comes from `other`
    /// broadcast to this array's shape.
    #[track_caller]
    pub fn zip_<U: Element>(&mut self, other: &Array<U>, f: impl Fn(T, U) -> T + Sync) {
        self.zip_in_place_as("zip_", other, f);
    }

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
        if self.ndim() == 0 || !self.is_writable() {
            *self = self.zip_as(op, other, f);
            return;
        }
        let (walk, b) = (Walk::new(self.shape(), [&other.layout]), &other.buffer[..]);
        kernel::modify(
            self.as_mut_slice(),
            #[inline(always)]
            |start, piece| {
                for (out, run) in walk.split(start, piece) {
                    match run.lane(0, b) {
                        Dense(b) => set_each(out, |i, a| f(a, b[i])),
                        Repeated(b) => set_each(out, |_, a| f(a, b)),
                        _ => set_each(out, |i, a| f(a, b[run.position(0, i)])),
                    }
                }
            },
        );
    }

    /// Sets every element to `value`, in place.
    pub fn fill_(&mut self, value: T) {
        self.map_(move |_| value);
    }

    /// Converts each element as Rust's `as` does. A `bool` is 0 or 1, and all but 0 is `true`.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let pixels = Array::from([0u8, 255]);
    /// assert_eq!((pixels.cast::<f32>() / 255.0).to_vec(), [0.0, 1.0]);
    /// ```
    #[doc(alias = "astype", alias = "to")]
    pub fn cast<U: Cast>(&self) -> Array<U>
    where
        T: Cast,
    {
        self.map(|x| U::narrow(x.widen()))
    }

    /// The same elements in row-major order with no gaps: a copy only if they are not so already.
    pub fn contiguous(&self) -> Self {
        if self.as_slice().is_some() { self.clone() } else { self.copy() }
    }

    /// A dense array with a buffer of its own.
    pub(super) fn copy(&self) -> Self {
        match (self.shape(), self.strides()) {
            (&[rows @ (2..), columns @ (2..)], &[1, stride]) => {
                let source = &self.buffer[self.layout.offset..];
                Self::from_buffer(kernel::transpose(source, stride, [rows, columns]), self.shape())
            }
            _ => self.map(|x| x),
        }
    }

    /// Overwrites the part of this array that `part` makes a view of.
    pub(crate) fn assign(&mut self, part: impl FnOnce(&Self) -> Self, source: &Self) {
        let region = part(&self.view(Layout::dense(self.shape()))).layout;
        debug_assert_eq!(*region.shape, *source.shape());
        let (out, values) = (self.as_mut_slice(), &source.buffer[..]);
        for run in Walk::new(source.shape(), [&region, &source.layout]).runs(0..source.len()) {
            match (run.lane(0, out), run.lane(1, values)) {
                (Dense(_), Dense(values)) => {
                    out[run.position(0, 0)..][..run.len].copy_from_slice(values)
                }
                _ => {
                    (0..run.len).for_each(|i| out[run.position(0, i)] = values[run.position(1, i)])
                }
            }
        }
    }
}

/// `out[i] = value(i, out[i])`.
#[inline(always)]
#[allow(clippy::needless_range_loop)] // From a range, the compiler sees that `i` is in bounds.
pub(crate) fn set_each<U: Copy>(out: &mut [U], value: impl Fn(usize, U) -> U) {
    for i in 0..out.len() {
        out[i] = value(i, out[i]);
    }
}
