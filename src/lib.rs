//! N-d arrays, autograd and a small nn layer, written from scratch to be read.
//!
//! ```
//! use ndgrad::prelude::*;
//!
//! let x = Tensor::new([[1.0, 2.0], [3.0, 4.0]]).requires_grad();
//! (&x * &x).sum().backward();
//! assert_eq!(x.grad().unwrap(), Array::new([[2.0, 4.0], [6.0, 8.0]]));
//! ```
//!
//! This is the reference; `NOTES.md` in the repository is the book, and `examples/course/PART2.md`
//! its second part. From the ground up:
//!
//! | Layer | What it adds |
//! |---|---|
//! | [`Array`] | Strides, views, broadcasting, reductions and matmul, without gradients |
//! | [`autograd`] | [`Tensor`], and the engine that records ops and runs them backwards |
//! | [`Tensor`'s methods](Tensor#methods-by-subject) | The ops, by subject; [`ops`] has the backward functions of step 1 |
//! | [`grad`] | Gradients that have a graph of their own, and so can be differentiated again |
//! | [`forward_mode`] | Jacobians and Hessians, from [`Dual`] numbers |
//! | [`nn`], [`optim`] | Parameters, layers, losses, optimizers and schedules |
//! | [`io`], [`data`], [`checkpoint`] | File formats, data sets, batches and saved models |
//! | [`inspect`] | Traces, pictures, and diagnoses of what went wrong |
//!
//! Names and behaviour are PyTorch's unless the docs say otherwise. A wrong shape, axis or index
//! panics at your line, with the shapes. A bad file is an `Err` that names the file and the cause.
//!
//! [`guide::pytorch`] translates PyTorch's names, has recipes for some that are missing, and lists
//! the departures that we know of.
//! [`guide::running`] covers environment variables, threads, repeatability and memory,
//! [`guide::duals`] the limits of forward mode, and [`guide::web`] your model in a web page.

// Where `#[inline]` stands on a large function, as all through `inspect/gradcheck/`, it is not for
// speed. It leaves the function to be compiled by the programs that call it, and by no others.

pub mod array;
pub mod autograd;
pub mod checkpoint;
pub mod data;
mod escape;
mod fast;
pub mod forward_mode;
pub mod guide;
mod higher_order;
pub mod inspect;
pub mod io;
mod kernel;
pub mod nn;
mod number;
pub mod ops;
pub mod optim;

pub use array::{Array, keepdim};
pub use autograd::{NoGrad, Tensor, no_grad};
pub use higher_order::{grad, grads, grads_with};
pub use kernel::{simd_name, thread_count};
pub use number::{Cast, Dual, Element, Float, Rng};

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

/// Runs the Rust blocks of the README and the course as doctests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../NOTES.md")]
#[doc = include_str!("../examples/course/PART2.md")]
struct Texts;
