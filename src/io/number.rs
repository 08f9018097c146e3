//! The types of number that files hold, and their conversion to the type that the caller wants.

use std::any::type_name;
use std::io::{self, Read, Write};

use super::error::{invalid, refuse, truncated};
use super::limits::make_room;
use crate::array::Array;
use crate::number::{Element, Number};

/// An element type that files can hold: `f32`, `f64`, `bool`, and integers of up to 64 bits.
///
/// `usize` and `isize` are saved as 64-bit integers. The trait is sealed.
pub trait Storable: Element + Codec {}

/// The workings of [`Storable`], which other crates can neither name nor implement.
pub trait Codec: Sized {
    const DTYPE: Dtype;
    /// The nearest float, or the very same integer. `None` if there is no such value.
    fn from_number(number: Number) -> Option<Self>;
    /// Appends little-endian values of this very type, bit for bit, if that needs no checks.
    fn copy_from(_bytes: &[u8], _out: &mut Vec<Self>) -> bool {
        false
    }
    fn push_bytes(self, out: &mut Vec<u8>);
}

/// A type of number in a file, under its safetensors name.
#[derive(Clone, Copy, Debug, PartialEq)]
#[rustfmt::skip]
pub enum Dtype { Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, Bf16, F32, F64 }

impl Dtype {
    /// The size of one value in bytes.
    pub(super) fn size(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }
}

impl Number {
    #[inline]
    fn whole(self) -> Option<i128> {
        match self {
            Self::Integer(n) => Some(n),
            // The cast saturates, far outside the range of every type that we go on to.
            Self::Float(x) => (x.fract() == 0.0).then_some(x as i128),
        }
    }

    /// Converts to `T`, or says why that would lose the value.
    #[inline]
    pub(super) fn to<T: Codec>(self) -> io::Result<T> {
        T::from_number(self).ok_or_else(|| self.misfit(type_name::<T>()))
    }

    #[cold]
    fn misfit(self, type_name: &str) -> io::Error {
        invalid(match self {
            Self::Integer(n) => format!("the value {n} does not fit {type_name}"),
            Self::Float(x) => format!("the value {x:?} does not fit {type_name}"),
        })
    }
}

macro_rules! storable {
    ($convert:ident: $($type:ident as $stored:ident $dtype:ident),*) => {$(
        impl Storable for $type {}
        impl Codec for $type {
            const DTYPE: Dtype = Dtype::$dtype;
            #[inline]
            fn from_number(number: Number) -> Option<Self> {
                storable!($convert number)
            }
            fn copy_from(bytes: &[u8], out: &mut Vec<Self>) -> bool {
                let fits = size_of::<Self>() == size_of::<$stored>();
                if fits {
                    out.extend(bytes.as_chunks().0.iter().map(|&b| Self::from_le_bytes(b)));
                }
                fits
            }
            #[inline]
            fn push_bytes(self, out: &mut Vec<u8>) {
                out.extend((self as $stored).to_le_bytes());
            }
        }
    )*};
    (exact $number:ident) => { $number.whole()?.try_into().ok() };
    (nearest $number:ident) => {
        match $number {
            Number::Integer(n) => Some(i64::try_from(n).map_or_else(|_| n as Self, |n| n as Self)),
            Number::Float(x) => Some(x as Self).filter(|near| near.is_finite() == x.is_finite()),
        }
    };
}
storable!(exact: u8 as u8 U8, u16 as u16 U16, u32 as u32 U32, u64 as u64 U64, usize as u64 U64);
storable!(exact: i8 as i8 I8, i16 as i16 I16, i32 as i32 I32, i64 as i64 I64, isize as i64 I64);
storable!(nearest: f32 as f32 F32, f64 as f64 F64);

impl Storable for bool {}
impl Codec for bool {
    const DTYPE: Dtype = Dtype::Bool;
    fn from_number(number: Number) -> Option<Self> {
        number.whole().filter(|n| matches!(n, 0 | 1)).map(|n| n == 1)
    }
    fn push_bytes(self, out: &mut Vec<u8>) {
        out.push(self.into());
    }
}

/// IEEE half precision: a sign, five bits of exponent biased by 15, and ten bits of fraction.
fn half(bits: u16) -> f64 {
    let (exponent, fraction) = (bits >> 10 & 31, f64::from(bits & 1023));
    let magnitude = match exponent {
        0 => fraction / f64::from(1 << 24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => (1024.0 + fraction) * f64::from(1 << exponent) / f64::from(1 << 25),
    };
    if bits >> 15 == 1 { -magnitude } else { magnitude }
}

/// The little-endian values in `bytes`.
fn numbers(dtype: Dtype, bytes: &[u8]) -> Vec<Number> {
    fn each<const N: usize>(bytes: &[u8], number: impl Fn([u8; N]) -> Number) -> Vec<Number> {
        bytes.as_chunks().0.iter().copied().map(number).collect()
    }
    use Number::{Float, Integer};
    match dtype {
        Dtype::Bool => each(bytes, |[byte]| Integer((byte != 0).into())),
        Dtype::U8 => each(bytes, |b| Integer(u8::from_le_bytes(b).into())),
        Dtype::I8 => each(bytes, |b| Integer(i8::from_le_bytes(b).into())),
        Dtype::U16 => each(bytes, |b| Integer(u16::from_le_bytes(b).into())),
        Dtype::I16 => each(bytes, |b| Integer(i16::from_le_bytes(b).into())),
        Dtype::U32 => each(bytes, |b| Integer(u32::from_le_bytes(b).into())),
        Dtype::I32 => each(bytes, |b| Integer(i32::from_le_bytes(b).into())),
        Dtype::U64 => each(bytes, |b| Integer(u64::from_le_bytes(b).into())),
        Dtype::I64 => each(bytes, |b| Integer(i64::from_le_bytes(b).into())),
        Dtype::F16 => each(bytes, |b| Float(half(u16::from_le_bytes(b)))),
        // A bfloat16 is the upper half of an f32.
        Dtype::Bf16 => each(bytes, |[a, b]| Float(f32::from_le_bytes([0, 0, a, b]).into())),
        Dtype::F32 => each(bytes, |b| Float(f32::from_le_bytes(b).into())),
        Dtype::F64 => each(bytes, |b| Float(f64::from_le_bytes(b))),
    }
}

/// How many values are converted at a time, so that a file's bytes are never all in memory.
const BATCH: usize = 1 << 14;

/// A run of binary values, as a header describes it. It is all that is left of its input.
#[derive(Clone, Copy)]
pub(crate) struct Values {
    pub(crate) dtype: Dtype,
    pub(crate) big_endian: bool,
    pub(crate) count: usize,
}

impl Values {
    pub(crate) fn read<T: Storable>(self, input: &mut impl Read) -> io::Result<Vec<T>> {
        let Self { dtype, big_endian, count } = self;
        let (mut bytes, mut values) = (Vec::new(), Vec::new());
        for done in (0..count).step_by(BATCH) {
            let size = BATCH.min(count - done) * dtype.size();
            bytes.clear();
            if input.take(size as u64).read_to_end(&mut bytes)? < size {
                let found = done + bytes.len() / dtype.size();
                return Err(truncated(format!("it holds {found} of its {count} values")));
            }
            if big_endian && dtype.size() > 1 {
                bytes.chunks_exact_mut(dtype.size()).for_each(<[u8]>::reverse);
            }
            make_room(&mut values, size / dtype.size(), count)?;
            if dtype != T::DTYPE || !T::copy_from(&bytes, &mut values) {
                for number in numbers(dtype, &bytes) {
                    values.push(number.to()?);
                }
            }
        }
        // Reading on is also what makes gzip reach its checksum.
        if input.read(&mut [0])? > 0 {
            refuse!("the file holds more data than its header declares, so it may be corrupt");
        }
        Ok(values)
    }
}

/// Writes an array's values, little-endian and in logical order, whatever its strides.
pub(super) fn write_values<T: Storable>(array: &Array<T>, out: &mut dyn Write) -> io::Result<()> {
    let mut bytes = Vec::new();
    for value in array.iter() {
        value.push_bytes(&mut bytes);
        if bytes.len() >= BATCH * T::DTYPE.size() {
            out.write_all(&bytes)?;
            bytes.clear();
        }
    }
    out.write_all(&bytes)
}
