//! Connects the five functions of `arithmetic` to Rust's operators.

use std::borrow::Cow;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::common::*;
use crate::array::Sealed;
use crate::ops::arithmetic::{add, divide, multiply, negative, subtract};

impl<T> Sealed for Tensor<T> {}

impl<T: Float> Operand<Tensor<T>> for Tensor<T> {
    fn operand(&self) -> Cow<'_, Tensor<T>> {
        Cow::Borrowed(self)
    }
}

macro_rules! constant_operand {
    ($($Constant:ty),*) => {$(
        impl<T: Float> Operand<Tensor<T>> for $Constant {
            fn operand(&self) -> Cow<'_, Tensor<T>> {
                Cow::Owned(Operand::<Array<T>>::operand(self).into_owned().into())
            }
        }
    )*};
}
constant_operand!(f32, f64, Array<T>);

macro_rules! operator {
    ($Op:ident $op:ident, $OpAssign:ident $op_assign:ident, $function:ident) => {
        operator!($Op $op, $function: Tensor<T>, &Tensor<T>);

        /// Makes the variable name a new tensor. The old one, and any graph that holds it, stay as they were.
        impl<T: Float, R: Operand<Tensor<T>>> $OpAssign<R> for Tensor<T> {
            #[track_caller]
            fn $op_assign(&mut self, other: R) {
                *self = $function(self, &other.operand());
            }
        }
    };
    ($Op:ident $op:ident, $function:ident: $($Tensor:ty),*) => {$(
        impl<T: Float, R: Operand<Tensor<T>>> $Op<R> for $Tensor {
            type Output = Tensor<T>;
            #[track_caller]
            fn $op(self, other: R) -> Tensor<T> {
                $function(&self, &other.operand())
            }
        }

        impl<T: Float> $Op<$Tensor> for f64 {
            type Output = Tensor<T>;
            #[track_caller]
            fn $op(self, tensor: $Tensor) -> Tensor<T> {
                $function(&self.operand(), &tensor)
            }
        }
    )*};
}
operator!(Add add, AddAssign add_assign, add);
operator!(Sub sub, SubAssign sub_assign, subtract);
operator!(Mul mul, MulAssign mul_assign, multiply);
operator!(Div div, DivAssign div_assign, divide);

impl<T: Float> Neg for &Tensor<T> {
    type Output = Tensor<T>;
    #[track_caller]
    fn neg(self) -> Tensor<T> {
        negative(self)
    }
}

impl<T: Float> Neg for Tensor<T> {
    type Output = Tensor<T>;
    #[track_caller]
    fn neg(self) -> Tensor<T> {
        negative(&self)
    }
}

/// Adds tensors up with `+`, such as the losses of several steps. No tensors at all give a 0-d
/// zero that needs no gradient, which broadcasts with anything.
impl<T: Float> Sum for Tensor<T> {
    #[track_caller]
    fn sum<I: Iterator<Item = Self>>(mut terms: I) -> Self {
        let Some(mut total) = terms.next() else { return Array::from_elem([], T::ZERO).into() };
        for term in terms {
            total += term;
        }
        total
    }
}

impl<'a, T: Float> Sum<&'a Self> for Tensor<T> {
    #[track_caller]
    fn sum<I: Iterator<Item = &'a Self>>(terms: I) -> Self {
        Sum::sum(terms.cloned())
    }
}
