//! Convolution, as a matrix product. The lesson is "Convolution", in `examples/course/PART2.md`.
//!
//! *Unfolding* an image (im2col) writes what the window sees at each stop as one column of a matrix
//! of patches. With each filter as one row, `out = weight · patches`, and both gradients are those
//! of a matmul. The patches are many times larger than the image, so we do not keep them, but make
//! them again for the backward pass.
//!
//! Σ grad_out·conv2d(x, weight) is linear in each of the three, and its gradient by any one is an op
//! on the other two. So those three ops are all that [`grad`](crate::grad) needs, to any order.

use crate::array::{Window, room_for};
use crate::fast;
use crate::nn::common::*;

/// A convolution whose shapes have been checked.
#[track_caller]
pub fn convolve<T: Float>(
    x: &Tensor<T>,
    weight: &Tensor<T>,
    bias: Option<&Tensor<T>>,
    window: Window,
) -> Tensor<T> {
    let shape = [x.size(0), weight.size(0), window.out[0], window.out[1]];
    room_for::<T>("conv2d", &shape, &[x.shape(), weight.shape()]);
    let out = conv2d_forward(x.array(), weight.array(), bias.map(Tensor::array), &window);
    let mut back = BackFuncs::new();
    back.add(0, move |grad_out, _, args| conv2d_back0(grad_out, args[1], &window));
    back.add(1, move |grad_out, _, args| conv2d_back1(grad_out, args[0], &window));
    back.add(2, |grad_out, _, _| grad_out.sum_over([0, 2, 3]));
    let args = Vec::from_iter([x, weight].into_iter().chain(bias));
    record("conv2d", args, &kwargs(&window), out, back, by_rule(Conv::Plain(window)))
}

/// The backward function of a convolution, as an op: `x` stands where `grad_out` did. Both are
/// linear, and each is the other's transpose, so its own backward function is the convolution.
#[track_caller]
pub fn convolve_transposed<T: Float>(
    x: &Tensor<T>,
    weight: &Tensor<T>,
    window: Window,
) -> Tensor<T> {
    let out = conv2d_back0(x.array(), weight.array(), &window);
    let back = BackFuncs::binary(
        move |grad_out, _, _, weight| conv2d_forward(grad_out, weight, None, &window),
        move |grad_out, _, x, _| conv2d_back1(x, grad_out, &window),
    );
    let rule = by_rule(Conv::Transposed(window));
    record("conv_transpose2d", [x, weight], &kwargs(&window), out, back, rule)
}

/// The gradient of a convolution's weight, from that of its result and from its input, as an op.
#[track_caller]
fn filter_grad<T: Float>(g: &Tensor<T>, x: &Tensor<T>, window: Window) -> Tensor<T> {
    let out = conv2d_back1(g.array(), x.array(), &window);
    let back = BackFuncs::binary(
        move |weight, _, _, x| conv2d_forward(x, weight, None, &window),
        move |weight, _, g, _| conv2d_back0(g, weight, &window),
    );
    record("filter_grad", [g, x], &kwargs(&window), out, back, by_rule(Conv::FilterGrad(window)))
}

/// The three ops. The gradient of each is one of the other two.
enum Conv {
    Plain(Window),
    Transposed(Window),
    /// It gives an array of the weight's shape, so its gradient `g` can serve as a weight.
    FilterGrad(Window),
}

impl<T: Float> Rule<T> for Conv {
    fn at(&self, position: usize, g: &Tensor<T>, _: &Tensor<T>, args: &[Tensor<T>]) -> Tensor<T> {
        match (self, position) {
            (&Self::Plain(window), 0) => convolve_transposed(g, &args[1], window),
            (&Self::Plain(window), 1) => filter_grad(g, &args[0], window),
            (&Self::Plain(_), _) => g.sum_over([0, 2, 3]),
            (&Self::Transposed(window), 0) => convolve(g, &args[1], None, window),
            (&Self::Transposed(window), _) => filter_grad(&args[0], g, window),
            (&Self::FilterGrad(window), 0) => convolve(&args[1], g, None, window),
            (&Self::FilterGrad(window), _) => convolve_transposed(&args[0], g, window),
        }
    }
}

fn kwargs(window: &Window) -> Vec<(&'static str, &dyn std::fmt::Debug)> {
    let all: [(_, &dyn std::fmt::Debug); 3] =
        [("stride", &window.stride), ("padding", &window.padding), ("dilation", &window.dilation)];
    all[..if window.dilation == [1, 1] { 2 } else { 3 }].to_vec()
}

/// out = weight · patches + bias.
fn conv2d_forward<T: Float>(
    x: &Array<T>,
    weight: &Array<T>,
    bias: Option<&Array<T>>,
    window: &Window,
) -> Array<T> {
    if let Some(out) = fast::conv2d(x, weight, bias, window) {
        return out;
    }
    let mut out = weight.flatten(1, -1).matmul(&window.unfold(x));
    if let Some(bias) = bias {
        out += bias.unsqueeze(-1);
    }
    out.reshape([x.size(0), weight.size(0), window.out[0], window.out[1]])
}

/// The patches' gradient is weightᵀ · grad_out. A pixel is in many patches, so folding adds them up.
fn conv2d_back0<T: Float>(grad_out: &Array<T>, weight: &Array<T>, window: &Window) -> Array<T> {
    if let Some(out) = fast::conv2d_back0(grad_out, weight, window) {
        return out;
    }
    window.fold(&weight.flatten(1, -1).t().matmul(&grad_out.flatten(2, -1)))
}

/// The weight's gradient is grad_out · patchesᵀ, summed over the images.
fn conv2d_back1<T: Float>(grad_out: &Array<T>, x: &Array<T>, window: &Window) -> Array<T> {
    if let Some(out) = fast::conv2d_back1(grad_out, x, window) {
        return out;
    }
    let grad = grad_out.flatten(2, -1).matmul(&window.unfold(x).t()).sum_over(0);
    grad.reshape([grad_out.size(1), x.size(1), window.size[0], window.size[1]])
}
