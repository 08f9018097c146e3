//! Figures of convolution: an image unfolded, and the shapes in a small network.

use ndgrad::nn::{conv2d, linear, max_pool2d};
use ndgrad::prelude::*;

use super::canvas::{Canvas, Ink::*, Look};

/// A convolution as a product with the patches, and what folding adds up.
pub fn unfold() -> Canvas {
    let image = Array::arange(1.0, 10.0, 1.0).reshape([3, 3]);
    let x = Tensor::from(image.reshape([1, 1, 3, 3])).requires_grad();
    // Four filters, each of which picks one place of the window, give the rows of the patches.
    let pickers = Tensor::from(Array::eye(4).reshape([4, 1, 2, 2]));
    let patches = conv2d(&x, &pickers, None, 1, 0).reshape([4, 4]);
    patches.sum().backward();
    let (patches, filter) = (patches.array(), Array::new([[1.0, 2.0, 0.0, -1.0]]));

    let mut canvas = Canvas::new(396.0);
    canvas.heading(22.0, "Unfold: each stop of the window becomes a column");
    canvas.text((78.0, 56.0), Plain, "image");
    canvas.grid((30.0, 70.0), Value, &image, |i, j| Look::strong_if(i < 2 && j < 2));
    canvas.arrow(&[(140.0, 109.0), (226.0, 109.0)], Faint);
    canvas.text((304.0, 45.0), Plain, "patches");
    canvas.grid((240.0, 57.0), Value, patches, |_, j| Look::strong_if(j == 0));
    canvas.text((78.0, 188.0), Plain, "filter, as a row");
    canvas.grid((14.0, 200.0), Value, &filter, |_, _| Look::Normal);
    canvas.text((191.0, 213.0), Plain, "@ patches =");
    canvas.arrow(&[(256.0, 166.0), (256.0, 195.0)], Faint);
    canvas.grid((240.0, 200.0), Value, &filter.matmul(patches), |_, j| Look::strong_if(j == 0));
    canvas.heading(256.0, "Fold: each pixel gets the sum over its copies");
    let uses = x.grad().unwrap().reshape([3, 3]);
    canvas.grid((30.0, 289.0), Grad, &uses, |i, j| Look::strong_if((i, j) == (1, 1)));
    canvas.arrow(&[(226.0, 328.0), (140.0, 328.0)], Faint);
    let is_middle = |i, j| Look::strong_if(patches.get([i, j]) == image.get([1, 1]));
    canvas.grid((240.0, 276.0), Grad, &Array::ones([4, 4]), is_middle);
    canvas
}

/// The channels of one image after each layer, to scale.
pub fn cnn() -> Canvas {
    let convolve = |x: &Tensor, filters: usize| {
        conv2d(x, &Tensor::zeros([filters, x.size(1), 5, 5]), None, 1, 0).relu()
    };
    let image: Tensor = Tensor::zeros([1, 1, 28, 28]);
    let first = convolve(&image, 8);
    let first_pooled = max_pool2d(&first, 2, 2, 0);
    let second = convolve(&first_pooled, 16);
    let second_pooled = max_pool2d(&second, 2, 2, 0);
    let logits = linear(&second_pooled.reshape([1, -1]), &Tensor::zeros([10, 256]), None);
    let layers = [
        ("The image", image),
        ("Convolution and relu", first),
        ("Max pooling", first_pooled),
        ("Convolution and relu", second),
        ("Max pooling", second_pooled),
        ("Reshape and linear", logits),
    ];
    let (mut canvas, mut top) = (Canvas::new(384.0), 22.0);
    for (name, x) in layers {
        canvas.heading(top, name);
        canvas.label((170.0, top), Value, &format!("{:?}", x.shape()));
        let side = 1.75 * x.shape().get(2).map_or(1.0, |&pixels| pixels as f32);
        for channel in 0..x.size(1) {
            let left = 14.0 + (side + 5.0) * channel as f32;
            canvas.rect((left, top + 14.0), (side, side), Value, Look::Strong);
        }
        top += side + 38.0;
    }
    canvas
}
