//! Convolutions as layers. They differ only in how they are made, and in the function that they call.

use super::{ConvOptions, conv_transpose2d, conv1d, conv2d_with};
use crate::array::pair;
use crate::nn::common::*;

macro_rules! conv_layer {
    ($(#[$doc:meta])* $Layer:ident, $function:ident, $weight:literal) => {
        $(#[$doc])*
        ///
        /// It starts with stride 1 and no padding. Its weight and bias are uniform within ±1/√n,
        /// where n is the product of the weight's sizes after the first.
        #[derive(Clone, Debug)]
        #[must_use]
        pub struct $Layer<T: Float = f32> {
            #[doc = concat!("Of shape `", $weight, "`.")]
            pub weight: Parameter<T>,
            /// One for each channel of the result.
            pub bias: Option<Parameter<T>>,
            options: ConvOptions,
            /// The channels of the input, and of the result.
            channels: [usize; 2],
        }

        impl $Layer {
            #[track_caller]
            fn with_shape(shape: &[usize], channels: [usize; 2], groups: usize, rng: &mut Rng) -> Self {
                let fan_in = shape[1..].iter().fold(1usize, |n, &size| n.saturating_mul(size));
                let weight = init::default_for(fan_in, shape, rng);
                let bias = Some(init::default_for(fan_in, channels[1], rng));
                Self { weight, bias, options: ConvOptions::new().groups(groups), channels }
            }
        }

        impl<T: Float> $Layer<T> {
            /// Sets how far the window moves between stops.
            #[track_caller]
            pub fn stride(mut self, stride: impl Ints) -> Self {
                self.options.stride = pair(stringify!($Layer), "stride", stride, 1);
                self
            }

            /// Sets the padding on each side.
            #[track_caller]
            pub fn padding(mut self, padding: impl Ints) -> Self {
                self.options.padding = pair(stringify!($Layer), "padding", padding, 0);
                self
            }

            /// Sets how far apart the pixels of the window are.
            #[track_caller]
            pub fn dilation(mut self, dilation: impl Ints) -> Self {
                self.options.dilation = pair(stringify!($Layer), "dilation", dilation, 1);
                self
            }

            /// Removes the bias.
            pub fn without_bias(self) -> Self {
                Self { bias: None, ..self }
            }

            /// A separate copy in another float type.
            pub fn cast<U: Float>(&self) -> $Layer<U> {
                let (weight, bias) = (self.weight.cast(), self.bias.as_ref().map(Parameter::cast));
                $Layer { weight, bias, options: self.options, channels: self.channels }
            }
        }

        impl<T: Float> Module<T> for $Layer<T> {
            fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
                let bias = self.bias.as_ref().map(Parameter::tensor);
                $function(x, &self.weight.tensor(), bias.as_ref(), self.options)
            }

            fn parameters(&self) -> Parameters<T> {
                Parameters::new().parameter("weight", &self.weight).parameter("bias", &self.bias)
            }

            fn describe(&self) -> String {
                let ([inputs, outputs], shape) = (self.channels, self.weight.shape());
                let size = Vec::from_iter(shape.iter().skip(2).map(usize::to_string)).join("×");
                format!("{}({inputs} → {outputs}, {size})", stringify!($Layer))
            }
        }
    };
}

conv_layer!(
    /// [`conv2d`](super::conv2d) as a layer. A size or setting is one number, or `[vertical, horizontal]`.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let layer = Conv2d::new(1, 6, 5, &mut Rng::new(0)).padding(2);
    /// assert_eq!(layer.forward(&Tensor::zeros([8, 1, 28, 28])).shape(), [8, 6, 28, 28]);
    /// ```
    Conv2d, conv2d_with, "[filters, channels / groups, rows, columns]"
);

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
        Self::with_shape(&shape, [channels, filters], groups, rng)
    }
}

conv_layer!(
    /// [`conv1d`] as a layer, for inputs of shape `[batch, channels, length]`.
    Conv1d, conv1d, "[filters, channels / groups, size]"
);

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
        Self::with_shape(&shape, [channels, filters], groups, rng)
    }
}

conv_layer!(
    /// [`conv_transpose2d`] as a layer.
    ///
    /// ```
    /// # use ndgrad::{nn::ConvTranspose2d, prelude::*};
    /// let doubles = ConvTranspose2d::new(8, 1, 4, &mut Rng::new(0)).stride(2).padding(1);
    /// assert_eq!(doubles.forward(&Tensor::zeros([5, 8, 14, 14])).shape(), [5, 1, 28, 28]);
    /// ```
    ConvTranspose2d, conv_transpose2d, "[channels, outputs, rows, columns]"
);

impl ConvTranspose2d {
    /// A layer from images of this many `channels` to images of this many `outputs`.
    #[track_caller]
    pub fn new(channels: usize, outputs: usize, size: impl Ints, rng: &mut Rng) -> Self {
        let [rows, columns] = pair("ConvTranspose2d", "window size", size, 1);
        Self::with_shape(&[channels, outputs, rows, columns], [channels, outputs], 1, rng)
    }
}

impl<T: Float> ConvTranspose2d<T> {
    /// Sets how many more rows and columns the result has at its end.
    #[track_caller]
    pub fn output_padding(mut self, padding: impl Ints) -> Self {
        self.options.output_padding = pair("ConvTranspose2d", "output padding", padding, 0);
        self
    }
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
