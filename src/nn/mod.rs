//! Neural networks: [`Parameter`], [`Module`], layers, and the functions behind them.
//!
//! # The course
//!
//! | Step | Item | Job |
//! |---|---|---|
//! | 10 | [`Parameter`] | A leaf that training changes |
//! | 10 | [`Module`], [`Parameters`] | A function with parameters, and the list of them |
//! | 10 | [`linear()`], [`Linear`], [`Mlp`] | The linear layer, and a stack of them |
//! | 11 | [`cross_entropy`] | A classifier's loss |
//!
//! # The rest
//!
//! The first function of each subject from convolution on has a short lesson, or names its chapter
//! in the course's second part, `examples/course/PART2.md`.
//!
//! | Subject | Functions | Layers and settings |
//! |---|---|---|
//! | Building a model | [`init`] | [`Sequential`], [`Flatten`], [`Embedding`], [`Dropout`], [`Mode`] |
//! | Activations | Methods of [`Tensor`](crate::Tensor) | [`Relu`], [`LeakyRelu`], [`Gelu`], [`Tanh`], [`Sigmoid`] |
//! | Losses | [`cross_entropy_with`], [`mse_loss`], [`huber_loss`], [`bce_with_logits`] | [`CrossEntropyOptions`] |
//! | Pooling and upsampling | [`max_pool2d`], [`avg_pool2d`], [`upsample`] | [`MaxPool2d`], [`AvgPool2d`] |
//! | Convolution | [`conv2d`], [`conv2d_with`], [`conv1d`], [`conv_transpose2d`] | [`Conv2d`], [`Conv1d`], [`ConvTranspose2d`], [`ConvOptions`] |
//! | Norms | [`layer_norm`], [`batch_norm`], [`group_norm`], [`rms_norm`] | [`LayerNorm`], [`BatchNorm`], [`GroupNorm`], [`RmsNorm`] |
//! | Attention | [`attention()`], [`attention_with`] | [`MultiheadAttention`], [`AttentionMask`] |
//! | Recurrent networks | [`lstm_cell`], [`gru_cell`] | [`Lstm`], [`Gru`] |
//!
//! Layers are built in f32, from a seeded [`Rng`](crate::Rng), with PyTorch's default
//! initialisation, names and layouts. Cloning a layer *shares* its parameters. `cast` gives a
//! separate copy, in any float type; layers that you cast one by one no longer share a weight.

// The course.
mod linear;
mod module;
mod parameter;

// A room for each later subject, and `more` for the rest.
mod attention;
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

use more::common;
