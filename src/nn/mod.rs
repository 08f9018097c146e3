//! Neural networks: [`Parameter`], [`Module`], layers, and the functions behind them.
//!
//! Layers are built in f32, from a seeded [`Rng`](crate::Rng), with PyTorch's default
//! initialisation, names and layouts. Cloning a layer *shares* its parameters. `cast` gives a
//! separate copy, in any float type; layers that you cast one by one no longer share a weight.

mod linear;
mod module;
mod parameter;

pub(crate) mod attention;
mod conv;
mod more;
mod norm;
mod recurrent;

pub use {linear::*, module::*, parameter::*};

pub use {attention::*, conv::*, more::*, norm::*, recurrent::*};

pub use crate::ops::cross_entropy::cross_entropy;
pub use crate::ops::linear::linear;
pub use crate::ops::more::{CrossEntropyOptions, cross_entropy_with};
pub use crate::ops::more::{bce_with_logits, huber_loss, mse_loss};

/// What every layer needs.
mod common {
    pub use super::more::record::record;
    pub use super::{Module, Parameter, Parameters, init};
    pub use crate::array::{Array, Ints, keepdim};
    pub(crate) use crate::autograd::jointly;
    pub use crate::autograd::{BackFuncs, Tensor};
    pub use crate::number::Float;
    pub use crate::number::Rng;
}
