//! Pooling as layers. A size, stride or padding is one number, or `[vertical, horizontal]`.

use super::{avg_pool2d, max_pool2d};
use crate::array::pair;
use crate::nn::common::*;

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
