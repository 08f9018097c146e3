//! What an array can hold, and how one kind of element turns into another.

use std::fmt::{Debug, Display};

/// Anything that an [`Array`](crate::Array) can hold: floats, integers, `bool` and
/// [`Dual`](crate::Dual). Its `Default` is its zero.
pub trait Element: Copy + Default + PartialOrd + Debug + Display + Send + Sync + 'static {
    /// Whether a printed array lines these up by their decimal points.
    #[doc(hidden)]
    const HAS_DECIMAL_POINT: bool = false;
}

/// An element that [`Array::cast`](crate::Array::cast) converts from and to. All the built-in
/// elements do; other crates cannot add more.
pub trait Cast: Element {
    #[doc(hidden)]
    fn widen(self) -> Wide;
    #[doc(hidden)]
    fn narrow(wide: Wide) -> Self;
}

/// Holds any built-in element exactly, so that a cast rounds only once.
pub enum Wide {
    Whole(i128),
    Real(f64),
}

macro_rules! elements {
    ($variant:ident, $point:literal: $($element:ty)*) => {$(
        impl Element for $element {
            const HAS_DECIMAL_POINT: bool = $point;
        }

        impl Cast for $element {
            #[inline]
            fn widen(self) -> Wide {
                Wide::$variant(self as _)
            }
            #[inline]
            fn narrow(wide: Wide) -> Self {
                match wide {
                    Wide::Whole(x) => x as Self,
                    Wide::Real(x) => x as Self,
                }
            }
        }
    )*};
}
elements!(Real, true: f32 f64);
elements!(Whole, false: u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

impl Element for bool {}

impl Cast for bool {
    #[inline]
    fn widen(self) -> Wide {
        Wide::Whole(self.into())
    }
    #[inline]
    fn narrow(wide: Wide) -> Self {
        f64::narrow(wide) != 0.0
    }
}
