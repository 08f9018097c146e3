//! What to show of a graph, and under which names.

use std::collections::HashMap;
use std::fmt;

use super::record::Key;
use super::text::clipped;
use crate::autograd::{Recipe, Tensor};
use crate::escape::printable;
use crate::nn::Parameters;
use crate::{Array, Float};

/// The graph behind a tensor, ready to [`trace`](Self::trace), to step through in a
/// browser ([`to_html`](Self::to_html)) or to draw
/// ([`to_svg`](Self::to_svg), [`to_dot`](Self::to_dot), [`to_mermaid`](Self::to_mermaid)).
///
/// ```
/// # use ndgrad::prelude::*;
/// use ndgrad::inspect::Graph;
///
/// let x = Tensor::new(3.0).requires_grad();
/// let y = &x * &x;
/// let graph = Graph::new(&y).name("x", &x).name("y", &y).values().grads();
/// assert!(graph.trace().contains("paths meet at x: 3 + 3 = 6"));
/// assert!(graph.to_dot().contains(r"x\nvalue 3\ngrad 6"));
/// ```
#[derive(Clone)]
#[must_use]
pub struct Graph<T = f32> {
    pub(super) end: Tensor<T>,
    pub(super) end_grad: Array<T>,
    /// Holding the tensor keeps its key from passing to another.
    pub(super) names: HashMap<Key, (String, Tensor<T>)>,
    pub(super) shapes: bool,
    pub(super) values: bool,
    pub(super) grads: bool,
    pub(super) max_tensors: usize,
}

impl<T: Float> Graph<T> {
    /// The graph of everything that `end` was computed from.
    pub fn new(end: &Tensor<T>) -> Self {
        Self {
            end: end.clone(),
            end_grad: end.array().ones_like(),
            names: HashMap::new(),
            shapes: false,
            values: false,
            grads: false,
            max_tensors: 50,
        }
    }

    /// Names a tensor, which may be a constant. Any text is safe, and a long name is cut short.
    pub fn name(mut self, name: &str, tensor: &Tensor<T>) -> Self {
        self.names.insert(Key::of(tensor), (clipped(&printable(name)), tensor.clone()));
        self
    }

    /// Gives a model's parameters their dotted names.
    pub fn parameters(self, parameters: &Parameters<T>) -> Self {
        parameters.iter().fold(self, |graph, (name, leaf)| graph.name(&name, &leaf.tensor()))
    }

    /// Starts the backward pass from `grad`. The default is all ones, as for the sum of the end.
    ///
    /// # Panics
    /// If `grad` and the end differ in shape.
    #[track_caller]
    pub fn end_grad(self, grad: &Array<T>) -> Self {
        let (got, want) = (grad.shape(), self.end.shape());
        assert!(
            got == want,
            "end_grad: a gradient of shape {got:?} does not fit a tensor of shape {want:?}"
        );
        Self { end_grad: grad.clone(), ..self }
    }

    /// Draws each tensor's shape.
    pub fn shapes(self) -> Self {
        Self { shapes: true, ..self }
    }

    /// Draws each tensor's values, or their norm if there are more than 12.
    pub fn values(self) -> Self {
        Self { values: true, ..self }
    }

    /// Draws each tensor's gradient. These come from a backward pass of the drawing's own, so
    /// intermediates have them too, and what the leaves have stored plays no part.
    pub fn grads(self) -> Self {
        Self { grads: true, ..self }
    }

    /// Draws at most `count` tensors, and one box that counts all the rest. After the end come the
    /// named leaves, then the other named tensors, and then tensors from both ends of the graph.
    /// The default is 50.
    pub fn max_tensors(self, count: usize) -> Self {
        Self { max_tensors: count, ..self }
    }

    pub(super) fn name_of(&self, tensor: &Tensor<T>) -> Option<&str> {
        self.names.get(&Key::of(tensor)).map(|(name, _)| name.as_str())
    }
}

impl<T: Float> fmt::Debug for Graph<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").field("end", &self.end).finish_non_exhaustive()
    }
}

/// An op's settings, such as `axis=0`.
pub fn settings<T: Float>(recipe: &Recipe<T>) -> impl Iterator<Item = String> {
    recipe.kwargs().iter().map(|(name, value)| printable(format!("{name}={value}")))
}
