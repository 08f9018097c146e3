//! Numbers and lists of numbers.
//!
//! A literal such as `-1` is an `i32`, while a size from `shape()` is a `usize`. These traits
//! take either, so that callers need no casts.

use super::{Sealed, SmallVec};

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
