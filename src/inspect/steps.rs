//! The engine's events, gathered into the steps that the tools look at.

use std::collections::HashMap;

use super::graph::{Graph, settings};
use super::record::dry_run;
use super::text::brief;
use crate::autograd::{Event, Tensor};
use crate::escape::printable;
use crate::{Array, Float};

/// One backward pass.
pub struct Pass<'a, T> {
    graph: &'a Graph<T>,
    pub steps: Vec<Step<T>>,
    /// The number of each tensor's step, from 1, by the tensor's id.
    pub numbers: HashMap<usize, usize>,
}

/// The pass reaches a tensor, with its whole gradient.
pub struct Step<T> {
    pub tensor: Tensor<T>,
    pub grad: Array<T>,
    pub shares: Vec<Share<T>>,
}

/// The gradient that a step sends to one argument.
pub struct Share<T> {
    pub position: usize,
    pub parent: Tensor<T>,
    pub grad: Array<T>,
    /// Before and after each sum that undid a broadcast.
    pub sums: Vec<(Array<T>, Array<T>)>,
    /// Where paths meet, the parent's total before and after this share.
    pub meeting: Option<(Array<T>, Array<T>)>,
}

impl<T> Share<T> {
    /// The parent's gradient so far, with this share in it.
    pub fn total(&self) -> &Array<T> {
        self.meeting.as_ref().map_or(&self.grad, |(_, total)| total)
    }
}

/// The steps of a real backward pass that leaves no gradient behind.
pub fn steps<T: Float>(end: &Tensor<T>, end_grad: Array<T>) -> Vec<Step<T>> {
    let (mut steps, mut totals) = (Vec::<Step<T>>::new(), HashMap::new());
    // The engine tells of these sums before it tells whose gradient they are.
    let mut sums = Vec::new();
    for event in dry_run(end, end_grad) {
        match (event, steps.last_mut()) {
            (Event::Backward { tensor, grad_out }, _) => {
                steps.push(Step { tensor, grad: grad_out, shares: Vec::new() });
            }
            (Event::Unbroadcast { before, after }, _) => sums.push((before, after)),
            (Event::ToParent { position, parent, grad }, Some(step)) => {
                totals.entry(parent.id()).or_insert_with(|| grad.clone());
                let sums = std::mem::take(&mut sums);
                step.shares.push(Share { position, parent, grad, sums, meeting: None });
            }
            (Event::PathsMeet { parent, total }, Some(step)) => {
                let earlier = totals.insert(parent.id(), total.clone());
                if let Some(share) = step.shares.last_mut() {
                    share.meeting = earlier.map(|earlier| (earlier, total));
                }
            }
            _ => {}
        }
    }
    steps
}

impl<'a, T: Float> Pass<'a, T> {
    pub fn new(graph: &'a Graph<T>) -> Self {
        let steps = steps(&graph.end, graph.end_grad.clone());
        let numbers = steps.iter().map(|step| step.tensor.id()).zip(1..).collect();
        Self { graph, steps, numbers }
    }

    /// A tensor with no name goes by the number of its step.
    pub fn name(&self, tensor: &Tensor<T>) -> String {
        match (self.graph.name_of(tensor), self.numbers.get(&tensor.id())) {
            (Some(name), _) => name.into(),
            (None, Some(step)) => format!("#{step}"),
            (None, None) if tensor.ndim() == 0 => brief(tensor.array()),
            (None, None) => "constant".into(),
        }
    }

    /// Such as `y = sum(x, axes=[0])`, with at most `most` of the arguments.
    pub fn call(&self, tensor: &Tensor<T>, most: usize) -> String {
        let Some(recipe) = tensor.recipe() else {
            return format!("{} is a leaf", self.name(tensor));
        };
        let args = recipe.args().iter().take(most).map(|arg| self.name(arg));
        let rest = (recipe.args().len() > most).then(|| "…".into());
        let args = Vec::from_iter(args.chain(rest).chain(settings(recipe))).join(", ");
        printable(format!("{} = {}({args})", self.name(tensor), recipe.func()))
    }
}
