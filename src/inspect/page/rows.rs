//! The numbers in a frame: all that it takes to work the frame out by hand.

use super::*;
use crate::array::Picks;
use crate::higher_order::{args_of, definition_of, take};
use crate::inspect::text::{index_of, marked};
use crate::nn::Visible;

/// An op with more arguments, such as a long `stack`, has the rest left out.
pub const MOST_ARGS: usize = 8;
/// A larger array goes by its shape, its norm and its first values.
const MOST_LISTED: usize = 100;

/// A gradient, and the number that it carries wherever it appears. By that number the script
/// knows whether it has been asked for.
#[derive(Clone)]
pub struct Grad<T>(pub usize, pub Array<T>);

impl<T: Float> Grad<T> {
    pub fn row(&self, label: &str) -> String {
        let (label, text) = (for_markup(label), listed(&self.1));
        format!("<div data-grad='{}'><dt>{label}</dt><dd>{text}</dd></div>", self.0)
    }
}

pub fn row(class: &str, label: &str, text: &str) -> String {
    format!("<div class='{class}'><dt>{}</dt><dd>{text}</dd></div>", for_markup(label))
}

pub fn listed<T: Float>(array: &Array<T>) -> String {
    if array.len() > MOST_LISTED {
        return format!("{}\nstarts {}", marked(array), marked(&array.iter().take(3).collect()));
    }
    if array.is_empty() { marked(array) } else { aligned(array).join("\n") }
}

/// All that the op behind `out` was given.
pub fn given<T: Float>(pass: &Pass<T>, out: &Tensor<T>) -> String {
    let args = args_of(out);
    let named = args.iter().take(MOST_ARGS).map(|arg| (pass.name(arg), arg.array().clone()));
    // The call already shows a constant such as the 2 of `multiply(2, x)`.
    let mut given = Vec::from_iter(named.filter(|(name, array)| *name != marked(array)));
    given.extend(op_of(out).into_iter().flat_map(|op| held(op, args[0].array(), out.array())));
    if let Some(visible) = definition_of::<Visible, T>(out) {
        let [hidden, _] = visible.hidden(args[0].size(-2), args[1].size(-2));
        given.push(("1 where a query sees a key".into(), (!hidden).cast()));
    }
    given.dedup();
    given.iter().map(|(name, array)| row("value", name, &listed(array))).collect()
}

/// What it takes to check `op`, beside its tensors and settings. `x` is its first argument.
fn held<T: Float>(op: &Op, x: &Array<T>, out: &Array<T>) -> Vec<(String, Array<T>)> {
    // A `Picks` counts several leading axes as one. This takes them apart again.
    let axes = |picks: &Picks| x.ndim() + picks.rows.ndim() - picks.out_shape.len();
    let index = |picks: &Picks, axis: usize| {
        let index = picks.rows.map(|row| index_of(row, &x.shape()[..axes(picks)])[axis]);
        (format!("index on axis {axis}"), index.cast())
    };
    match op {
        Op::CrossEntropy(labels) => {
            vec![("labels".into(), labels.cast()), ("softmax of each row".into(), x.softmax(-1))]
        }
        Op::Where(mask) | Op::MaskedFill(mask, _) => vec![("mask (1 is true)".into(), mask.cast())],
        Op::Getitem(picks) => (0..axes(picks)).map(|axis| index(picks, axis)).collect(),
        Op::PickAlong("take", _, picks) => vec![("index".into(), picks.rows.cast())],
        Op::PickAlong(_, axis, picks) | Op::ScatterAdd(axis, picks) => {
            vec![index(picks, axis.rem_euclid(x.ndim() as i128) as usize)]
        }
        // Number the elements of the result, and take each part as its op would.
        Op::Put(parts) => {
            let places = Array::from(0..out.len()).cast::<T>().reshape(out.shape()).into();
            let taken = parts.iter().take(MOST_ARGS).map(|op| take(op, &places).array().clone());
            (0..).map(|i| format!("flat places of argument {i}")).zip(taken).collect()
        }
        _ => Vec::new(),
    }
}
