//! The backward functions of step 1, for your own ops and for working by hand.
//!
//! The ops themselves are methods of [`Tensor`](crate::Tensor), whose page has an index of them,
//! and functions in [`nn`](crate::nn). In the source, each stands beside its backward functions.
//!
//! A backward function takes plain arrays, `(grad_out, out, args…)`, where `grad_out` is the
//! gradient of the final scalar with respect to the op's result `out`. It returns the gradient
//! with respect to one argument, in that argument's shape. One whose op has settings takes those
//! too, and leaves out the arrays that it has no use for.

mod arithmetic;
mod broadcast;
pub(crate) mod cross_entropy;
mod index;
pub(crate) mod linear;
mod math;
mod matmul;
mod maximum;
mod reduce;
mod relu;
mod slice;
mod view;
mod wrap;

pub(crate) mod more;

pub use arithmetic::{multiply_back0, multiply_back1};
pub use broadcast::unbroadcast;
pub use math::log_back;
pub(crate) use {broadcast::stretched_axes, index::getitem_back, wrap::wrap};

/// What every file here needs.
mod common {
    pub use super::more::Op;
    pub use super::unbroadcast;
    pub use super::wrap::{binary, unary, wrap};
    pub use crate::array::{Array, Axes, Int, Ints, Operand, keepdim};
    pub use crate::autograd::{BackFuncs, Tensor};
    pub use crate::number::Float;
}
