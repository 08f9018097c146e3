//! The rules for ops that only move and add up elements.
//!
//! These ops are linear, so each backward function is a linear map too: the op's transpose. Where
//! that is no op of ours, it becomes one here, and its own rule is the op that we started from.

use std::ops::Range;
use std::sync::Arc;

use crate::array::{Array, Dims, Picks};
use crate::autograd::{BackFuncs, Recipe, Tensor, wrap_forward_fn};
use crate::number::Float;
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
pub fn put<T: Float>(values: &Tensor<T>, picks: Arc<Picks>, shape: &[usize]) -> Tensor<T> {
    let (mut out, saved) = (Array::from_elem(shape, T::ZERO), picks.clone());
    getitem_back(&mut out, values.array(), &picks);
    let back = BackFuncs::unary(move |grad_out, _, _| grad_out.pick(&saved));
    wrap_forward_fn("put", [values], &[], out, back.marked(picks))
}
