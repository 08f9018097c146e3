//! The engine's events, gathered into the steps that the tools look at.

use std::collections::HashMap;

use super::graph::{Graph, settings};
use super::record::record;
use super::text::marked;
use crate::autograd::{Event, Tensor, extras, walk_back};
use crate::escape::printable;
use crate::{Array, Float, higher_order::op_of, ops::more::Op};

/// One backward pass.
pub struct Pass<'a, T> {
    pub graph: &'a Graph<T>,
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
    pub sums: Vec<Sum<T>>,
    /// Where paths meet, the parent's total before and after this share.
    pub meeting: Option<(Array<T>, Array<T>)>,
}

/// Before and after a sum that undid a broadcast.
type Sum<T> = (Array<T>, Array<T>);

/// The steps of a real backward pass that leaves no gradient behind. A constant has none.
pub fn steps<T: Float>(end: &Tensor<T>, end_grad: Array<T>) -> Vec<Step<T>> {
    let pass = || end.needs_grad().then(|| walk_back(end, end_grad, &mut extras::notify_reached));
    let (mut steps, mut totals) = (Vec::<Step<T>>::new(), HashMap::new());
    // The engine tells of these sums before it tells whose gradient they are.
    let mut sums = Vec::new();
    for event in record(|event: &Event<T>| Some(event.clone()), pass).1 {
        match (event, steps.last_mut()) {
            (Event::Backward { tensor, grad_out }, _) => {
                sums.clear();
                steps.push(Step { tensor, grad: grad_out, shares: Vec::new() });
            }
            (Event::Unbroadcast { before, after }, _) => sums.push((before, after)),
            (Event::ToParent { position, parent, grad }, Some(step)) => {
                totals.entry(parent.id()).or_insert_with(|| grad.clone());
                let divides = matches!(op_of(&step.tensor), Some(Op::Divide));
                let sums = take_sums(&mut sums, &grad, divides);
                step.shares.push(Share { position, parent, grad, sums, meeting: None });
            }
            (Event::PathsMeet { parent, total }, Some(step)) => {
                let earlier = totals.insert(parent.id(), total.clone());
                let share = step.shares.last_mut().expect("a share comes before its meeting");
                share.meeting = earlier.zip(Some(total));
            }
            // A backward function may run tensor ops of its own, which are no part of this pass.
            _ => {}
        }
    }
    steps
}

/// Takes the sums that went into `grad`. An op may have made those of all its arguments at once.
///
/// Division sums first and then negates, which is less work. It is told the other
/// way round, so that what is summed is the chain rule's own result.
fn take_sums<T: Float>(sums: &mut Vec<Sum<T>>, grad: &Array<T>, divides: bool) -> Vec<Sum<T>> {
    let Some(i) = sums.iter().position(|(_, sum)| same(sum, grad) || same(&-sum, grad)) else {
        return sums.extract_if(.., |(_, sum)| sum.shape() == grad.shape()).collect();
    };
    let (terms, sum) = sums.remove(i);
    vec![if divides && !same(&sum, grad) { (-terms, -sum) } else { (terms, sum) }]
}

/// Whether the values have the same bits, so that even the sign of a 0 counts.
pub fn same<T: Float>(a: &Array<T>, b: &Array<T>) -> bool {
    a.iter().map(|x| x.to_f64().to_bits()).eq(b.iter().map(|x| x.to_f64().to_bits()))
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
            (None, None) if tensor.ndim() == 0 => marked(tensor.array()),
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
