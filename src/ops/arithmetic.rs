//! Negate, add, subtract, multiply and divide.

use std::borrow::Cow;
use std::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Sub, SubAssign};

use super::common::*;
use crate::array::Sealed;

#[track_caller]
fn negative<T: Float>(x: &Tensor<T>) -> Tensor<T> {
    Tensor::unary("negative", x, -x.array(), negative_back)
}

/// d/dx (−x) = −1.
fn negative_back<T: Float>(grad_out: &Array<T>, _out: &Array<T>, _x: &Array<T>) -> Array<T> {
    -grad_out
}

#[track_caller]
fn add<T: Float>(x: &Tensor<T>, y: &Tensor<T>) -> Tensor<T> {
    Tensor::binary("add", x, y, x.array() + y.array(), add_back0, add_back1)
}

/// ∂/∂x (x + y) = 1.
fn add_back0<T: Float>(
    grad_out: &Array<T>,
    _out: &Array<T>,
    x: &Array<T>,
    _y: &Array<T>,
) -> Array<T> {
    unbroadcast(grad_out, x.shape())
}

/// ∂/∂y (x + y) = 1.
fn add_back1<T: Float>(
    grad_out: &Array<T>,
    _out: &Array<T>,
    _x: &Array<T>,
    y: &Array<T>,
) -> Array<T> {
    unbroadcast(grad_out, y.shape())
}

#[track_caller]
fn subtract<T: Float>(x: &Tensor<T>, y: &Tensor<T>) -> Tensor<T> {
    // For x, subtracting y is no different from adding it.
    Tensor::binary("subtract", x, y, x.array() - y.array(), add_back0, subtract_back1)
}

/// ∂/∂y (x − y) = −1.
fn subtract_back1<T: Float>(
    grad_out: &Array<T>,
    _out: &Array<T>,
    _x: &Array<T>,
    y: &Array<T>,
) -> Array<T> {
    -unbroadcast(grad_out, y.shape())
}

#[track_caller]
fn multiply<T: Float>(x: &Tensor<T>, y: &Tensor<T>) -> Tensor<T> {
    Tensor::binary("multiply", x, y, x.array() * y.array(), multiply_back0, multiply_back1)
}

/// The gradient of `x` in `out = x * y`: ∂/∂x (x·y) = y.
pub fn multiply_back0<T: Float>(
    grad_out: &Array<T>,
    _out: &Array<T>,
    x: &Array<T>,
    y: &Array<T>,
) -> Array<T> {
    unbroadcast(&(grad_out * y), x.shape())
}

/// The gradient of `y` in `out = x * y`: ∂/∂y (x·y) = x.
pub fn multiply_back1<T: Float>(
    grad_out: &Array<T>,
    _out: &Array<T>,
    x: &Array<T>,
    y: &Array<T>,
) -> Array<T> {
    unbroadcast(&(grad_out * x), y.shape())
}

#[track_caller]
fn divide<T: Float>(x: &Tensor<T>, y: &Tensor<T>) -> Tensor<T> {
    Tensor::binary("divide", x, y, x.array() / y.array(), divide_back0, divide_back1)
}

/// ∂/∂x (x/y) = 1/y.
fn divide_back0<T: Float>(
    grad_out: &Array<T>,
    _out: &Array<T>,
    x: &Array<T>,
    y: &Array<T>,
) -> Array<T> {
    unbroadcast(&(grad_out / y), x.shape())
}

/// ∂/∂y (x/y) = −x/y² = −out/y. The second form has no y² to overflow.
fn divide_back1<T: Float>(
    grad_out: &Array<T>,
    out: &Array<T>,
    _x: &Array<T>,
    y: &Array<T>,
) -> Array<T> {
    -unbroadcast(&(out / y * grad_out), y.shape())
}

// The rest connects those five functions to Rust's operators.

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
