//! Pooling: one value for each stop of a window, on each channel by itself. And its opposite.

use super::op::convolve_transposed;
use crate::array::{Window, pair};
use crate::fast;
use crate::nn::common::*;

/// The largest value in each window over `x`, `[batch, channels, height, width]`.
///
/// `size`, `stride` and `padding` are each one number, or `[vertical, horizontal]`. Padding never
/// wins, and the gradient goes to the first maximum of each window, or to its last NaN.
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
    let (out, winners) = maxima(x.array(), &window);
    let saved = winners.clone();
    let back = BackFuncs::unary(move |grad_out, _, x| max_pool2d_back(grad_out, x, &saved));
    record("max_pool2d", [x], &kwargs(&window), out, back, by_rerun(Winners(winners)))
}

/// Each window's maximum, and the pixel of its plane that won. A NaN beats every number.
fn maxima<T: Float>(x: &Array<T>, window: &Window) -> (Array<T>, Array<usize>) {
    if let Some(out) = fast::max_pool2d(x, window) {
        return out;
    }
    let (mut out, mut winners) = (Vec::new(), Vec::new());
    for plane in x.to_vec().chunks(window.area()) {
        let better = |best: usize, next: usize| {
            if plane[next] > plane[best] || plane[next].is_nan() { next } else { best }
        };
        for stop in 0..window.stops() {
            let pixels = (0..window.places()).filter_map(|place| window.pixel(place, stop));
            let winner = pixels.reduce(better).expect("a window covers some of the image");
            out.push(plane[winner]);
            winners.push(winner);
        }
    }
    let shape = [x.size(0), x.size(1), window.out[0], window.out[1]];
    (Array::from_vec(out, shape), Array::from_vec(winners, shape))
}

/// Each window's gradient goes to its winner. Where windows overlap, a pixel can win several.
fn max_pool2d_back<T: Float>(
    grad_out: &Array<T>,
    x: &Array<T>,
    winners: &Array<usize>,
) -> Array<T> {
    if let Some(out) = fast::max_pool2d_back(grad_out, x, winners) {
        return out;
    }
    let (area, stops) = (x.size(2) * x.size(3), winners.size(2) * winners.size(3));
    let mut grad = vec![T::ZERO; x.len()];
    for (i, (winner, incoming)) in winners.iter().zip(grad_out.iter()).enumerate() {
        let plane = i / stops;
        grad[plane * area + winner] = grad[plane * area + winner] + incoming;
    }
    Array::from_vec(grad, x.shape())
}

/// Once the winners are known, max pooling only takes them.
struct Winners(Array<usize>);

impl<T: Float> Definition<T> for Winners {
    fn compose(&self, args: &[Tensor<T>]) -> Tensor<T> {
        let (x, winners) = (&args[0], &self.0);
        x.flatten(2, 3).gather(2, &winners.flatten(2, 3)).reshape(winners.shape())
    }
}

/// The mean of each window; otherwise like [`max_pool2d`]. Padding counts as zeros in the mean.
#[track_caller]
pub fn avg_pool2d<T: Float>(
    x: &Tensor<T>,
    size: impl Ints,
    stride: impl Ints,
    padding: impl Ints,
) -> Tensor<T> {
    let window = pooling_window("avg_pool2d", x.shape(), size, stride, padding);
    let out = means(x.array(), &window);
    let back = BackFuncs::unary(move |grad_out, _, _| avg_pool2d_back(grad_out, &window));
    record("avg_pool2d", [x], &kwargs(&window), out, back, by_rule(AvgPoolRule(window)))
}

fn means<T: Float>(x: &Array<T>, window: &Window) -> Array<T> {
    if let Some(out) = fast::avg_pool2d(x, window) {
        return out;
    }
    let shape = [x.size(0), x.size(1), window.places(), window.out[0], window.out[1]];
    window.unfold(x).reshape(shape).mean_over(2)
}

/// Each place of a window gets an equal share of its gradient.
fn avg_pool2d_back<T: Float>(grad_out: &Array<T>, window: &Window) -> Array<T> {
    if let Some(out) = fast::avg_pool2d_back(grad_out, window) {
        return out;
    }
    let shares = grad_out.flatten(2, 3).unsqueeze(2) / window.places() as f64;
    let shape = [grad_out.size(0), grad_out.size(1), window.places(), window.stops()];
    window.fold(&shares.expand(shape).flatten(1, 2))
}

/// The same in tensor ops. A window's mean is a convolution, once each channel is an image of its own.
struct AvgPoolRule(Window);

impl<T: Float> Rule<T> for AvgPoolRule {
    fn at(&self, _: usize, g: &Tensor<T>, _: &Tensor<T>, args: &[Tensor<T>]) -> Tensor<T> {
        let (x, window) = (&args[0], self.0);
        let ones = Array::from_elem([1, 1, window.size[0], window.size[1]], T::ONE);
        let filter = Tensor::from(ones / window.places() as f64);
        convolve_transposed(&g.flatten(0, 1).unsqueeze(1), &filter, window).reshape(x.shape())
    }
}

fn kwargs(window: &Window) -> [(&'static str, &dyn std::fmt::Debug); 3] {
    [("size", &window.size), ("stride", &window.stride), ("padding", &window.padding)]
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
    let (size, stride) = (pair(op, "window size", size, 1), pair(op, "stride", stride, 1));
    let padding = pair(op, "padding", padding, 0);
    let window = Window::new(op, shape, [size, stride, padding, [1, 1]]);
    assert!(!window.image.contains(&0), "{op}: the images of shape {shape:?} have no pixels");
    assert!(
        padding[0] <= size[0] / 2 && padding[1] <= size[1] / 2,
        "{op}: padding {padding:?} is more than half of the window {size:?}"
    );
    window
}

/// Repeats each pixel of `x`, `[batch, channels, height, width]`, as a block of `scale`: one number,
/// or `[vertical, horizontal]`. This is PyTorch's `interpolate` in mode `"nearest"`.
///
/// ```
/// # use ndgrad::{nn::upsample, prelude::*};
/// assert_eq!(upsample(&Tensor::new([[[[1.0, 2.0]]]]), [1, 2]).to_vec(), [1.0, 1.0, 2.0, 2.0]);
/// ```
#[doc(alias = "interpolate")]
#[track_caller]
pub fn upsample<T: Float>(x: &Tensor<T>, scale: impl Ints) -> Tensor<T> {
    let &[batch, channels, height, width] = x.shape() else {
        panic!("upsample: shape {:?} must be [batch, channels, height, width]", x.shape())
    };
    let [down, across] = pair("upsample", "scale", scale, 1);
    let blocks = x.unsqueeze(4).unsqueeze(3).expand([batch, channels, height, down, width, across]);
    blocks.reshape([batch, channels, height * down, width * across])
}
