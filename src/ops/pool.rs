//! Pooling: one value for each stop of a window, on each channel by itself.

use super::common::*;
use super::conv::{conv2d, window};
use crate::kernel::{self, Window};

/// The largest value in each window over `x`, `[batch, channels, height, width]`.
///
/// `size`, `stride` and `padding` are each one number, or `[vertical, horizontal]`. Padding never
/// wins, and the gradient goes to the first maximum of each window.
///
/// # Panics
/// If the window does not fit, or the padding is more than half of it.
#[track_caller]
pub fn max_pool2d<T: Float>(
    x: &Tensor<T>,
    size: impl Ints,
    stride: impl Ints,
    padding: impl Ints,
) -> Tensor<T> {
    let window = pooling_window("max_pool2d", x.shape(), size, stride, padding);
    let (out, winners) = maxima(x.array(), window);
    let back = BackFuncs::unary(move |grad_out, _, x| max_pool2d_back(grad_out, x, &winners));
    let Window { size, stride, padding, .. } = &window;
    let kwargs = [("size", size as _), ("stride", stride as _), ("padding", padding as _)];
    wrap_forward_fn("max_pool2d", [x], &kwargs, out, back)
}

/// Each window's maximum, and the pixel of its plane (one channel of one image) that won.
fn maxima<T: Float>(x: &Array<T>, window: Window) -> (Array<T>, Array<usize>) {
    let (x, covered) = (x.contiguous(), window.covered_pixels());
    let shape = [x.size(0), x.size(1), window.out[0], window.out[1]];
    let (pixels, area, stops) = (x.values(), x.size(2) * x.size(3), shape[2] * shape[3]);
    let winners = kernel::fill_rows(
        [x.len() / area, stops],
        area,
        #[inline(always)]
        |plane, winners| {
            window.find_maxima(&covered, &pixels[plane * area..][..area], winners);
        },
    );
    let out = kernel::fill_rows([x.len() / area, stops], area, |plane, out| {
        for (out, winner) in out.iter_mut().zip(&winners[plane * stops..]) {
            *out = pixels[plane * area + winner];
        }
    });
    (Array::from_buffer(out, &shape), Array::from_buffer(winners, &shape))
}

/// Each window's gradient goes to its winner. Where windows overlap, a pixel can win several.
fn max_pool2d_back<T: Float>(
    grad_out: &Array<T>,
    x: &Array<T>,
    winners: &Array<usize>,
) -> Array<T> {
    let (grad_out, area, stops) =
        (grad_out.contiguous(), x.size(2) * x.size(3), winners.size(2) * winners.size(3));
    let (incoming, winners) = (grad_out.values(), winners.values());
    let grad = kernel::fill_rows([x.len() / area, area], area, |plane, grad| {
        grad.fill(T::ZERO);
        for (&winner, &incoming) in
            winners[plane * stops..][..stops].iter().zip(&incoming[plane * stops..])
        {
            grad[winner] = grad[winner] + incoming;
        }
    });
    Array::from_buffer(grad, x.shape())
}

/// The mean of each window; otherwise like [`max_pool2d`]. Padding counts as zeros in the mean.
#[track_caller]
pub fn avg_pool2d<T: Float>(
    x: &Tensor<T>,
    size: impl Ints,
    stride: impl Ints,
    padding: impl Ints,
) -> Tensor<T> {
    let Window { size, stride, padding, out, .. } =
        pooling_window("avg_pool2d", x.shape(), size, stride, padding);
    // A window's sum is a convolution with a filter of ones, once each channel is an image of its own.
    let ones = Tensor::from(Array::from_elem([1, 1, size[0], size[1]], T::ONE));
    let sums = conv2d(&x.flatten(0, 1).unsqueeze(1), &ones, None, stride, padding);
    sums.reshape([x.size(0), x.size(1), out[0], out[1]]) / (size[0] * size[1]) as f64
}

/// A window that covers some of the image at every stop.
#[track_caller]
fn pooling_window(
    op: &str,
    shape: &[usize],
    size: impl Ints,
    stride: impl Ints,
    padding: impl Ints,
) -> Window {
    let window = window(op, shape, size, stride, padding);
    let Window { image, size, padding, .. } = window;
    assert!(!image.contains(&0), "{op}: the images of shape {shape:?} have no pixels");
    assert!(
        padding[0] <= size[0] / 2 && padding[1] <= size[1] / 2,
        "{op}: padding {padding:?} is more than half of the window {size:?}"
    );
    window
}
