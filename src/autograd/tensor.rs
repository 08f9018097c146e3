//! Step 5: a tensor is an array and, if it needs a gradient, a node with that gradient and a recipe.

use std::sync::Arc;

use super::{Lock, Recipe, extras};
use crate::array::Array;
use crate::number::Float;

/// An [`Array`] that can remember how it was made, and so find gradients.
///
/// ```
/// # use ndgrad::prelude::*;
/// let x = Tensor::new(3.0).requires_grad();
/// let y = &x * &x;
/// y.backward();
/// assert_eq!(x.grad().unwrap().item(), 6.0);
/// ```
///
/// A tensor's value never changes. A clone is cheap, and is the same tensor: it shares the
/// gradient. For values that training changes, see [`Parameter`](crate::nn::Parameter).
///
#[doc = include_str!("more/methods.md")]
///
/// # Panics
/// As on [`Array`], a wrong shape, axis or index panics at the caller's line, with the shapes.
#[derive(Clone)]
pub struct Tensor<T = f32> {
    pub(super) array: Array<T>,
    /// Having a node is the `requires_grad` flag: a constant allocates none.
    pub(super) node: Option<Arc<Node<T>>>,
    pub(crate) extras: extras::OfTensor,
}

/// The part of a tensor that all its clones share.
pub(super) struct Node<T> {
    /// `None` for a leaf.
    recipe: Option<Recipe<T>>,
    /// Rust asks for a lock on what is both shared and changed. A port needs none.
    pub grad: Lock<Option<Array<T>>>,
    pub extras: extras::OfNode,
}

impl<T> Node<T> {
    fn new(recipe: Option<Recipe<T>>) -> Arc<Self> {
        Arc::new(Self { recipe, grad: Lock::new(None), extras: extras::OfNode::new() })
    }
}

/// A constant: no gradient flows to it.
impl<T: Float> From<Array<T>> for Tensor<T> {
    fn from(array: Array<T>) -> Self {
        Self { array, node: None, extras: extras::OfTensor::default() }
    }
}

impl<T> Tensor<T> {
    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        self.array.shape()
    }

    /// The values.
    #[doc(alias = "data", alias = "numpy")]
    pub fn array(&self) -> &Array<T> {
        &self.array
    }

    /// For a `Parameter` to change its own copy. The clones that graphs hold keep the old values.
    pub(crate) fn array_mut(&mut self) -> &mut Array<T> {
        &mut self.array
    }

    /// Whether gradients flow to this tensor: PyTorch's `requires_grad` attribute.
    pub fn needs_grad(&self) -> bool {
        self.node.is_some()
    }

    /// How this tensor was made. Leaves and constants have no recipe.
    #[doc(alias = "grad_fn")]
    pub fn recipe(&self) -> Option<&Recipe<T>> {
        self.node.as_ref()?.recipe.as_ref()
    }

    /// A number that this tensor shares with its clones and with no other living tensor, for use
    /// as a key. Constants are not part of any graph, and all have the number 0.
    pub fn id(&self) -> usize {
        self.node.as_ref().map_or(0, |node| Arc::as_ptr(node).addr())
    }

    /// Whether backward passes leave their gradient here: they do on a leaf, and nowhere else.
    pub(crate) fn keeps_grad(&self) -> bool {
        let is_leaf = self.needs_grad() && self.recipe().is_none();
        if extras::is_exception(self) {
            return !is_leaf;
        }
        is_leaf
    }

    /// Drops this tensor, but hands over its recipe if no clone is left to use it.
    pub(super) fn into_recipe_if_last(self) -> Option<Recipe<T>> {
        Arc::into_inner(self.node?)?.recipe
    }
}

impl<T: Float> Tensor<T> {
    /// Makes a constant into a *leaf*: a tensor where backward passes end and leave their
    /// gradients. A tensor that needs a gradient already stays as it is.
    #[must_use = "this returns the leaf; it does not change a tensor in place"]
    pub fn requires_grad(self) -> Self {
        if self.needs_grad() {
            return self;
        }
        Self { node: Some(Node::new(None)), ..Self::from(self.array) }
    }

    /// The sum of the gradients that backward passes have left here, if any have. Only leaves
    /// keep theirs, unless you ask with [`retain_grad`](Self::retain_grad).
    ///
    /// This is a copy, so `x.grad().unwrap().map_(…)` changes nothing. Use [`set_grad`](Self::set_grad).
    pub fn grad(&self) -> Option<Array<T>> {
        self.node.as_ref()?.grad.lock().clone()
    }

    /// Adds `grad` to the stored gradient.
    ///
    /// # Panics
    /// If this tensor is a constant, or `grad` has another shape.
    #[track_caller]
    pub fn accumulate_grad(&self, grad: Array<T>) {
        let mut stored = self.checked_node("accumulate_grad", &grad).grad.lock();
        *stored = match stored.take() {
            Some(total) => Some(total + grad),
            None => Some(grad),
        };
    }

    /// Forgets the stored gradient, so that [`grad`](Self::grad) is `None`.
    pub fn zero_grad(&self) {
        if let Some(node) = &self.node {
            *node.grad.lock() = None;
        }
    }

    /// The result of an op. [`wrap_forward_fn`](super::wrap_forward_fn) calls this for you.
    pub fn from_recipe(array: Array<T>, recipe: Recipe<T>) -> Self {
        Self { node: Some(Node::new(Some(recipe))), ..Self::from(array) }
    }

    /// The arguments in this tensor's recipe that need a gradient, with their positions.
    pub(crate) fn parents(&self) -> impl Iterator<Item = (usize, &Self)> {
        self.recipe().into_iter().flat_map(Recipe::parents)
    }

    /// The node, checked to be one that can take `grad`.
    #[track_caller]
    pub(super) fn checked_node(&self, op: &str, grad: &Array<T>) -> &Node<T> {
        let Some(node) = &self.node else {
            panic!(
                "{op}: this tensor is a constant, so it has no gradient; call `requires_grad()` on an \
                 input, and compute outside `no_grad` and without `detach`"
            )
        };
        let (got, want) = (grad.shape(), self.shape());
        assert!(
            got == want,
            "{op}: a gradient of shape {got:?} does not fit a tensor of shape {want:?}"
        );
        node
    }
}
