//! What an array can hold, how elements compare, and how one kind turns into another.

use std::fmt::{Debug, Display};

/// Anything that an [`Array`](crate::Array) can hold: floats, integers, `bool` and
/// [`Dual`](crate::Dual). Its `Default` is its zero.
pub trait Element: Copy + Default + PartialOrd + Debug + Display + Send + Sync + 'static {
    /// Whether a printed array lines these up by their decimal points.
    #[doc(hidden)]
    const HAS_DECIMAL_POINT: bool = false;
    /// For an integer type, whose sums can overflow: the conversions to a wider one and back.
    #[doc(hidden)]
    const WIDENING: Option<Widening<Self>> = None;
}

pub type Widening<T> = (fn(T) -> i128, fn(i128) -> Option<T>);

/// An element that [`Array::cast`](crate::Array::cast) converts from and to. All the built-in
/// elements do; other crates cannot add more.
pub trait Cast: Element {
    #[doc(hidden)]
    fn widen(self) -> Number;
    #[doc(hidden)]
    fn narrow(number: Number) -> Self;
}

/// Holds any built-in element, or any value in a file, exactly. So a conversion rounds only once.
#[derive(Clone, Copy)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

macro_rules! elements {
    ($variant:ident, $properties:tt: $($element:ty)*) => {$(
        impl Element for $element $properties

        impl Cast for $element {
            #[inline]
            fn widen(self) -> Number {
                Number::$variant(self as _)
            }
            #[inline]
            fn narrow(number: Number) -> Self {
                match number {
                    Number::Integer(x) => x as Self,
                    Number::Float(x) => x as Self,
                }
            }
        }
    )*};
}
elements!(Float, { const HAS_DECIMAL_POINT: bool = true; }: f32 f64);
elements!(Integer, {
    const WIDENING: Option<Widening<Self>> = Some((|x| x as i128, |x| x.try_into().ok()));
}: u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

impl Element for bool {}

impl Cast for bool {
    #[inline]
    fn widen(self) -> Number {
        Number::Integer(self.into())
    }
    #[inline]
    fn narrow(number: Number) -> Self {
        f64::narrow(number) != 0.0
    }
}

/// NaN is the one value that is not ordered against itself.
pub fn is_nan<T: Element>(x: T) -> bool {
    x.partial_cmp(&x).is_none()
}

/// Unlike `f32::max`, this keeps a NaN, so that a failure does not vanish.
pub fn larger<T: Element>(a: T, b: T) -> T {
    if (a >= b) | is_nan(a) { a } else { b }
}

/// As [`larger`] does, this keeps a NaN.
pub fn smaller<T: Element>(a: T, b: T) -> T {
    if (a <= b) | is_nan(a) { a } else { b }
}
