//! The rules for ops that only move and add up elements, and for convolution.
//!
//! These ops are linear, so each backward function is a linear map too: the op's transpose. Where
//! that is no op of ours, it becomes one here, and its own rule is the op that we started from.

use std::ops::Range;
use std::sync::Arc;

use crate::array::{Array, Dims, Picks, Window};
use crate::autograd::{BackFuncs, Recipe, Tensor, wrap_forward_fn};
use crate::number::Float;
use crate::ops::conv::{conv2d_back0, conv2d_back1, conv2d_forward, convolve, convolve_transposed};
use crate::ops::index::getitem_back;

#[track_caller]
pub fn rule<T: Float>(recipe: &Recipe<T>, position: usize, g: &Tensor<T>) -> Tensor<T> {
    let args = recipe.args();
    let x = &args[position];
    match (recipe.func(), position) {
        ("reshape" | "flatten" | "unsqueeze" | "squeeze" | "contiguous", _) => g.reshape(x.shape()),
        ("permute", _) => unpermute(g, recipe.settings::<Dims>()),
        ("flip", _) => g.flip(*recipe.settings::<usize>()),
        ("tril", _) => g.tril(*recipe.settings()),
        ("triu", _) => g.triu(*recipe.settings()),
        ("cumsum", _) => {
            let axis: usize = *recipe.settings();
            g.flip(axis).cumsum(axis).flip(axis)
        }
        ("stack", _) => g.select(*recipe.settings::<i128>(), position),
        ("concat", _) => {
            let (axis, stretches): &(i128, Vec<Range<usize>>) = recipe.settings();
            g.slice(*axis, stretches[position].clone())
        }

        ("getitem" | "take" | "gather", _) => {
            put(g, recipe.settings::<Arc<Picks>>().clone(), x.shape())
        }
        ("put", _) | ("scatter_add", 1) => {
            g.pick("take", &[], recipe.settings::<Arc<Picks>>().clone())
        }
        ("scatter_add", _) => g.clone(),
        ("select", _) => {
            let &(axis, index): &(i128, i128) = recipe.settings();
            put(g, Picks::take(x.shape(), axis, &index).into(), x.shape())
        }
        ("slice", _) => {
            let (axis, range, step): &(usize, Range<usize>, usize) = recipe.settings();
            let rows = Array::from_iter(range.clone().step_by(*step));
            put(g, Picks::take(x.shape(), *axis as i128, &rows).into(), x.shape())
        }
        ("max_pool2d", _) => {
            let (planes, area) = (x.size(0) * x.size(1), x.size(2) * x.size(3));
            let starts = (Array::from(0..planes) * area).reshape([x.size(0), x.size(1), 1, 1]);
            let winners = starts + recipe.settings::<Array<usize>>();
            put(g, Picks::take(&[planes * area], 0, &winners).into(), x.shape())
        }
        // A window's mean is a convolution, once each channel is an image of its own.
        ("avg_pool2d", _) => {
            let window: Window = *recipe.settings();
            let ones = Array::from_elem([1, 1, window.size[0], window.size[1]], T::ONE);
            let filter = Tensor::from(ones / window.places() as f64);
            convolve_transposed(&g.flatten(0, 1).unsqueeze(1), &filter, window).reshape(x.shape())
        }

        // Σ grad_out·conv2d(x, weight) is linear in each of the three, and its gradient by any one
        // is an op on the other two. So those three ops are all that any order needs.
        ("conv2d", 0) => convolve_transposed(g, &args[1], *recipe.settings()),
        ("conv2d", 1) => filter_grad(g, &args[0], *recipe.settings()),
        ("conv2d", _) => g.sum_over([0, 2, 3]),
        ("conv_transpose2d", 0) => convolve(g, &args[1], None, *recipe.settings()),
        ("conv_transpose2d", _) => filter_grad(&args[0], g, *recipe.settings()),
        ("filter_grad", 0) => convolve(&args[1], g, None, *recipe.settings()),
        ("filter_grad", _) => convolve_transposed(&args[0], g, *recipe.settings()),
        _ => unreachable!("the built-in op {recipe} has no rule"),
    }
}

#[track_caller]
pub fn unpermute<T: Float>(g: &Tensor<T>, axes: &[usize]) -> Tensor<T> {
    let mut inverse = Vec::from_iter(0..axes.len());
    inverse.sort_by_key(|&new| axes[new]);
    g.permute(&inverse[..])
}

/// The transpose of picking: zeros of `shape`, with each of `values` added where it was picked from.
#[track_caller]
fn put<T: Float>(values: &Tensor<T>, picks: Arc<Picks>, shape: &[usize]) -> Tensor<T> {
    let (mut out, saved) = (Array::from_elem(shape, T::ZERO), picks.clone());
    getitem_back(&mut out, values.array(), &picks);
    let back = BackFuncs::unary(move |grad_out, _, _| grad_out.pick(&saved));
    wrap_forward_fn("put", [values], &[], out, back.marked(picks))
}

/// The gradient of a convolution's weight, from that of its result and from its input.
#[track_caller]
fn filter_grad<T: Float>(g: &Tensor<T>, x: &Tensor<T>, window: Window) -> Tensor<T> {
    let out = conv2d_back1(g.array(), x.array(), &window);
    let back = BackFuncs::binary(
        move |weight, _, _, x| conv2d_forward(x, weight, None, &window),
        move |weight, _, g, _| conv2d_back0(g, weight, &window),
    );
    wrap_forward_fn("filter_grad", [g, x], &[], out, back.marked(window))
}
