//! Steps 1 and 9: negate, add, subtract, multiply and divide. The operators on tensors call these functions.

use super::common::*;

#[track_caller]
pub(super) fn negative<T: Float>(x: &Tensor<T>) -> Tensor<T> {
    unary(Op::Negative, x, -x.array(), negative_back)
}

/// d/dx (−x) = −1.
fn negative_back<T: Float>(grad_out: &Array<T>, _out: &Array<T>, _x: &Array<T>) -> Array<T> {
    -grad_out
}

#[track_caller]
pub(super) fn add<T: Float>(x: &Tensor<T>, y: &Tensor<T>) -> Tensor<T> {
    binary(Op::Add, x, y, x.array() + y.array(), add_back0, add_back1)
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
pub(super) fn subtract<T: Float>(x: &Tensor<T>, y: &Tensor<T>) -> Tensor<T> {
    // For x, subtracting y is no different from adding it.
    binary(Op::Subtract, x, y, x.array() - y.array(), add_back0, subtract_back1)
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
pub(super) fn multiply<T: Float>(x: &Tensor<T>, y: &Tensor<T>) -> Tensor<T> {
    binary(Op::Multiply, x, y, x.array() * y.array(), multiply_back0, multiply_back1)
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
pub(super) fn divide<T: Float>(x: &Tensor<T>, y: &Tensor<T>) -> Tensor<T> {
    binary(Op::Divide, x, y, x.array() / y.array(), divide_back0, divide_back1)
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
