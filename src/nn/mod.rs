//! Neural networks: [`Parameter`], [`Module`], layers, and the functions behind them.
//!
//! Layers are built in f32, from a seeded [`Rng`](crate::Rng), with PyTorch's default
//! initialisation, names and layouts. Cloning a layer *shares* its parameters. `cast` gives a
//! separate copy, in any float type; layers that you cast one by one no longer share a weight.

mod activation;
mod attention;
mod cell;
mod conv;
mod convolution;
mod dropout;
mod embedding;
mod entry;
mod fused_lstm;
mod group_norm;
pub mod init;
mod linear;
mod mode;
mod module;
mod multihead;
mod norm;
mod parameter;
mod parameters;
mod pool;
mod recurrent;
mod rms_norm;
mod sequential;
mod summary;

pub use activation::{Flatten, Gelu, LeakyRelu, Relu, Sigmoid, Tanh};
pub use attention::{AttentionMask, attention, attention_with};
pub use cell::{gru_cell, lstm_cell};
pub use conv::{Conv1d, Conv2d, ConvTranspose2d};
pub use convolution::{ConvOptions, conv_transpose2d, conv1d, conv2d, conv2d_with};
pub use dropout::Dropout;
pub use embedding::Embedding;
pub(crate) use entry::{Counter, Entry};
pub use group_norm::{GroupNorm, group_norm};
pub use linear::{Linear, Mlp};
pub use mode::Mode;
pub use module::Module;
pub use multihead::MultiheadAttention;
pub use norm::{BatchNorm, LayerNorm, batch_norm, layer_norm};
pub use parameter::Parameter;
pub use parameters::Parameters;
pub use pool::{AvgPool2d, MaxPool2d};
pub use recurrent::{Gru, Lstm};
pub use rms_norm::{RmsNorm, rms_norm};
pub use sequential::Sequential;

pub use crate::ops::cross_entropy::cross_entropy;
pub use crate::ops::cross_entropy_options::{CrossEntropyOptions, cross_entropy_with};
pub use crate::ops::linear::linear;
pub use crate::ops::loss::{bce_with_logits, huber_loss, mse_loss};
pub use crate::ops::pool::{avg_pool2d, max_pool2d, upsample};

/// What every layer needs.
mod common {
    pub use super::{Module, Parameter, Parameters};
    pub use crate::array::{Array, Ints};
    pub use crate::autograd::Tensor;
    pub use crate::number::Float;
    pub use crate::number::Rng;
}
