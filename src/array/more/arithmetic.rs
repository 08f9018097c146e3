//! The operators `+`, `-`, `*` and `/`. Each is only `zip`, spelled for Rust's operator traits.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::*;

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
