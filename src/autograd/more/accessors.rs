//! Reading and printing tensors and recipes, and the less usual things to do with a gradient.

use std::fmt;
use std::panic::Location;
use std::sync::atomic::Ordering::Relaxed;

use crate::array::{Array, Int};
use crate::autograd::{Recipe, Tensor};
use crate::number::Float;

impl<T> Tensor<T> {
    /// The size of one axis.
    #[track_caller]
    pub fn size(&self, axis: impl Int) -> usize {
        self.array.size(axis)
    }

    /// The number of axes.
    pub fn ndim(&self) -> usize {
        self.array.ndim()
    }

    /// Whether this tensor has no recipe. As in PyTorch, that includes constants.
    pub fn is_leaf(&self) -> bool {
        self.recipe().is_none()
    }

    /// A number that is higher for a later node, and 0 for a constant.
    pub(crate) fn birth(&self) -> u64 {
        self.node.as_ref().map_or(0, |node| node.extras.birth)
    }

    /// For freezing a `Parameter`: the graphs that hold its leaf must stop adding to it too.
    pub(crate) fn set_keeps_grad(&self, keeps: bool) {
        let is_exception = keeps != self.is_leaf();
        self.node.iter().for_each(|node| node.extras.is_exception.store(is_exception, Relaxed));
    }
}

impl<T: Float> Tensor<T> {
    /// The only element.
    #[track_caller]
    pub fn item(&self) -> T {
        self.array.item()
    }

    /// A copy of the elements in row-major order.
    pub fn to_vec(&self) -> Vec<T> {
        self.array.to_vec()
    }

    /// Replaces the stored gradient.
    ///
    /// # Panics
    /// If this tensor is a constant, or `grad` has another shape.
    #[track_caller]
    pub fn set_grad(&self, grad: Array<T>) {
        let node = self.checked_node("set_grad", &grad);
        *node.grad.lock() = Some(grad);
    }

    /// Makes later backward passes leave their gradient here, although this is not a leaf.
    ///
    /// # Panics
    /// If this tensor is a constant.
    #[track_caller]
    pub fn retain_grad(&self) {
        self.checked_node("retain_grad", &self.array);
        self.set_keeps_grad(true);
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

impl<T> Recipe<T> {
    /// The name of the op.
    pub fn func(&self) -> &'static str {
        self.extras.func
    }

    /// The op's settings, such as the axes of a sum.
    pub fn kwargs(&self) -> &[(&'static str, String)] {
        &self.extras.kwargs
    }

    /// The line that called the op.
    pub fn location(&self) -> &'static Location<'static> {
        self.extras.location
    }
}

/// Such as `sum(axes=[0], keepdim=false) at src/main.rs:7:15`.
impl<T> fmt::Display for Recipe<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = self.kwargs().iter().map(|(name, value)| format!("{name}={value}"));
        let each = Vec::from_iter(each).join(", ");
        let kwargs = if each.is_empty() { each } else { format!("({each})") };
        write!(f, "{}{kwargs} at {}", self.func(), self.location())
    }
}

impl<T> fmt::Debug for Recipe<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parents = Vec::from_iter(self.parents().map(|(position, _)| position));
        write!(f, "Recipe({self}, parents={parents:?})")
    }
}
