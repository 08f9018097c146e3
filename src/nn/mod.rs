//! Neural networks: [`Parameter`], [`Module`], layers, and the functions behind them.
//!
//! Layers are built in f32, from a seeded [`Rng`](crate::Rng), with PyTorch's default
//! initialisation, names and layouts. Cloning a layer *shares* its parameters. `cast` gives a
//! separate copy, in any float type; layers that you cast one by one no longer share a weight.

mod activation;
mod attention;
mod conv;
mod dropout;
mod embedding;
mod entry;
pub mod init;
mod linear;
mod mode;
mod module;
mod norm;
mod parameter;
mod parameters;
mod sequential;
mod summary;

pub use activation::{Flatten, Gelu, LeakyRelu, Relu, Sigmoid, Tanh};
pub use attention::attention;
pub use conv::{AvgPool2d, Conv2d, MaxPool2d};
pub use dropout::Dropout;
pub use embedding::Embedding;
pub(crate) use entry::{Counter, Entry};
pub use linear::{Linear, Mlp};
pub use mode::Mode;
pub use module::Module;
pub use norm::{BatchNorm, LayerNorm, batch_norm, layer_norm};
pub use parameter::Parameter;
pub use parameters::Parameters;
pub use sequential::Sequential;

pub use crate::ops::conv::conv2d;
pub use crate::ops::cross_entropy::cross_entropy;
pub use crate::ops::linear::linear;
pub use crate::ops::loss::{bce_with_logits, mse_loss};
pub use crate::ops::pool::{avg_pool2d, max_pool2d};

/// What every layer needs.
mod common {
    pub use super::{Module, Parameter, Parameters};
    pub use crate::array::{Array, Ints};
    pub use crate::autograd::Tensor;
    pub use crate::float::Float;
    pub use crate::rng::Rng;
}
