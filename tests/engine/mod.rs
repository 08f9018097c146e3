//! What the engine promises beyond each op's numbers: how graphs behave, where mistakes are
//! reported, second derivatives, layers, optimizers, and results that do not depend on threads.

mod core_api;
mod derivatives;
mod extremes;
mod graph;
mod hooks;
mod layers;
mod loader;
mod mistakes;
mod optimizers;
mod process;
mod second;

use ndgrad::prelude::*;

fn leaf(values: impl Into<Array>) -> Tensor {
    Tensor::new(values).requires_grad()
}

/// The gradient's elements.
#[track_caller]
fn grad(tensor: &Tensor) -> Vec<f32> {
    tensor.grad().expect("a gradient arrived").to_vec()
}
