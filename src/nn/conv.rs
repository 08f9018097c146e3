//! Layers for images of shape `[batch, channels, height, width]`.
//!
//! A window's size, stride and padding are each one number, or `[vertical, horizontal]`.

use super::common::*;
use super::{avg_pool2d, conv2d, init, max_pool2d};
use crate::array::pair;

/// [`conv2d`] as a layer.
///
/// ```
/// # use ndgrad::prelude::*;
/// let layer = Conv2d::new(1, 6, 5, &mut Rng::new(0)).padding(2);
/// assert_eq!(layer.forward(&Tensor::zeros([8, 1, 28, 28])).shape(), [8, 6, 28, 28]);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Conv2d<T: Float = f32> {
    /// Of shape `[filters, channels, height, width]`.
    pub weight: Parameter<T>,
    /// Of shape `[filters]`.
    pub bias: Option<Parameter<T>>,
    stride: [usize; 2],
    padding: [usize; 2],
}

impl Conv2d {
    /// A layer with stride 1 and no padding, whose weight and bias are uniform within
    /// ±1/√(channels·height·width).
    #[track_caller]
    pub fn new(channels: usize, filters: usize, size: impl Ints, rng: &mut Rng) -> Self {
        let [height, width] = pair("Conv2d", "window size", size, 1);
        let fan_in = channels.saturating_mul(height * width);
        let weight = init::default_for(fan_in, [filters, channels, height, width], rng);
        Self {
            weight,
            bias: Some(init::default_for(fan_in, filters, rng)),
            stride: [1, 1],
            padding: [0, 0],
        }
    }
}

impl<T: Float> Conv2d<T> {
    /// Sets how far the window moves between stops.
    #[track_caller]
    pub fn stride(self, stride: impl Ints) -> Self {
        Self { stride: pair("Conv2d", "stride", stride, 1), ..self }
    }

    /// Sets how many zeros surround the image on each side.
    #[track_caller]
    pub fn padding(self, padding: impl Ints) -> Self {
        Self { padding: pair("Conv2d", "padding", padding, 0), ..self }
    }

    /// Removes the bias.
    pub fn without_bias(self) -> Self {
        Self { bias: None, ..self }
    }

    /// A separate copy in another float type.
    pub fn cast<U: Float>(&self) -> Conv2d<U> {
        let (weight, bias) = (self.weight.cast(), self.bias.as_ref().map(Parameter::cast));
        Conv2d { weight, bias, stride: self.stride, padding: self.padding }
    }
}

impl<T: Float> Module<T> for Conv2d<T> {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        let bias = self.bias.as_ref().map(Parameter::tensor);
        conv2d(x, &self.weight.tensor(), bias.as_ref(), self.stride, self.padding)
    }

    fn parameters(&self) -> Parameters<T> {
        Parameters::new().parameter("weight", &self.weight).parameter("bias", &self.bias)
    }

    fn describe(&self) -> String {
        let weight = self.weight.array();
        format!(
            "Conv2d({} → {}, {}×{})",
            weight.size(1),
            weight.size(0),
            weight.size(2),
            weight.size(3)
        )
    }
}

macro_rules! pooling_layer {
    ($Layer:ident, $function:ident) => {
        #[doc = concat!("[`", stringify!($function), "`] as a layer.")]
        #[derive(Clone, Copy, Debug)]
        #[must_use]
        pub struct $Layer {
            size: [usize; 2],
            stride: [usize; 2],
            padding: [usize; 2],
        }

        impl $Layer {
            /// Windows of this size, side by side, with no padding.
            #[track_caller]
            pub fn new(size: impl Ints) -> Self {
                let size = pair(stringify!($Layer), "window size", size, 1);
                Self { size, stride: size, padding: [0, 0] }
            }

            /// Sets how far the window moves between stops.
            #[track_caller]
            pub fn stride(self, stride: impl Ints) -> Self {
                Self { stride: pair(stringify!($Layer), "stride", stride, 1), ..self }
            }

            /// Sets the padding on each side, which may be at most half the window.
            #[track_caller]
            pub fn padding(self, padding: impl Ints) -> Self {
                Self { padding: pair(stringify!($Layer), "padding", padding, 0), ..self }
            }
        }

        impl<T: Float> Module<T> for $Layer {
            fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
                $function(x, self.size, self.stride, self.padding)
            }
            fn parameters(&self) -> Parameters<T> {
                Parameters::new()
            }
            fn describe(&self) -> String {
                format!("{}({}×{})", stringify!($Layer), self.size[0], self.size[1])
            }
        }
    };
}
pooling_layer!(MaxPool2d, max_pool2d);
pooling_layer!(AvgPool2d, avg_pool2d);
