//! Step 5: a tensor is an array and, if it needs a gradient, a node with that gradient and a recipe.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Recipe;
use crate::array::{Array, Int};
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
/// # Panics
/// As on [`Array`], a wrong shape, axis or index panics at the caller's line, with the shapes.
#[derive(Clone)]
pub struct Tensor<T = f32> {
    array: Array<T>,
    /// Having a node is the `requires_grad` flag: a constant allocates none.
    node: Option<Arc<Node<T>>>,
    /// Whether this is a constant only because recording was off. It serves one error message.
    pub(crate) went_unrecorded: bool,
}

/// The part of a tensor that all its clones share.
pub(super) struct Node<T> {
    /// `None` for a leaf.
    recipe: Option<Recipe<T>>,
    grad: Mutex<Option<Array<T>>>,
    /// Whether backward passes leave their gradient here, as they do with every leaf.
    keeps_grad: AtomicBool,
}

impl<T> Node<T> {
    fn new(recipe: Option<Recipe<T>>) -> Arc<Self> {
        let keeps_grad = AtomicBool::new(recipe.is_none());
        Arc::new(Self { recipe, grad: Mutex::new(None), keeps_grad })
    }

    fn grad(&self) -> MutexGuard<'_, Option<Array<T>>> {
        self.grad.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A constant: no gradient flows to it.
impl<T: Float> From<Array<T>> for Tensor<T> {
    fn from(array: Array<T>) -> Self {
        Self { array, node: None, went_unrecorded: false }
    }
}

impl<T: Float> Tensor<T> {
    /// Makes a constant into a *leaf*: a tensor where backward passes end and leave their
    /// gradients. A tensor that needs a gradient already stays as it is.
    #[must_use = "this returns the leaf; it does not change a tensor in place"]
    pub fn requires_grad(self) -> Self {
        Self { node: self.node.or_else(|| Some(Node::new(None))), ..self.array.into() }
    }

    /// The result of an op. [`wrap_forward_fn`](super::wrap_forward_fn) calls this for you.
    pub fn from_recipe(array: Array<T>, recipe: Recipe<T>) -> Self {
        Self { node: Some(Node::new(Some(recipe))), ..array.into() }
    }

    /// The sum of the gradients that backward passes have left here, if any have. Only leaves
    /// keep theirs, unless you ask with [`retain_grad`](Self::retain_grad).
    ///
    /// This is a copy, so `x.grad().unwrap().map_(…)` changes nothing. Use [`set_grad`](Self::set_grad).
    pub fn grad(&self) -> Option<Array<T>> {
        self.node.as_ref()?.grad().clone()
    }

    /// Adds `grad` to the stored gradient.
    ///
    /// # Panics
    /// If this tensor is a constant, or `grad` has another shape.
    #[track_caller]
    pub fn accumulate_grad(&self, grad: Array<T>) {
        let mut stored = self.checked_node("accumulate_grad", &grad).grad();
        *stored = Some(match stored.take() {
            Some(total) => total + grad,
            None => grad,
        });
    }

    /// Replaces the stored gradient.
    ///
    /// # Panics
    /// If this tensor is a constant, or `grad` has another shape.
    #[track_caller]
    pub fn set_grad(&self, grad: Array<T>) {
        let node = self.checked_node("set_grad", &grad);
        *node.grad() = Some(grad);
    }

    /// Forgets the stored gradient, so that [`grad`](Self::grad) is `None`.
    pub fn zero_grad(&self) {
        if let Some(node) = &self.node {
            *node.grad() = None;
        }
    }

    /// Makes later backward passes leave their gradient here, although this is not a leaf.
    ///
    /// # Panics
    /// If this tensor is a constant.
    #[track_caller]
    pub fn retain_grad(&self) {
        self.checked_node("retain_grad", &self.array).keeps_grad.store(true, Relaxed);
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

    /// The arguments in this tensor's recipe that need a gradient, with their positions.
    pub(crate) fn parents(&self) -> impl Iterator<Item = (usize, &Self)> {
        self.recipe().into_iter().flat_map(Recipe::parents)
    }

    /// The only element.
    #[track_caller]
    pub fn item(&self) -> T {
        self.array.item()
    }

    /// A copy of the elements in row-major order.
    pub fn to_vec(&self) -> Vec<T> {
        self.array.to_vec()
    }
}

impl<T> Tensor<T> {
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

    /// Whether this tensor has no recipe. As in PyTorch, that includes constants.
    pub fn is_leaf(&self) -> bool {
        self.recipe().is_none()
    }

    /// A number that this tensor shares with its clones and with no other living tensor, for use
    /// as a key. Constants are not part of any graph, and all have the number 0.
    pub fn id(&self) -> usize {
        self.node.as_ref().map_or(0, |node| Arc::as_ptr(node).addr())
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        self.array.shape()
    }

    /// The size of one axis.
    #[track_caller]
    pub fn size(&self, axis: impl Int) -> usize {
        self.array.size(axis)
    }

    /// The number of axes.
    pub fn ndim(&self) -> usize {
        self.array.ndim()
    }

    pub(crate) fn keeps_grad(&self) -> bool {
        self.node.as_ref().is_some_and(|node| node.keeps_grad.load(Relaxed))
    }

    /// For freezing a `Parameter`: the graphs that hold its leaf must stop adding to it too.
    pub(crate) fn set_keeps_grad(&self, keeps: bool) {
        self.node.iter().for_each(|node| node.keeps_grad.store(keeps, Relaxed));
    }

    /// Drops this tensor, but hands over its recipe if no clone is left to use it.
    pub(super) fn into_recipe_if_last(self) -> Option<Recipe<T>> {
        Arc::into_inner(self.node?)?.recipe
    }
}

impl<T: Float> fmt::Display for Tensor<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.array.fmt(f)
    }
}

/// Shows the values and the last op, never the whole graph.
impl<T: Float> fmt::Debug for Tensor<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = match self.recipe() {
            Some(recipe) => format!(", func={}", recipe.func()),
            None if self.needs_grad() => ", requires_grad".into(),
            None => String::new(),
        };
        self.array.write_labelled(f, "Tensor", &origin)
    }
}
