//! Each of our ops' backward functions again, in tensor ops.
//!
//! A rule may use any op that has a rule itself, and so the table serves to every order. What does
//! not change under a small nudge, such as which side of a ReLU an element is on, stays a plain
//! array: a constant. An op that is composed of others needs no rule.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::parts::{put, take};
use super::product::product_of_others;
use crate::array::{Array, GELU_CUBIC, Reduction, keepdim};
use crate::autograd::Tensor;
use crate::number::{Float, sign};
use crate::ops::more::Op;
use crate::ops::stretched_axes;

/// From `g`, the gradient of `out = op(args)`, that of the argument at `position`. It may still have
/// the broadcast shape.
#[track_caller]
pub fn built_in<T: Float>(
    op: &Op,
    g: &Tensor<T>,
    out: &Tensor<T>,
    args: &[Tensor<T>],
    position: usize,
) -> Tensor<T> {
    // The argument in question and, for an op of two, the other one.
    let (x, is_first) = (&args[position], position == 0);
    let other = || if is_first { &args[1] } else { &args[0] };
    match *op {
        Op::Add | Op::Expand => g.clone(),
        Op::Subtract if is_first => g.clone(),
        Op::Subtract | Op::Negative => -g,
        Op::Multiply => g * other(),
        Op::Divide if is_first => g / other(),
        Op::Divide => -g * (out / x),
        Op::Log => g / x,
        Op::Log1p => g / (x + 1.0),
        Op::Exp => g * out,
        Op::Sqrt => g / (2.0 * out),
        Op::Abs => g * x.array().map(sign),
        Op::Sin => g * x.cos(),
        Op::Cos => -g * x.sin(),
        Op::Erf => g * FRAC_2_SQRT_PI * (-x * x).exp(),
        Op::Staircase(_) | Op::Powf(0.0) => x.zeros_like(),
        Op::Powf(n) => g * n * x.powf(n - 1.0),
        // Where the slope would be 0·∞, it is 0: see `pow_slope0` and `pow_slope1`.
        Op::Pow if is_first => {
            g * other() * x.masked_fill(&(x.eq(0.0) & other().eq(0.0)), 1.0).pow(other() - 1.0)
        }
        Op::Pow => g * out * other().masked_fill(&(other().eq(0.0) & x.ge(0.0)), 1.0).log(),

        Op::Relu => g.masked_fill(&x.le(0.0), 0.0),
        Op::LeakyRelu(slope) => g.where_(&x.gt(0.0), g * slope),
        Op::Tanh => g * (1.0 - out * out),
        Op::Sigmoid => g * out * (1.0 - out),
        Op::Gelu => g * gelu_slope(x),
        Op::Maximum => (g / 2.0).where_(&x.eq(other()), g).masked_fill(&x.lt(other()), 0.0),
        Op::Minimum => (g / 2.0).where_(&x.eq(other()), g).masked_fill(&x.gt(other()), 0.0),
        Op::Clamp { .. } => g.masked_fill(&x.ne(out), 0.0),
        Op::Where(ref mask) if is_first => g.masked_fill(&!&**mask, 0.0),
        Op::Where(ref mask) | Op::MaskedFill(ref mask, _) => g.masked_fill(mask, 0.0),
        Op::Tril(diagonal) => g.tril(diagonal),
        Op::Triu(diagonal) => g.triu(diagonal),

        // These only move and add up elements, so each rule is the op's transpose.
        Op::Reshape(_) => g.reshape(x.shape()),
        Op::Permute(ref axes) => unpermute(g, axes),
        Op::Flip(axis) => g.flip(axis),
        Op::Cumsum(axis) => g.flip(axis).cumsum(axis).flip(axis),
        Op::Stack(axis) => g.select(axis, position),
        Op::Concat(axis, ref stretches) => g.slice(axis, stretches[position].clone()),
        Op::Slice { .. } | Op::Select { .. } | Op::Getitem(_) | Op::PickAlong(..) => {
            put(&[(out, g.clone())])
        }
        Op::Put(ref parts) => take(&parts[position], g),
        Op::ScatterAdd(..) if is_first => g.clone(),
        Op::ScatterAdd(_, ref picks) => take(&Op::Getitem(picks.clone()), g),

        Op::Sum(ref axes) => with_kept_axes(g, x, axes).expand(x.shape()),
        Op::Mean(ref axes) => {
            (with_kept_axes(g, x, axes) / axes.count(x.shape()) as f64).expand(x.shape())
        }
        Op::Prod(ref axes) => with_kept_axes(g, x, axes) * product_of_others(x, axes),
        Op::Extreme(_, ref axes) => {
            let winners = x.eq(out.array().reshape(&axes.kept_shape(x.shape())[..])).cast::<T>();
            with_kept_axes(g, x, axes) * (&winners / winners.sum_over(keepdim(axes)))
        }
        Op::Logsumexp(ref axes) => {
            let shift = with_kept_axes(out, x, axes);
            let shares = (x - shift.masked_fill(&shift.eq(f64::NEG_INFINITY), 0.0)).exp();
            let total = shares.sum_over(keepdim(axes));
            shares * (with_kept_axes(g, x, axes) / total.where_(&total.gt(0.0), 1.0))
        }
        Op::Softmax(axis) => out * (g - (g * out).sum_over(keepdim(axis))),
        Op::LogSoftmax(axis) => g - out.exp() * g.sum_over(keepdim(axis)),
        Op::CrossEntropy(ref labels) => {
            let is_label = labels.unsqueeze(-1).eq(Array::from(0..x.size(-1)));
            (x.softmax(-1) - is_label.cast::<T>()) * g.unsqueeze(-1)
        }
        Op::BceWithLogits if is_first => g * (x.sigmoid() - other()),
        Op::BceWithLogits => -g * other(),

        Op::Matmul => matmul(g, &args[0], &args[1], position),
        Op::Linear if is_first => g.matmul(other()),
        Op::Linear if position == 1 => matmul(g, other(), &x.t(), 1).t(),
        Op::Linear => g.clone(),
    }
}

/// The twin of `ops::unbroadcast`.
#[track_caller]
pub(super) fn unbroadcast<T: Float>(g: Tensor<T>, shape: &[usize]) -> Tensor<T> {
    if g.shape() == shape {
        return g;
    }
    g.sum_over(stretched_axes(g.shape(), shape)).reshape(shape)
}

/// `reduced` with size 1 on each of the `axes` that `x` lost, so that the two broadcast.
#[track_caller]
fn with_kept_axes<T: Float>(reduced: &Tensor<T>, x: &Tensor<T>, axes: &Reduction) -> Tensor<T> {
    reduced.reshape(&axes.kept_shape(x.shape())[..])
}

#[track_caller]
pub fn unpermute<T: Float>(g: &Tensor<T>, axes: &[usize]) -> Tensor<T> {
    let mut inverse = Vec::from_iter(0..axes.len());
    inverse.sort_by_key(|&new| axes[new]);
    g.permute(&inverse[..])
}

#[track_caller]
fn gelu_slope<T: Float>(x: &Tensor<T>) -> Tensor<T> {
    let [linear, cubic] = GELU_CUBIC;
    let t = (x * (linear + cubic * x * x)).tanh();
    0.5 * (1.0 + &t + x * (1.0 - &t * &t) * (linear + 3.0 * cubic * x * x))
}

/// g · yᵀ for x, or xᵀ · g for y, once vectors have been made matrices.
#[track_caller]
fn matmul<T: Float>(g: &Tensor<T>, x: &Tensor<T>, y: &Tensor<T>, position: usize) -> Tensor<T> {
    if y.ndim() == 1 {
        let grad = matmul(&g.unsqueeze(-1), x, &y.unsqueeze(1), position);
        return if position == 1 { grad.squeeze(1) } else { grad };
    }
    if x.ndim() == 1 {
        let grad = matmul(&g.unsqueeze(-2), &x.unsqueeze(0), y, position);
        return if position == 0 { grad.squeeze(0) } else { grad };
    }
    let (a, b, shape) = if position == 0 { (g, &y.t(), x.shape()) } else { (&x.t(), g, y.shape()) };
    if g.ndim() > 2 && shape.iter().rev().skip(2).all(|&size| size == 1) {
        // The whole batch used one matrix. Side by side, its items make one product and no more.
        return a.t().flatten(0, -2).t().matmul(b.flatten(0, -2)).reshape(shape);
    }
    unbroadcast(a.matmul(b), shape)
}
