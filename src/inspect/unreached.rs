//! Finding the parameters that a loss does not reach, and what cut them off.

use std::collections::{HashMap, HashSet};

use super::record::{Call, Key, record_calls};
use super::text::reads_as_its_message;
use crate::autograd::{Role, Tensor, topological_sort};
use crate::escape::printable;
use crate::higher_order::args_of;
use crate::nn::{Parameter, Parameters};
use crate::number::Float;

/// Runs `forward` under a recorder, and lists the `parameters` to which a backward pass from its
/// result would bring no gradient, each with the reason. No backward pass runs.
///
/// Where several things cut a parameter off, the reason is the first of them.
///
/// ```
/// # use ndgrad::prelude::*;
/// use ndgrad::inspect::unreached;
///
/// let model = Mlp::new([2, 3, 1], &mut Rng::new(0));
/// let lost = unreached(&model.parameters(), || {
///     let hidden = model.layers[0].forward(&Tensor::ones([2])).detach();
///     model.layers[1].forward(&hidden).sum()
/// });
/// assert_eq!(lost.len(), 2);
/// assert!(lost[0].to_string().starts_with("0.weight is cut off by detach at "));
/// ```
#[doc(alias = "find_unused_parameters")]
#[must_use]
pub fn unreached<T: Float>(
    parameters: &Parameters<T>,
    forward: impl FnOnce() -> Tensor<T>,
) -> Vec<Unreached> {
    let (loss, calls) = record_calls(forward);
    let reached: HashSet<usize> = topological_sort(&loss).into_iter().map(Tensor::id).collect();
    let (cuts, dead_ends) = (cuts(&calls, &loss), dead_ends(&calls));
    let diagnose = |(name, parameter): (String, Parameter<T>)| {
        let id = parameter.tensor().id();
        let reason = match (cuts.get(&id), dead_ends.get(&id)) {
            _ if parameter.is_frozen() => "is frozen".into(),
            _ if reached.contains(&id) => return None,
            (Some(cut), _) => format!("is cut off by {cut}"),
            (None, Some(call)) => {
                format!("gets as far as {call}, but no tensor op leads from there to the loss")
            }
            (None, None) => "is used by no tensor op of the forward pass".into(),
        };
        Some(Unreached(printable(format!("{name} {reason}")), name))
    };
    parameters.iter().filter_map(diagnose).collect()
}

/// A parameter that gets no gradient. It prints as a sentence that gives the reason.
#[derive(Clone)]
pub struct Unreached(String, String); // The sentence, and the name.
reads_as_its_message!(Unreached);

impl Unreached {
    /// The parameter's dotted name.
    pub fn name(&self) -> &str {
        &self.1
    }
}

/// Finds the tensors whose values go into `loss` through an op that passes no gradient back, and
/// maps the id of each to a description of that op.
///
/// In `w.exp().detach().sum()`, the loss depends on `w` and on `w.exp()`, but no gradient gets to
/// either. Both map to "detach at" and its line.
pub fn cuts<T: Float>(calls: &[Call<T>], loss: &Tensor<T>) -> HashMap<usize, String> {
    // A cut is an op that was given a tensor in the graph, and returned a constant.
    let is_cut =
        |call: &&Call<T>| !call.out.needs_grad() && call.args.iter().any(Tensor::needs_grad);
    let cutting = Vec::from_iter(feeding(calls, loss).into_iter().rev().filter(is_cut));
    // Detaching one tensor twice gives two constants that nothing can tell apart.
    let mut alike: HashMap<Key, Vec<String>> = HashMap::new();
    for call in &cutting {
        let (reasons, reason) = (alike.entry(Key::of(&call.out)).or_default(), why_constant(call));
        if !reasons.contains(&reason) {
            reasons.push(reason);
        }
    }
    let mut cuts = HashMap::new();
    for call in cutting {
        mark_behind(&call.args, alike[&Key::of(&call.out)].join(" or "), &mut cuts);
    }
    cuts
}

/// The calls whose results go into `loss`, with or without a gradient, from last to first.
fn feeding<'a, T: Float>(calls: &'a [Call<T>], loss: &Tensor<T>) -> Vec<&'a Call<T>> {
    // `requires_grad` is no op, but it makes a leaf of a constant, some time before the leaf's
    // first use. From there back, follow the leaf's values.
    let mut first_use = HashMap::new();
    for (time, call) in calls.iter().enumerate() {
        call.args.iter().for_each(|arg| _ = first_use.entry(arg.id()).or_insert(time));
    }
    let values = |leaf: &Tensor<T>| Key::Constant(leaf.array().id());
    let mut wanted = HashSet::from([Key::of(loss)]);
    if loss.is_leaf() && !first_use.contains_key(&loss.id()) {
        wanted.insert(values(loss));
    }
    let mut feeding = Vec::new();
    for (time, call) in calls.iter().enumerate().rev() {
        if wanted.contains(&Key::of(&call.out)) {
            wanted.extend(call.args.iter().map(Key::of));
            feeding.push(call);
        }
        for arg in &call.args {
            if arg.is_leaf() && first_use[&arg.id()] == time && wanted.contains(&Key::of(arg)) {
                wanted.insert(values(arg));
            }
        }
    }
    feeding
}

fn why_constant<T>(call: &Call<T>) -> String {
    match call.guard {
        _ if call.role == Role::Detach => call.to_string(),
        Some(guard) => format!("the NoGrad at {guard}, under which {call} ran"),
        None => format!("{call}, which is not differentiable"),
    }
}

/// By tensor id: the last op that was given that tensor, or one computed from it.
fn dead_ends<T: Float>(calls: &[Call<T>]) -> HashMap<usize, &Call<T>> {
    let mut ends = HashMap::new();
    calls.iter().rev().for_each(|call| mark_behind(&call.args, call, &mut ends));
    ends
}

/// Puts `mark` on `tensors` and on all that is behind them, except where there is one already.
fn mark_behind<T: Float, Mark: Clone>(
    tensors: &[Tensor<T>],
    mark: Mark,
    marks: &mut HashMap<usize, Mark>,
) {
    let mut stack = Vec::from_iter(tensors);
    while let Some(tensor) = stack.pop() {
        if tensor.needs_grad() && !marks.contains_key(&tensor.id()) {
            marks.insert(tensor.id(), mark.clone());
            stack.extend(args_of(tensor));
        }
    }
}
