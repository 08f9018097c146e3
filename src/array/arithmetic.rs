//! The operators `+`, `-`, `*` and `/`. Each is only `zip`, spelled for Rust's operator traits.

use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::{Array, Operand, broadcasts_to};
use crate::number::{Element, Float};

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
    /// `self += alpha * other`, in place and in one pass. As with [`map_`](Self::map_), no other
    /// array changes, not even one that this is a view of.
    #[doc(alias = "axpy")]
    #[track_caller]
    pub fn add_(&mut self, other: impl Operand<Self>, alpha: f64) {
        let alpha = T::from_f64(alpha);
        self.zip_in_place_as("add_", &other.operand(), move |a, b| a + alpha * b);
    }
}
