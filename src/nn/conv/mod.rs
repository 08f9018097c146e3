//! Convolution and pooling: a window that slides over images.

mod functions;
mod layers;
mod op;
mod pooling;
mod pooling_layers;

pub use {functions::*, layers::*, pooling::*, pooling_layers::*};
