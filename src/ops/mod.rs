//! The differentiable operations: each op's forward beside its backward functions.
//!
//! The ops themselves are methods of [`Tensor`](crate::Tensor), and functions in [`nn`](crate::nn).
//! This module exports the backward functions of step 1, for your own ops and for working by hand.
//!
//! A backward function takes plain arrays, `(grad_out, out, args…)`, where `grad_out` is the
//! gradient of the final scalar with respect to the op's result `out`. It returns the gradient
//! with respect to one argument, in that argument's shape.

mod activation;
mod arithmetic;
mod arrange;
mod broadcast;
pub(crate) mod built_in;
mod compare;
mod create;
pub(crate) mod cross_entropy;
pub(crate) mod cross_entropy_options;
mod detach;
mod einsum;
pub(crate) mod index;
mod join;
pub(crate) mod linear;
pub(crate) mod loss;
mod mask;
mod math;
mod matmul;
mod maximum;
mod operators;
mod power;
mod reduce;
mod relu;
mod scatter;
mod slice;
mod softmax;
mod sort;
mod special;
mod statistics;
mod view;

pub use arithmetic::{multiply_back0, multiply_back1};
pub(crate) use broadcast::stretched_axes;
pub use broadcast::unbroadcast;
pub use math::log_back;

/// What every file here needs.
mod common {
    pub use super::built_in::{binary, unary};
    pub use super::unbroadcast;
    pub use crate::array::{Array, Axes, Int, Ints, Operand, keepdim};
    pub use crate::autograd::{BackFuncs, Kwargs, Tensor, wrap_forward_fn};
    pub use crate::number::Float;
}
