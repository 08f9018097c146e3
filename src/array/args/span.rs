//! Ranges along an axis.

use std::ops::{Bound, Range, RangeBounds, RangeFull};

use super::{Int, Sealed};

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
        impl<I> Sealed for std::ops::$range<I> {}
        impl<I: Int> Span for std::ops::$range<I> {
            fn within(&self, len: usize) -> Range<usize> {
                clamp_range(self, len)
            }
        }
    )*};
}
span!(Range RangeInclusive RangeFrom RangeTo RangeToInclusive);

impl Sealed for RangeFull {}
impl Span for RangeFull {
    fn within(&self, len: usize) -> Range<usize> {
        0..len
    }
}
