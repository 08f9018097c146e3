//! The forms that axes, indices, shapes and ranges may take, and the checks on them.
//!
//! A literal such as `-1` is an `i32`, while a size from `shape()` is a `usize`. These traits
//! take either, so that callers need no casts.

use std::ops::{
    Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};

use super::Sealed;
use super::layout::checked_len;
use crate::kernel::SmallVec;

/// A shape, strides, or a list of axes.
pub type Dims = SmallVec<usize>;

/// An axis, an index or a size: an `i32`, `i64`, `i128`, `isize` or `usize`.
pub trait Int: Copy + Sealed {
    #[doc(hidden)]
    fn int(self) -> i128;
}

macro_rules! int {
    ($($int:ty)*) => {$(
        impl Int for $int {
            fn int(self) -> i128 {
                self as i128
            }
        }
    )*};
}
int!(i32 i64 i128 isize usize);

/// A shape, an index or a list of axes: one [`Int`], or an array, slice, `Vec` or tuple of them.
///
/// A tuple may mix types, so `(batch, -1)` works where `[batch, -1]` would not compile.
#[diagnostic::on_unimplemented(
    note = "write a number, an array such as `[2, 3]`, or a tuple such as `(batch, -1)`"
)]
pub trait Ints {
    #[doc(hidden)]
    fn ints(&self) -> SmallVec<i128>;
}

impl<I: Int> Ints for I {
    fn ints(&self) -> SmallVec<i128> {
        [*self].ints()
    }
}

macro_rules! list {
    ($($list:ty),*) => {$(
        impl<I: Int> Ints for $list {
            fn ints(&self) -> SmallVec<i128> {
                self.iter().map(|i| i.int()).collect()
            }
        }
    )*};
}
list!(&[I], Vec<I>, &Vec<I>, [I; 1], [I; 2], [I; 3], [I; 4], [I; 5], [I; 6], [I; 7], [I; 8]);

// For one type only, so that a bare `[]` needs no annotation.
impl Ints for [usize; 0] {
    fn ints(&self) -> SmallVec<i128> {
        SmallVec::new()
    }
}

macro_rules! tuple {
    ($($int:ident $field:tt)*) => {
        impl<$($int: Int),*> Ints for ($($int,)*) {
            fn ints(&self) -> SmallVec<i128> {
                [$(self.$field.int()),*].ints()
            }
        }
    };
}
tuple!(A 0 B 1);
tuple!(A 0 B 1 C 2);
tuple!(A 0 B 1 C 2 D 3);
tuple!(A 0 B 1 C 2 D 3 E 4);
tuple!(A 0 B 1 C 2 D 3 E 4 F 5);

/// The shape of a new array of `T`.
#[track_caller]
pub fn resolve_shape<T>(op: &str, sizes: &[i128]) -> Dims {
    let Some(shape) = sizes.iter().map(|&size| size.try_into().ok()).collect::<Option<Dims>>()
    else {
        panic!("{op}: shape {sizes:?} has a negative size")
    };
    checked_len::<T>(op, &shape);
    shape
}

/// `i` as a position in `0..len`, counting from the end if it is negative.
pub fn wrap(i: i128, len: usize) -> Option<usize> {
    usize::try_from(if i < 0 { i + len as i128 } else { i }).ok().filter(|&i| i < len)
}

#[track_caller]
pub fn resolve_axis(op: &str, axis: impl Int, shape: &[usize]) -> usize {
    let Some(axis) = wrap(axis.int(), shape.len()) else {
        panic!("{op}: axis {} is out of range for shape {shape:?}", axis.int())
    };
    axis
}

/// A list of axes, none of them twice.
#[track_caller]
pub fn resolve_axes(op: &str, given: &[i128], shape: &[usize]) -> Dims {
    let mut axes = Dims::new();
    for &axis in given {
        let axis = resolve_axis(op, axis, shape);
        assert!(
            !axes.contains(&axis),
            "{op}: axes {given:?} name axis {axis} of shape {shape:?} twice"
        );
        axes.push(axis);
    }
    axes
}

#[track_caller]
#[inline]
pub fn resolve_index(op: &str, index: i128, axis: usize, shape: &[usize]) -> usize {
    let Some(index) = wrap(index, shape[axis]) else {
        panic!("{op}: index {index} is out of range for axis {axis} of shape {shape:?}")
    };
    index
}

/// The axes of a reduction: `0`, `-1`, `[0, 2]`, `..` for all, or any of those in [`keepdim`].
/// An empty list reduces nothing, as in NumPy.
#[diagnostic::on_unimplemented(
    note = "write an axis such as `-1`, a list such as `[0, 2]`, `..`, or `keepdim(…)`"
)]
pub trait Axes {
    #[doc(hidden)]
    #[track_caller]
    fn resolve(&self, op: &str, shape: &[usize]) -> Reduction;
}

/// Checked axes, in rising order.
#[derive(Clone)]
pub struct Reduction {
    pub axes: Dims,
    pub keepdim: bool,
}

impl Reduction {
    /// `shape` with size 1 on each reduced axis.
    pub fn kept_shape(&self, shape: &[usize]) -> Dims {
        (0..shape.len())
            .map(|axis| if self.axes.contains(&axis) { 1 } else { shape[axis] })
            .collect()
    }

    /// The shape of the result.
    pub fn out_shape(&self, shape: &[usize]) -> Dims {
        let stays = |axis: &usize| self.keepdim || !self.axes.contains(axis);
        let kept = self.kept_shape(shape);
        (0..shape.len()).filter(stays).map(|axis| kept[axis]).collect()
    }

    /// How many elements go into each element of the result.
    pub fn count(&self, shape: &[usize]) -> usize {
        self.axes.iter().map(|&axis| shape[axis]).product()
    }

    /// An order of the axes that puts the reduced ones last.
    pub fn reduced_last(&self, ndim: usize) -> Dims {
        (0..ndim)
            .filter(|axis| !self.axes.contains(axis))
            .chain(self.axes.iter().copied())
            .collect()
    }
}

impl<L: Ints> Axes for L {
    fn resolve(&self, op: &str, shape: &[usize]) -> Reduction {
        let mut axes = resolve_axes(op, &self.ints(), shape);
        axes.sort_unstable();
        Reduction { axes, keepdim: false }
    }
}

impl Axes for RangeFull {
    fn resolve(&self, _op: &str, shape: &[usize]) -> Reduction {
        Reduction { axes: (0..shape.len()).collect(), keepdim: false }
    }
}

impl Axes for &Reduction {
    fn resolve(&self, _op: &str, _shape: &[usize]) -> Reduction {
        (*self).clone()
    }
}

/// Axes that stay in the result with size 1. [`keepdim`] makes one.
#[derive(Clone, Copy, Debug)]
pub struct Keepdim<A>(A);

/// Keeps the reduced axes, with size 1, so that the result broadcasts against the input.
///
/// ```
/// # use ndgrad::prelude::*;
/// assert_eq!(Array::ones([2, 3]).sum_over(keepdim(-1)).shape(), [2, 1]);
/// ```
#[doc(alias = "keepdims")]
pub fn keepdim<A: Axes>(axes: A) -> Keepdim<A> {
    Keepdim(axes)
}

impl<A: Axes> Axes for Keepdim<A> {
    fn resolve(&self, op: &str, shape: &[usize]) -> Reduction {
        Reduction { keepdim: true, ..self.0.resolve(op, shape) }
    }
}

/// A range along one axis, such as `1..3`, `2..`, `..-1` or `..`. As in Python, a negative end
/// counts from the back, and an end that is out of range is moved to the nearest edge.
/// Clippy takes `1..-1` for an empty range; allow `clippy::reversed_empty_ranges` there.
pub trait Span: Sealed {
    #[doc(hidden)]
    fn within(&self, len: usize) -> Range<usize>;
}

fn clamp_range<I: Int>(range: &impl RangeBounds<I>, len: usize) -> Range<usize> {
    let place = |i: &I, past: i128| {
        let from_front = if i.int() < 0 { i.int() + len as i128 } else { i.int() };
        from_front.saturating_add(past).clamp(0, len as i128) as usize
    };
    let start = if let Bound::Included(i) = range.start_bound() { place(i, 0) } else { 0 };
    let end = match range.end_bound() {
        Bound::Included(i) => place(i, 1),
        Bound::Excluded(i) => place(i, 0),
        Bound::Unbounded => len,
    };
    start..end.max(start)
}

macro_rules! span {
    ($($range:ident)*) => {$(
        impl<I: Int> Span for $range<I> {
            fn within(&self, len: usize) -> Range<usize> {
                clamp_range(self, len)
            }
        }
    )*};
}
span!(Range RangeInclusive RangeFrom RangeTo RangeToInclusive);

impl Span for RangeFull {
    fn within(&self, len: usize) -> Range<usize> {
        0..len
    }
}
