//! A backward pass that shows its work.

use std::collections::HashMap;

use super::graph::{Graph, settings};
use super::text::{brief, is_summarised};
use crate::array::Array;
use crate::autograd::{Event, Tensor};
use crate::escape::printable;
use crate::float::Float;

impl<T: Float> Graph<T> {
    /// Runs the real backward pass, and tells each step: the op and its line, the gradient that
    /// comes in, the gradient that goes to each parent, each sum that undoes a broadcast, and the
    /// running total where paths meet. A tensor with no name goes by the number of its step.
    ///
    /// Arrays of up to 12 elements appear as numbers, to four digits, and others as shape and norm.
    /// The stored gradients stay as they were.
    pub fn trace(&self) -> String {
        if !self.end.needs_grad() {
            return "This tensor is a constant, so no gradient flows back from it.\n".into();
        }
        let events = self.backward_events();
        let reached = events.iter().filter_map(|event| match event {
            Event::Backward { tensor, .. } => Some(tensor.id()),
            _ => None,
        });
        let steps: HashMap<usize, usize> = reached.zip(1..).collect();
        let name = |tensor: &Tensor<T>| match (self.name_of(tensor), steps.get(&tensor.id())) {
            (Some(name), _) => name.into(),
            (None, Some(step)) => format!("#{step}"),
            (None, None) if tensor.ndim() == 0 => brief(tensor.array()),
            (None, None) => "constant".into(),
        };

        let mut text = String::new();
        // For each tensor, the last gradient sent to it and the total before that one.
        let mut sent: HashMap<usize, (String, String)> = HashMap::new();
        // The engine tells of these sums before it tells whose gradient they are.
        let mut sums = String::new();
        for event in &events {
            match event {
                Event::Backward { tensor, grad_out } => {
                    text += &format!("step {}: {}\n", steps[&tensor.id()], heading(tensor, name));
                    text += &format!("  gradient in: {}\n", brief(grad_out));
                }
                Event::Unbroadcast { before, after } => {
                    let (wide, own, before) = (before.shape(), after.shape(), brief(before));
                    sums += &format!("    unbroadcast {wide:?} to {own:?}: the sum of {before}\n");
                }
                Event::ToParent { position, parent, grad } => {
                    text +=
                        &format!("  to {} (argument {position}): {}\n", name(parent), brief(grad));
                    text += &std::mem::take(&mut sums);
                    let (last, earlier) = sent.entry(parent.id()).or_default();
                    *earlier = std::mem::replace(last, term(grad));
                }
                Event::PathsMeet { parent, total } => {
                    let (last, earlier) = sent.entry(parent.id()).or_default();
                    let sum = format!("{earlier} + {last} = {}", term(total));
                    text += &format!("    paths meet at {}: {sum}\n", name(parent));
                    *last = term(total);
                }
                Event::Forward { .. } => {}
            }
        }
        text
    }
}

/// Such as `y = sum(x, axes=[0]) at src/main.rs:7:15`.
fn heading<T: Float>(tensor: &Tensor<T>, name: impl Fn(&Tensor<T>) -> String) -> String {
    let Some(recipe) = tensor.recipe() else { return format!("{} is a leaf", name(tensor)) };
    let args = Vec::from_iter(recipe.args().iter().map(&name).chain(settings(recipe))).join(", ");
    printable(format!("{} = {}({args}) at {}", name(tensor), recipe.func(), recipe.location()))
}

/// One term of a sum. Norms do not add, so the brackets keep a summary in one piece.
fn term<T: Float>(array: &Array<T>) -> String {
    let text = brief(array);
    if is_summarised(array) { format!("({text})") } else { text }
}
