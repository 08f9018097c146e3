//! N-d arrays, autograd and a small nn layer, written from scratch to be read.

pub mod array;
pub mod autograd;
pub mod checkpoint;
pub mod data;
mod dual;
mod element;
mod float;
pub mod forward_mode;
pub mod inspect;
pub mod io;
mod kernel;
pub mod nn;
pub mod ops;
pub mod optim;
mod rng;

pub use array::{Array, keepdim};
pub use autograd::{NoGrad, Tensor, no_grad};
pub use dual::Dual;
pub use element::{Cast, Element};
pub use float::Float;
pub use kernel::{simd_name, thread_count};
pub use rng::Rng;

/// Everything that most programs need: `use ndgrad::prelude::*;`.
pub mod prelude {
    pub use crate::data::DataLoader;
    pub use crate::nn::{
        AvgPool2d, BatchNorm, Conv2d, Dropout, Embedding, Flatten, Gelu, LayerNorm, LeakyRelu,
        Linear, MaxPool2d, Mlp, Module, Parameter, Parameters, Relu, Sequential, Sigmoid, Tanh,
        attention, bce_with_logits, cross_entropy, mse_loss,
    };
    pub use crate::optim::{Adam, AdamW, Optimizer, Schedule, Sgd, clip_grad_norm};
    pub use crate::{Array, Dual, Float, NoGrad, Rng, Tensor, keepdim, no_grad};
}

/// Runs the Rust blocks of NOTES.md as doctests.
#[cfg(doctest)]
#[doc = include_str!("../NOTES.md")]
struct Notes;
