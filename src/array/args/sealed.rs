//! Keeps other crates from implementing the argument traits, so that those are free to grow.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use crate::array::Array;

pub trait Sealed {}

macro_rules! seal {
    ($($scalar:ty)*) => { $(impl Sealed for $scalar {})* };
}
seal!(bool f32 f64 u8 u16 u32 u64 usize i8 i16 i32 i64 i128 isize);

impl<T> Sealed for Array<T> {}
impl<T: Sealed + ?Sized> Sealed for &T {}
impl<T> Sealed for [T] {}
impl<T, const N: usize> Sealed for [T; N] {}
impl<A, B> Sealed for (A, B) {}
impl<A, B, C> Sealed for (A, B, C) {}
impl<I> Sealed for Range<I> {}
impl<I> Sealed for RangeInclusive<I> {}
impl<I> Sealed for RangeFrom<I> {}
impl<I> Sealed for RangeTo<I> {}
impl<I> Sealed for RangeToInclusive<I> {}
impl Sealed for RangeFull {}
