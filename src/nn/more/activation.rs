//! Layers without parameters, for use in a [`Sequential`](super::Sequential).

use crate::nn::common::*;

/// [`Tensor::relu`] as a layer.
#[derive(Clone, Copy, Debug)]
pub struct Relu;

impl<T: Float> Module<T> for Relu {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        x.relu()
    }
    fn parameters(&self) -> Parameters<T> {
        Parameters::new()
    }
}

/// [`Tensor::leaky_relu`] as a layer, with its slope.
#[derive(Clone, Copy, Debug)]
pub struct LeakyRelu(pub f64);

impl<T: Float> Module<T> for LeakyRelu {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        x.leaky_relu(self.0)
    }
    fn parameters(&self) -> Parameters<T> {
        Parameters::new()
    }
}

/// [`Tensor::gelu`] as a layer.
#[derive(Clone, Copy, Debug)]
pub struct Gelu;

impl<T: Float> Module<T> for Gelu {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        x.gelu()
    }
    fn parameters(&self) -> Parameters<T> {
        Parameters::new()
    }
}

/// [`Tensor::tanh`] as a layer.
#[derive(Clone, Copy, Debug)]
pub struct Tanh;

impl<T: Float> Module<T> for Tanh {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        x.tanh()
    }
    fn parameters(&self) -> Parameters<T> {
        Parameters::new()
    }
}

/// [`Tensor::sigmoid`] as a layer.
#[derive(Clone, Copy, Debug)]
pub struct Sigmoid;

impl<T: Float> Module<T> for Sigmoid {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        x.sigmoid()
    }
    fn parameters(&self) -> Parameters<T> {
        Parameters::new()
    }
}

/// Merges all axes but the first, which is the batch.
#[derive(Clone, Copy, Debug)]
pub struct Flatten;

impl<T: Float> Module<T> for Flatten {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        x.flatten(1, -1)
    }
    fn parameters(&self) -> Parameters<T> {
        Parameters::new()
    }
}
