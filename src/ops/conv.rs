//! Convolution, as a matrix product.
//!
//! *Unfolding* an image (im2col) writes what the window sees at each stop as one column of a matrix
//! of patches. With each filter as one row, `out = weight · patches`, and both gradients are those
//! of a matmul. The patches are many times larger than the image, so we do not keep them, but make
//! them again for the backward pass.

use super::common::*;
use super::linear::checked_bias;
use crate::array::{Window, checked_len};
use crate::fast;

/// Slides the filters in `weight`, `[filters, channels, rows, columns]`, over the images in `x`,
/// `[batch, channels, height, width]`. As in PyTorch, the filters are not flipped.
///
/// `stride` and `padding` are each one number, or `[vertical, horizontal]`.
///
/// ```
/// # use ndgrad::{nn::conv2d, prelude::*};
/// let (x, weight) = (Tensor::new([[[[1.0, 2.0, 3.0]]]]), Tensor::new([[[[1.0, 10.0]]]]));
/// assert_eq!(conv2d(&x, &weight, None, 1, 0).to_vec(), [21.0, 32.0]);
/// ```
#[track_caller]
pub fn conv2d<T: Float>(
    x: &Tensor<T>,
    weight: &Tensor<T>,
    bias: Option<&Tensor<T>>,
    stride: impl Ints,
    padding: impl Ints,
) -> Tensor<T> {
    assert!(
        x.ndim() == 4
            && weight.ndim() == 4
            && x.size(1) == weight.size(1)
            && !weight.array().is_empty(),
        "conv2d: input shape {:?} does not fit weight shape {:?}: they must be \
         [batch, channels, height, width] and a non-empty [filters, channels, height, width]",
        x.shape(),
        weight.shape()
    );
    convolve(
        x,
        weight,
        bias,
        Window::new("conv2d", x.shape(), &weight.shape()[2..], stride, padding),
    )
}

#[track_caller]
fn convolve<T: Float>(
    x: &Tensor<T>,
    weight: &Tensor<T>,
    bias: Option<&Tensor<T>>,
    window: Window,
) -> Tensor<T> {
    checked_len::<T>("conv2d", &[x.size(0), weight.size(0), window.out[0], window.out[1]]);
    let out =
        conv2d_forward(x.array(), weight.array(), checked_bias("conv2d", bias, weight), &window);
    let mut back = BackFuncs::new();
    back.add(0, move |grad_out, _, args| conv2d_back0(grad_out, args[1], &window));
    back.add(1, move |grad_out, _, args| conv2d_back1(grad_out, args[0], &window));
    back.add(2, |grad_out, _, _| grad_out.sum_over([0, 2, 3]));
    let args = Vec::from_iter([x, weight].into_iter().chain(bias));
    let kwargs: Kwargs = &[("stride", &window.stride), ("padding", &window.padding)];
    wrap_forward_fn("conv2d", args, kwargs, out, back)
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
    if let Some(grad) = fast::conv2d_back0(grad_out, weight, window) {
        return grad;
    }
    window.fold(&weight.flatten(1, -1).t().matmul(&grad_out.flatten(2, -1)))
}

/// The weight's gradient is grad_out · patchesᵀ, summed over the images.
fn conv2d_back1<T: Float>(grad_out: &Array<T>, x: &Array<T>, window: &Window) -> Array<T> {
    if let Some(grad) = fast::conv2d_back1(grad_out, x, window) {
        return grad;
    }
    let grad = grad_out.flatten(2, -1).matmul(&window.unfold(x).t()).sum_over(0);
    grad.reshape([grad_out.size(1), x.size(1), window.size[0], window.size[1]])
}
