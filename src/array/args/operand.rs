//! The right-hand side of an operator.

use std::borrow::Cow;

use super::{Array, Sealed};
use crate::number::{Element, Float};

/// What may stand on the right of an operator or method of `Target`: another array or tensor,
/// borrowed or not, or a number.
///
/// On the *left* of an operator, a number must be an f64, as a bare literal is. Write an f32
/// variable on the right: `&x * rate`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be combined with `{Target}`",
    note = "both sides need the same element type (see `cast`)",
    note = "a number must be a float such as `2.0` or `n as f64`; wrap a generic `T` in `Array::scalar`",
    note = "to combine an `Array` with a `Tensor`, put the tensor first, or use `Tensor::from(array)`"
)]
pub trait Operand<Target: Clone>: Sealed {
    #[doc(hidden)]
    fn operand(&self) -> Cow<'_, Target>;
}

impl<T: Element> Operand<Array<T>> for Array<T> {
    fn operand(&self) -> Cow<'_, Array<T>> {
        Cow::Borrowed(self)
    }
}

impl<Target: Clone, O: Operand<Target>> Operand<Target> for &O {
    fn operand(&self) -> Cow<'_, Target> {
        O::operand(self)
    }
}

macro_rules! scalar_operand {
    ($($float:ty)*; $($exact:ty)*) => {
        $(impl Sealed for $float {})*
        $(impl Sealed for $exact {})*
        $(impl<T: Float> Operand<Array<T>> for $float {
            fn operand(&self) -> Cow<'_, Array<T>> {
                Cow::Owned(Array::scalar(T::from_f64((*self).into())))
            }
        })*
        $(impl Operand<Array<$exact>> for $exact {
            fn operand(&self) -> Cow<'_, Array<$exact>> {
                Cow::Owned(Array::scalar(*self))
            }
        })*
    };
}
scalar_operand!(f32 f64; bool u8 u16 u32 u64 usize i8 i16 i32 i64 isize);
