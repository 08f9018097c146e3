//! Pooling as layers. A size, stride or padding is one number, or `[vertical, horizontal]`.

use super::{ConvOptions, avg_pool2d, max_pool2d};
use crate::array::pair;
use crate::nn::common::*;

/// [`max_pool2d`] as a layer.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct MaxPool2d {
    size: [usize; 2],
    options: ConvOptions,
}

impl MaxPool2d {
    /// Windows of this size, side by side, with no padding.
    #[track_caller]
    pub fn new(size: impl Ints) -> Self {
        let size = pair("MaxPool2d", "window size", size, 1);
        Self { size, options: ConvOptions::of("MaxPool2d").stride(size) }
    }

    /// Sets how far the window moves between stops.
    #[track_caller]
    pub fn stride(self, stride: impl Ints) -> Self {
        Self { options: self.options.stride(stride), ..self }
    }

    /// Sets the padding on each side, which may be at most half the window.
    #[track_caller]
    pub fn padding(self, padding: impl Ints) -> Self {
        Self { options: self.options.padding(padding), ..self }
    }
}

impl<T: Float> Module<T> for MaxPool2d {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        max_pool2d(x, self.size, self.options.stride, self.options.padding)
    }

    fn parameters(&self) -> Parameters<T> {
        Parameters::new()
    }

    fn describe(&self) -> String {
        format!("MaxPool2d({}×{})", self.size[0], self.size[1])
    }
}

/// [`avg_pool2d`] as a layer.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct AvgPool2d {
    size: [usize; 2],
    options: ConvOptions,
}

impl AvgPool2d {
    /// Windows of this size, side by side, with no padding.
    #[track_caller]
    pub fn new(size: impl Ints) -> Self {
        let size = pair("AvgPool2d", "window size", size, 1);
        Self { size, options: ConvOptions::of("AvgPool2d").stride(size) }
    }

    /// Sets how far the window moves between stops.
    #[track_caller]
    pub fn stride(self, stride: impl Ints) -> Self {
        Self { options: self.options.stride(stride), ..self }
    }

    /// Sets the padding on each side, which may be at most half the window.
    #[track_caller]
    pub fn padding(self, padding: impl Ints) -> Self {
        Self { options: self.options.padding(padding), ..self }
    }
}

impl<T: Float> Module<T> for AvgPool2d {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        avg_pool2d(x, self.size, self.options.stride, self.options.padding)
    }

    fn parameters(&self) -> Parameters<T> {
        Parameters::new()
    }

    fn describe(&self) -> String {
        format!("AvgPool2d({}×{})", self.size[0], self.size[1])
    }
}
