//! Which arguments and settings each command allows, and which are safe from rounding.
//!
//! Each function takes a command's arguments and its settings, for a column of the table of ops.

#![allow(missing_docs, reason = "each is named for the command that it checks")]

use ndgrad::prelude::*;

use super::program::{items, sizes};

/// Computed values that are this far apart keep their order, however they were rounded.
const GAP: f32 = 0.02;

/// The shape to which both broadcast.
pub fn joint(a: &[usize], b: &[usize]) -> Option<Vec<usize>> {
    let size = |shape: &[usize], back: usize| shape.iter().rev().nth(back).copied().unwrap_or(1);
    let pairs = (0..a.len().max(b.len())).rev().map(|back| (size(a, back), size(b, back)));
    pairs.map(|(m, n)| (m == n || m == 1 || n == 1).then_some(m.max(n))).collect()
}

/// `axis` counted from the start, if `x` has such an axis.
pub fn resolve(axis: f64, x: &Array) -> Option<usize> {
    let ndim = x.ndim() as f64;
    (-ndim..ndim).contains(&axis).then(|| axis.rem_euclid(ndim) as usize)
}

pub fn positive(args: &[Array], _: &[f64]) -> bool {
    args[0].iter().all(|x| x > 0.0)
}

pub fn broadcast(args: &[Array], _: &[f64]) -> bool {
    joint(args[0].shape(), args[1].shape()).is_some()
}

pub fn divide(args: &[Array], settings: &[f64]) -> bool {
    broadcast(args, settings) && args[1].iter().all(|y| y != 0.0)
}

pub fn reshape(args: &[Array], settings: &[f64]) -> bool {
    let product: f64 = items(settings).iter().product();
    let count = args[0].len() as f64;
    if product < 0.0 { count % product == 0.0 } else { count == product }
}

pub fn permute(args: &[Array], settings: &[f64]) -> bool {
    items(settings).len() == args[0].ndim()
}

pub fn slice(args: &[Array], settings: &[f64]) -> bool {
    let size = resolve(settings[0], &args[0]).map_or(0, |axis| args[0].shape()[axis]);
    settings[1] < settings[2] && settings[2] <= size as f64
}

pub fn expand(args: &[Array], settings: &[f64]) -> bool {
    joint(args[0].shape(), &sizes(settings)) == Some(sizes(settings))
}

pub fn unbroadcast(args: &[Array], settings: &[f64]) -> bool {
    joint(args[0].shape(), &sizes(settings)).as_deref() == Some(args[0].shape())
}

pub fn axes(args: &[Array], settings: &[f64]) -> bool {
    let axes = Vec::from_iter(items(settings).iter().map(|&axis| resolve(axis, &args[0])));
    axes.iter().enumerate().all(|(i, axis)| axis.is_some() && !axes[..i].contains(axis))
}

pub fn axis(args: &[Array], settings: &[f64]) -> bool {
    resolve(settings[0], &args[0]).is_some()
}

fn are_places(index: &Array, size: usize) -> bool {
    index.iter().all(|i| i.fract() == 0.0 && (0.0..size as f32).contains(&i))
}

pub fn indices(args: &[Array], _: &[f64]) -> bool {
    let (x, indices) = (&args[0], &args[1..]);
    indices.len() <= x.ndim()
        && indices.iter().zip(x.shape()).all(|(index, &size)| are_places(index, size))
        && indices.iter().try_fold(Vec::new(), |all, index| joint(&all, index.shape())).is_some()
}

/// The sizes before the last two.
pub fn batch(x: &Array) -> &[usize] {
    &x.shape()[..x.ndim().saturating_sub(2)]
}

pub fn matmul(args: &[Array], _: &[f64]) -> bool {
    let (x, y) = (&args[0], &args[1]);
    x.ndim() > 0
        && x.shape().last() == y.shape().get(batch(y).len())
        && joint(batch(x), batch(y)).is_some()
}

pub fn log_back(args: &[Array], _: &[f64]) -> bool {
    args.iter().all(|arg| arg.shape() == args[0].shape())
        && args[1].iter().zip(args[2].iter()).all(|(out, x)| (out - x.ln()).abs() < 1e-6)
}

pub fn multiply_back(args: &[Array], settings: &[f64]) -> bool {
    let [grad_out, out, x, y] = args else { return false };
    broadcast(&args[2..], settings) && grad_out.shape() == out.shape() && *out == x * y
}

pub fn linear(args: &[Array], _: &[f64]) -> bool {
    matches!(
        (args[0].shape(), args[1].shape(), args[2].shape()),
        ([_, inputs], [outputs, taken], [biases]) if inputs == taken && outputs == biases
    )
}

pub fn labels(args: &[Array], _: &[f64]) -> bool {
    let &[rows, classes] = args[0].shape() else { return false };
    args[1].shape() == [rows] && are_places(&args[1], classes)
}

/// What each layer gives, before its relu, for the arguments of `train_step`.
fn layers(args: &[Array]) -> Option<Vec<Array>> {
    let (mut x, mut outputs) = (args[0].clone(), Vec::new());
    for pair in args[2..].chunks(2) {
        let [weight, bias] = pair else { return None };
        linear(&[x.clone(), weight.clone(), bias.clone()], &[]).then_some(())?;
        let output = x.matmul(&weight.t()) + bias;
        x = output.map(|value| value.max(0.0));
        outputs.push(output);
    }
    Some(outputs)
}

pub fn network(args: &[Array], settings: &[f64]) -> bool {
    let logits = layers(args).and_then(|mut outputs| outputs.pop());
    logits.is_some_and(|logits| labels(&[logits, args[1].clone()], settings))
}

pub fn clear_network(args: &[Array], _: &[f64]) -> bool {
    let mut outputs = layers(args).unwrap_or_default();
    let Some(logits) = outputs.pop() else { return false };
    outputs.iter().all(|hidden| hidden.iter().all(|value| value.abs() > GAP / 10.0))
        && logits.to_vec().chunks(logits.shape()[1]).all(|row| are_apart(row, GAP / 10.0))
}

pub fn far_from_zero(args: &[Array], _: &[f64]) -> bool {
    args[args.len() - 1].iter().all(|x| x.abs() > 10.0 * GAP)
}

pub fn far_apart(args: &[Array], _: &[f64]) -> bool {
    (&args[0] - &args[1]).iter().all(|difference| difference.abs() > GAP)
}

pub fn all_distinct(args: &[Array], _: &[f64]) -> bool {
    are_apart(&args[0].to_vec(), GAP)
}

/// Whether every two of `values` differ by more than `gap`.
pub fn are_apart(values: &[f32], gap: f32) -> bool {
    let mut sorted = values.to_vec();
    sorted.sort_by(f32::total_cmp);
    sorted.windows(2).all(|pair| pair[1] - pair[0] > gap)
}
