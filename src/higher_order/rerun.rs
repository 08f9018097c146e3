//! The rule of a fused op: run what it stands for, in plain ops, and take the gradient of that.

use super::Rule;
use super::lookup::args_of;
use crate::{Float, Tensor, grads_with};

/// A fused op's result again, composed of other ops.
pub trait Definition<T>: Send + Sync + 'static {
    #[track_caller]
    fn compose(&self, args: &[Tensor<T>]) -> Tensor<T>;
}

pub struct Rerun<D>(pub D);

impl<T: Float, D: Definition<T>> Rule<T> for Rerun<D> {
    fn at(&self, position: usize, g: &Tensor<T>, out: &Tensor<T>, _: &[Tensor<T>]) -> Tensor<T> {
        self.each(&[position], g, out).remove(0)
    }

    fn each(&self, positions: &[usize], g: &Tensor<T>, out: &Tensor<T>) -> Vec<Tensor<T>> {
        // One argument may have been made from another, or be given twice. A node of its own makes
        // sure that only its direct share is counted, and that the search goes no further back.
        let mut args = args_of(out).to_vec();
        for &i in positions {
            args[i] = args[i].reshape(args[i].shape());
        }
        grads_with(&self.0.compose(&args), positions.iter().map(|&i| &args[i]), g)
    }
}
