//! The operators `+`, `-`, `*` and `/`, with broadcasting.

use std::borrow::Cow;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::layout::broadcasts_to;
use super::{Array, Sealed};
use crate::element::Element;
use crate::float::Float;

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

macro_rules! operator {
    ($Op:ident $op:ident, $OpAssign:ident $op_assign:ident, $name:literal) => {
        impl<T: Element + $Op<Output = T>, R: Operand<Array<T>>> $Op<R> for &Array<T> {
            type Output = Array<T>;
            #[track_caller]
            fn $op(self, other: R) -> Array<T> {
                self.zip_as($name, &other.operand(), T::$op)
            }
        }

        /// Reuses the left side's buffer where it can.
        impl<T: Element + $Op<Output = T>, R: Operand<Array<T>>> $Op<R> for Array<T> {
            type Output = Array<T>;
            #[track_caller]
            fn $op(mut self, other: R) -> Array<T> {
                let other = other.operand();
                if !broadcasts_to(other.shape(), self.shape()) {
                    return self.zip_as($name, &other, T::$op);
                }
                self.zip_in_place_as($name, &other, T::$op);
                self
            }
        }

        impl<T: Element + $Op<Output = T>, R: Operand<Array<T>>> $OpAssign<R> for Array<T> {
            #[track_caller]
            fn $op_assign(&mut self, other: R) {
                self.zip_in_place_as($name, &other.operand(), T::$op);
            }
        }

        impl<T: Float> $Op<&Array<T>> for f64 {
            type Output = Array<T>;
            fn $op(self, array: &Array<T>) -> Array<T> {
                Array::scalar(T::from_f64(self)).zip_as($name, array, T::$op)
            }
        }

        impl<T: Float> $Op<Array<T>> for f64 {
            type Output = Array<T>;
            fn $op(self, array: Array<T>) -> Array<T> {
                self.$op(&array)
            }
        }
    };
}
operator!(Add add, AddAssign add_assign, "add");
operator!(Sub sub, SubAssign sub_assign, "subtract");
operator!(Mul mul, MulAssign mul_assign, "multiply");
operator!(Div div, DivAssign div_assign, "divide");

impl<T: Element + Neg<Output = T>> Neg for &Array<T> {
    type Output = Array<T>;
    fn neg(self) -> Array<T> {
        self.map(T::neg)
    }
}

impl<T: Element + Neg<Output = T>> Neg for Array<T> {
    type Output = Array<T>;
    fn neg(self) -> Array<T> {
        -&self
    }
}

impl<T: Float> Array<T> {
    /// `self += alpha * other`, in place and in one pass.
    #[doc(alias = "axpy")]
    #[track_caller]
    pub fn add_(&mut self, other: impl Operand<Self>, alpha: f64) {
        let alpha = T::from_f64(alpha);
        self.zip_in_place_as("add_", &other.operand(), move |a, b| a + alpha * b);
    }
}
