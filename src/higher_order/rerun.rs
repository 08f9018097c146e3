//! The rule of a fused op: run what it stands for, in plain ops, and take the gradient of that.

use std::any::Any;

use super::lookup::args_of;
use crate::{Float, Tensor, grads_with};

/// A fused op's result again, composed of other ops.
pub trait Definition<T>: Any + Send + Sync {
    #[track_caller]
    fn compose(&self, args: &[Tensor<T>]) -> Tensor<T>;
}

/// From `g`, the gradient of `out`, those of its arguments at `positions`. If this were a method of
/// the trait, every program that used a fused op would compile all of `grad`.
#[track_caller]
pub fn rerun<T: Float>(
    definition: &dyn Definition<T>,
    positions: &[usize],
    g: &Tensor<T>,
    out: &Tensor<T>,
) -> Vec<Tensor<T>> {
    // One argument may have been made from another, or be given twice. A node of its own makes
    // sure that only its direct share is counted, and that the search goes no further back.
    let mut args = args_of(out).to_vec();
    for &i in positions {
        args[i] = args[i].reshape(args[i].shape());
    }
    grads_with(&definition.compose(&args), positions.iter().map(|&i| &args[i]), g)
}
