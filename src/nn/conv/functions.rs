//! The kinds of convolution, each brought down to the plain one or its transpose.

use super::op::{convolve, convolve_transposed};
use crate::array::{Window, pair};
use crate::nn::common::*;
use crate::ops::more::check_bias;

/// Slides the filters in `weight`, `[filters, channels, rows, columns]`, over the images in `x`,
/// `[batch, channels, height, width]`. `stride` and `padding` are each one number, or
/// `[vertical, horizontal]`; for more options, see [`conv2d_with`].
///
/// ```
/// # use ndgrad::{nn::conv2d, prelude::*};
/// let (x, weight) = (Tensor::new([[[[1.0, 2.0, 3.0]]]]), Tensor::new([[[[1.0, 10.0]]]]));
/// assert_eq!(conv2d(&x, &weight, None, 1, 0).to_vec(), [21.0, 32.0]);
/// ```
///
/// As in PyTorch, the filters are not flipped:
///
/// ```text
/// out[f, i, j] = bias[f] + Σ over c, r, s of  weight[f, c, r, s] · x[c, i·stride + r, j·stride + s]
/// ```
///
/// The lesson is "Convolution", in the repository's `examples/course/PART2.md`.
#[track_caller]
pub fn conv2d<T: Float>(
    x: &Tensor<T>,
    weight: &Tensor<T>,
    bias: Option<&Tensor<T>>,
    stride: impl Ints,
    padding: impl Ints,
) -> Tensor<T> {
    conv2d_with(x, weight, bias, ConvOptions::of("conv2d").stride(stride).padding(padding))
}

/// The settings of a convolution. Each but `groups` is one number, or `[vertical, horizontal]`.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct ConvOptions {
    /// Whom an error message names: `ConvOptions`, or the layer that holds them.
    pub(super) owner: &'static str,
    pub(super) stride: [usize; 2],
    pub(super) padding: [usize; 2],
    dilation: [usize; 2],
    output_padding: [usize; 2],
    pub(super) groups: usize,
}

impl ConvOptions {
    /// Stride 1, no padding, no gaps and one group.
    pub fn new() -> Self {
        Self::of("ConvOptions")
    }

    pub(super) fn of(owner: &'static str) -> Self {
        let (one, none) = ([1, 1], [0, 0]);
        Self { owner, stride: one, padding: none, dilation: one, output_padding: none, groups: 1 }
    }

    /// Sets how far the window moves between stops.
    #[track_caller]
    pub fn stride(self, stride: impl Ints) -> Self {
        Self { stride: pair(self.owner, "stride", stride, 1), ..self }
    }

    /// Sets how many zeros surround the image on each side.
    #[track_caller]
    pub fn padding(self, padding: impl Ints) -> Self {
        Self { padding: pair(self.owner, "padding", padding, 0), ..self }
    }

    /// Sets how far apart the pixels of the window are, so that few weights can see far.
    #[track_caller]
    pub fn dilation(self, dilation: impl Ints) -> Self {
        Self { dilation: pair(self.owner, "dilation", dilation, 1), ..self }
    }

    /// For [`conv_transpose2d`] alone: sets how many more rows and columns the result has at its end.
    #[track_caller]
    pub fn output_padding(self, padding: impl Ints) -> Self {
        Self { output_padding: pair(self.owner, "output padding", padding, 0), ..self }
    }

    /// Cuts the channels and the filters into this many groups, each a convolution of its own.
    #[track_caller]
    pub fn groups(self, groups: usize) -> Self {
        assert!(groups > 0, "ConvOptions: there must be at least one group");
        Self { groups, ..self }
    }

    #[track_caller]
    fn window(&self, op: &str, images: &[usize], weight: &[usize]) -> Window {
        Window::new(op, images, [[weight[2], weight[3]], self.stride, self.padding, self.dilation])
    }

    /// Checks an input and a weight of `ndim` axes each, for a convolution that is not transposed.
    #[track_caller]
    fn check(&self, op: &str, x: &[usize], weight: &[usize], ndim: usize) {
        let (groups, sizes) = (self.groups, if ndim == 3 { "length" } else { "height, width" });
        assert!(
            x.len() == ndim && weight.len() == ndim && !weight.contains(&0),
            "{op}: input shape {x:?} does not fit weight shape {weight:?}: they must be \
             [batch, channels, {sizes}] and a non-empty [filters, channels, {sizes}]"
        );
        assert!(
            Some(x[1]) == weight[1].checked_mul(groups) && weight[0].is_multiple_of(groups),
            "{op}: input shape {x:?} does not fit weight shape {weight:?}: with {groups} group(s), \
             each must have {} channel(s) of the input, and an equal share of the filters",
            weight[1]
        );
        assert!(
            self.output_padding == [0; 2],
            "{op}: only a transposed convolution has output padding"
        );
    }
}

impl Default for ConvOptions {
    fn default() -> Self {
        Self::new()
    }
}

/// [`conv2d`] with dilation and groups. `weight` is `[filters, channels / groups, rows, columns]`.
///
/// ```
/// # use ndgrad::{nn::{ConvOptions, conv2d_with}, prelude::*};
/// let (x, weight) = (Tensor::new([[[[1.0, 2.0, 3.0]]]]), Tensor::new([[[[1.0, 10.0]]]]));
/// assert_eq!(conv2d_with(&x, &weight, None, ConvOptions::new().dilation(2)).to_vec(), [31.0]);
/// ```
#[track_caller]
pub fn conv2d_with<T: Float>(
    x: &Tensor<T>,
    weight: &Tensor<T>,
    bias: Option<&Tensor<T>>,
    options: ConvOptions,
) -> Tensor<T> {
    options.check("conv2d", x.shape(), weight.shape(), 4);
    check_bias("conv2d", bias, weight);
    let window = options.window("conv2d", x.shape(), weight.shape());
    in_groups(x, weight, bias, window, options.groups)
}

#[track_caller]
fn in_groups<T: Float>(
    x: &Tensor<T>,
    weight: &Tensor<T>,
    bias: Option<&Tensor<T>>,
    window: Window,
    groups: usize,
) -> Tensor<T> {
    if groups == 1 {
        return convolve(x, weight, bias, window);
    }
    let (filters, mut parts) = (weight.size(0) / groups, Vec::new());
    let biases = bias.map(|bias| bias.split(0, filters)).unwrap_or_default();
    let (xs, weights) = (x.split(1, weight.size(1)), weight.split(0, filters));
    for i in 0..groups {
        parts.push(convolve(&xs[i], &weights[i], biases.get(i), window));
    }
    Tensor::concat(parts, 1)
}

/// [`conv2d_with`] for sequences: `x` is `[batch, channels, length]`, and `weight` is
/// `[filters, channels / groups, size]`. Each option is one number.
#[track_caller]
pub fn conv1d<T: Float>(
    x: &Tensor<T>,
    weight: &Tensor<T>,
    bias: Option<&Tensor<T>>,
    options: ConvOptions,
) -> Tensor<T> {
    options.check("conv1d", x.shape(), weight.shape(), 3);
    check_bias("conv1d", bias, weight);
    let ConvOptions { stride, padding, dilation, groups, .. } = options;
    assert!(
        [stride, padding, dilation].iter().all(|[a, b]| a == b),
        "conv1d: the stride {stride:?}, padding {padding:?} and dilation {dilation:?} must each be one number"
    );
    // A sequence is an image of one row.
    let (x, weight) = (x.unsqueeze(2), weight.unsqueeze(2));
    let options = ConvOptions { padding: [0, padding[1]], ..options };
    in_groups(&x, &weight, bias, options.window("conv1d", x.shape(), weight.shape()), groups)
        .squeeze(2)
}

/// A convolution run backwards, which makes images larger: each pixel of `x` adds a copy of the
/// filters, scaled by its value, to the result. `weight` is `[channels, outputs / groups, rows, columns]`.
///
/// With the same options, [`conv2d_with`] would turn the result's size into that of `x`. A stride
/// lets several sizes do so, and [`output_padding`](ConvOptions::output_padding) chooses among them:
/// a side of n becomes (n − 1)·stride − 2·padding + (size − 1)·dilation + 1 + output padding.
///
/// ```
/// # use ndgrad::{nn::{ConvOptions, conv_transpose2d}, prelude::*};
/// let (x, weight) = (Tensor::new([[[[1.0, 2.0]]]]), Tensor::new([[[[1.0, 10.0]]]]));
/// assert_eq!(conv_transpose2d(&x, &weight, None, ConvOptions::new()).to_vec(), [1.0, 12.0, 20.0]);
/// ```
#[doc(alias = "deconvolution")]
#[track_caller]
pub fn conv_transpose2d<T: Float>(
    x: &Tensor<T>,
    weight: &Tensor<T>,
    bias: Option<&Tensor<T>>,
    options: ConvOptions,
) -> Tensor<T> {
    let window = transposed_window(x.shape(), weight.shape(), &options);
    let out = if options.groups == 1 {
        convolve_transposed(x, weight, window)
    } else {
        let (channels, mut parts) = (x.size(1) / options.groups, Vec::new());
        for (x, weight) in x.split(1, channels).iter().zip(weight.split(0, channels)) {
            parts.push(convolve_transposed(x, &weight, window));
        }
        Tensor::concat(parts, 1)
    };
    let Some(bias) = bias else { return out };
    let (got, want) = (bias.shape(), [out.size(1)]);
    assert!(got == want, "conv_transpose2d: the bias must have shape {want:?}, not {got:?}");
    out + bias.reshape([-1, 1, 1])
}

/// The window of the convolution that would turn the result into `x`.
#[track_caller]
fn transposed_window(x: &[usize], weight: &[usize], options: &ConvOptions) -> Window {
    let ConvOptions { stride, padding, dilation, output_padding: more, groups, .. } = *options;
    assert!(
        x.len() == 4
            && weight.len() == 4
            && x[1] == weight[0]
            && x[1].is_multiple_of(groups)
            && !weight.contains(&0),
        "conv_transpose2d: input shape {x:?} does not fit weight shape {weight:?}: they must be \
         [batch, channels, height, width] and a non-empty [channels, outputs, rows, columns], \
         with the channels in {groups} equal group(s)"
    );
    assert!(
        (0..2).all(|i| more[i] < stride[i].max(dilation[i])),
        "conv_transpose2d: output padding {more:?} must be below the stride {stride:?} or the dilation {dilation:?}"
    );
    let side = |i: usize| {
        let reach = (weight[2 + i] - 1) * dilation[i] + 1;
        let padded = x[2 + i].checked_sub(1)? * stride[i] + reach + more[i];
        padded.checked_sub(2 * padding[i]).filter(|&side| side > 0)
    };
    let (Some(height), Some(width)) = (side(0), side(1)) else {
        panic!(
            "conv_transpose2d: shapes {x:?} and {weight:?} with padding {padding:?} leave no pixels"
        )
    };
    let window = options.window("conv_transpose2d", &[x[0], weight[1], height, width], weight);
    Window { out: [x[2], x[3]], ..window }
}
