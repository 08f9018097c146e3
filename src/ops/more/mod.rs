//! The ops that the course leaves out, and the plumbing of those that it has.

mod activation;
mod arrange;
mod checks;
mod compare;
mod create;
mod cross_entropy_options;
mod cumsum;
mod detach;
mod einsum;
pub mod extras;
mod extremes;
mod functions;
mod join;
mod loss;
mod mask;
mod op;
mod operators;
mod picking;
mod power;
mod product;
mod reshaping;
mod rounding;
mod scatter;
mod softmax;
mod sort;
mod spread;

pub use checks::{check_bias, check_labels, check_linear};
pub use cross_entropy_options::{CrossEntropyOptions, cross_entropy_with};
pub use loss::{bce_with_logits, huber_loss, mse_loss};
pub use op::Op;

use super::common;
