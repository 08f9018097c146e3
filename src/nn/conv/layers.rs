//! Convolutions as layers. They differ only in how they are made, and in the function that they call.

use super::{ConvOptions, conv_transpose2d, conv1d, conv2d_with};
use crate::array::pair;
use crate::nn::common::*;

/// [`conv2d`](super::conv2d) as a layer. A size or setting is one number, or `[vertical, horizontal]`.
///
/// ```
/// # use ndgrad::prelude::*;
/// let layer = Conv2d::new(1, 6, 5, &mut Rng::new(0)).padding(2);
/// assert_eq!(layer.forward(&Tensor::zeros([8, 1, 28, 28])).shape(), [8, 6, 28, 28]);
/// ```
///
/// It starts with stride 1 and no padding. Its weight and bias are uniform within ±1/√n, where n is
/// the product of the weight's sizes after the first.
#[derive(Clone, Debug)]
#[must_use]
pub struct Conv2d<T: Float = f32> {
    /// Of shape `[filters, channels / groups, rows, columns]`.
    pub weight: Parameter<T>,
    /// One for each channel of the result.
    pub bias: Option<Parameter<T>>,
    options: ConvOptions,
}

impl Conv2d {
    /// A layer in which each filter sees every channel.
    #[track_caller]
    pub fn new(channels: usize, filters: usize, size: impl Ints, rng: &mut Rng) -> Self {
        Self::grouped(channels, filters, size, 1, rng)
    }

    /// A layer of several [`groups`](ConvOptions::groups). With one for each channel, it is *depthwise*.
    #[track_caller]
    pub fn grouped(
        channels: usize,
        filters: usize,
        size: impl Ints,
        groups: usize,
        rng: &mut Rng,
    ) -> Self {
        let [rows, columns] = pair("Conv2d", "window size", size, 1);
        let shape = [filters, per_group("Conv2d", channels, filters, groups), rows, columns];
        let (weight, bias) = weight_and_bias(&shape, filters, rng);
        Self { weight, bias: Some(bias), options: ConvOptions::of("Conv2d").groups(groups) }
    }
}

impl<T: Float> Conv2d<T> {
    /// Sets how far the window moves between stops.
    #[track_caller]
    pub fn stride(self, stride: impl Ints) -> Self {
        Self { options: self.options.stride(stride), ..self }
    }

    /// Sets the padding on each side.
    #[track_caller]
    pub fn padding(self, padding: impl Ints) -> Self {
        Self { options: self.options.padding(padding), ..self }
    }

    /// Sets how far apart the pixels of the window are.
    #[track_caller]
    pub fn dilation(self, dilation: impl Ints) -> Self {
        Self { options: self.options.dilation(dilation), ..self }
    }

    /// Removes the bias.
    pub fn without_bias(self) -> Self {
        Self { bias: None, ..self }
    }

    /// A separate copy in another float type.
    pub fn cast<U: Float>(&self) -> Conv2d<U> {
        let bias = self.bias.as_ref().map(Parameter::cast);
        Conv2d { weight: self.weight.cast(), bias, options: self.options }
    }
}

impl<T: Float> Module<T> for Conv2d<T> {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        let bias = self.bias.as_ref().map(Parameter::tensor);
        conv2d_with(x, &self.weight.tensor(), bias.as_ref(), self.options)
    }

    fn parameters(&self) -> Parameters<T> {
        Parameters::new().parameter("weight", &self.weight).parameter("bias", &self.bias)
    }

    fn describe(&self) -> String {
        describe(self.options, &self.weight.shape(), 1)
    }
}

/// [`conv1d`] as a layer, for inputs of shape `[batch, channels, length]`.
///
/// It starts with stride 1 and no padding. Its weight and bias are uniform within ±1/√n, where n is
/// the product of the weight's sizes after the first.
#[derive(Clone, Debug)]
#[must_use]
pub struct Conv1d<T: Float = f32> {
    /// Of shape `[filters, channels / groups, size]`.
    pub weight: Parameter<T>,
    /// One for each channel of the result.
    pub bias: Option<Parameter<T>>,
    options: ConvOptions,
}

impl Conv1d {
    /// A layer in which each filter sees every channel.
    #[track_caller]
    pub fn new(channels: usize, filters: usize, size: usize, rng: &mut Rng) -> Self {
        Self::grouped(channels, filters, size, 1, rng)
    }

    /// A layer of several [`groups`](ConvOptions::groups).
    #[track_caller]
    pub fn grouped(
        channels: usize,
        filters: usize,
        size: usize,
        groups: usize,
        rng: &mut Rng,
    ) -> Self {
        let [size, _] = pair("Conv1d", "window size", size, 1);
        let shape = [filters, per_group("Conv1d", channels, filters, groups), size];
        let (weight, bias) = weight_and_bias(&shape, filters, rng);
        Self { weight, bias: Some(bias), options: ConvOptions::of("Conv1d").groups(groups) }
    }
}

impl<T: Float> Conv1d<T> {
    /// Sets how far the window moves between stops.
    #[track_caller]
    pub fn stride(self, stride: impl Ints) -> Self {
        Self { options: self.options.stride(stride), ..self }
    }

    /// Sets the padding on each side.
    #[track_caller]
    pub fn padding(self, padding: impl Ints) -> Self {
        Self { options: self.options.padding(padding), ..self }
    }

    /// Sets how far apart the pixels of the window are.
    #[track_caller]
    pub fn dilation(self, dilation: impl Ints) -> Self {
        Self { options: self.options.dilation(dilation), ..self }
    }

    /// Removes the bias.
    pub fn without_bias(self) -> Self {
        Self { bias: None, ..self }
    }

    /// A separate copy in another float type.
    pub fn cast<U: Float>(&self) -> Conv1d<U> {
        let bias = self.bias.as_ref().map(Parameter::cast);
        Conv1d { weight: self.weight.cast(), bias, options: self.options }
    }
}

impl<T: Float> Module<T> for Conv1d<T> {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        let bias = self.bias.as_ref().map(Parameter::tensor);
        conv1d(x, &self.weight.tensor(), bias.as_ref(), self.options)
    }

    fn parameters(&self) -> Parameters<T> {
        Parameters::new().parameter("weight", &self.weight).parameter("bias", &self.bias)
    }

    fn describe(&self) -> String {
        describe(self.options, &self.weight.shape(), 1)
    }
}

/// [`conv_transpose2d`] as a layer.
///
/// ```
/// # use ndgrad::{nn::ConvTranspose2d, prelude::*};
/// let doubles = ConvTranspose2d::new(8, 1, 4, &mut Rng::new(0)).stride(2).padding(1);
/// assert_eq!(doubles.forward(&Tensor::zeros([5, 8, 14, 14])).shape(), [5, 1, 28, 28]);
/// ```
///
/// It starts with stride 1 and no padding. Its weight and bias are uniform within ±1/√n, where n is
/// the product of the weight's sizes after the first.
#[derive(Clone, Debug)]
#[must_use]
pub struct ConvTranspose2d<T: Float = f32> {
    /// Of shape `[channels, outputs, rows, columns]`.
    pub weight: Parameter<T>,
    /// One for each channel of the result.
    pub bias: Option<Parameter<T>>,
    options: ConvOptions,
}

impl ConvTranspose2d {
    /// A layer from images of this many `channels` to images of this many `outputs`.
    #[track_caller]
    pub fn new(channels: usize, outputs: usize, size: impl Ints, rng: &mut Rng) -> Self {
        let [rows, columns] = pair("ConvTranspose2d", "window size", size, 1);
        let (weight, bias) = weight_and_bias(&[channels, outputs, rows, columns], outputs, rng);
        Self { weight, bias: Some(bias), options: ConvOptions::of("ConvTranspose2d") }
    }
}

impl<T: Float> ConvTranspose2d<T> {
    /// Sets how far the window moves between stops.
    #[track_caller]
    pub fn stride(self, stride: impl Ints) -> Self {
        Self { options: self.options.stride(stride), ..self }
    }

    /// Sets the padding on each side.
    #[track_caller]
    pub fn padding(self, padding: impl Ints) -> Self {
        Self { options: self.options.padding(padding), ..self }
    }

    /// Sets how far apart the pixels of the window are.
    #[track_caller]
    pub fn dilation(self, dilation: impl Ints) -> Self {
        Self { options: self.options.dilation(dilation), ..self }
    }

    /// Sets how many more rows and columns the result has at its end.
    #[track_caller]
    pub fn output_padding(self, padding: impl Ints) -> Self {
        Self { options: self.options.output_padding(padding), ..self }
    }

    /// Removes the bias.
    pub fn without_bias(self) -> Self {
        Self { bias: None, ..self }
    }

    /// A separate copy in another float type.
    pub fn cast<U: Float>(&self) -> ConvTranspose2d<U> {
        let bias = self.bias.as_ref().map(Parameter::cast);
        ConvTranspose2d { weight: self.weight.cast(), bias, options: self.options }
    }
}

impl<T: Float> Module<T> for ConvTranspose2d<T> {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        let bias = self.bias.as_ref().map(Parameter::tensor);
        conv_transpose2d(x, &self.weight.tensor(), bias.as_ref(), self.options)
    }

    fn parameters(&self) -> Parameters<T> {
        Parameters::new().parameter("weight", &self.weight).parameter("bias", &self.bias)
    }

    fn describe(&self) -> String {
        describe(self.options, &self.weight.shape(), 0)
    }
}

/// A weight of this shape, and a bias for this many output channels.
#[track_caller]
fn weight_and_bias(shape: &[usize], outputs: usize, rng: &mut Rng) -> (Parameter, Parameter) {
    let fan_in = shape[1..].iter().fold(1usize, |n, &size| n.saturating_mul(size));
    (random_parameter(fan_in, shape, rng), random_parameter(fan_in, outputs, rng))
}

/// Such as `Conv2d(1 → 6, 5×5)`. The weight has the input's channels on `axis`, 0 or 1, and the
/// output's on the other.
fn describe(options: ConvOptions, shape: &[usize], axis: usize) -> String {
    let (inputs, outputs) = (shape[axis] * options.groups, shape[1 - axis]);
    let size = Vec::from_iter(shape[2..].iter().map(usize::to_string)).join("×");
    format!("{}({inputs} → {outputs}, {size})", options.owner)
}

/// How many channels each group has.
#[track_caller]
fn per_group(layer: &str, channels: usize, filters: usize, groups: usize) -> usize {
    assert!(
        groups > 0 && channels.is_multiple_of(groups) && filters.is_multiple_of(groups),
        "{layer}: {channels} channels and {filters} filters do not make {groups} equal groups"
    );
    channels / groups
}
