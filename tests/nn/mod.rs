//! Layers, and the models that are made of them.

mod convolution;
mod modules;
mod norms;
mod pytorch;
mod randomness;
mod training;
