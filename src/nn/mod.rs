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
pub mod init;
mod linear;
mod module;
mod norm;
mod parameter;
mod parameters;
mod sequential;

pub use activation::{Flatten, Gelu, LeakyRelu, Relu, Sigmoid, Tanh};
pub use attention::attention;
pub use conv::{AvgPool2d, Conv2d, MaxPool2d};
pub use dropout::Dropout;
pub use embedding::Embedding;
pub use linear::{Linear, Mlp};
pub use module::{Mode, Module};
pub use norm::{BatchNorm, LayerNorm, batch_norm, layer_norm};
pub use parameter::Parameter;
pub use parameters::Parameters;
pub(crate) use parameters::{Counter, Entry};
pub use sequential::Sequential;

pub use crate::ops::conv::conv2d;
pub use crate::ops::loss::{bce_with_logits, cross_entropy, mse_loss};
pub use crate::ops::matmul::linear;
pub use crate::ops::pool::{avg_pool2d, max_pool2d};

/// What every layer needs.
mod common {
    pub use super::{Module, Parameter, Parameters};
    pub use crate::array::{Array, Ints};
    pub use crate::autograd::Tensor;
    pub use crate::float::Float;
    pub use crate::rng::Rng;
}

/// Lets `{}` print each built-in layer as its [`Module::summary`].
macro_rules! display_as_summary {
    ($($Layer:ident)*; $($Plain:ident)*) => {
        $(impl<T: crate::Float> std::fmt::Display for $Layer<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.summary())
            }
        })*
        $(impl std::fmt::Display for $Plain {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&Module::<f32>::summary(self))
            }
        })*
    };
}
display_as_summary!(
    Linear Mlp Conv2d Embedding LayerNorm BatchNorm;
    Relu LeakyRelu Gelu Tanh Sigmoid Flatten MaxPool2d AvgPool2d Dropout
);
