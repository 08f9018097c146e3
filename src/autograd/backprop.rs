//! Step 8: the backward pass.

// An `IdMap` is a hash map, and an `IdSet` a hash set, whose keys are the `id()`s of tensors.
use super::{IdMap, IdSet, Tensor, extras};
use crate::array::Array;
use crate::number::Float;

/// `end` and every tensor behind it that needs a gradient: each once, and each after all of
/// its parents.
///
/// This is a depth-first search with a stack of its own, since a graph can be far deeper than
/// the call stack.
#[doc(alias = "sorted_computational_graph")]
pub fn topological_sort<T: Float>(end: &Tensor<T>) -> Vec<&Tensor<T>> {
    enum Visit {
        Enter,
        Leave,
    }
    let (mut order, mut entered) = (Vec::new(), IdSet::default());
    let mut stack = vec![(Visit::Enter, end)];
    while let Some((visit, tensor)) = stack.pop() {
        match visit {
            Visit::Enter if entered.insert(tensor.id()) => {
                // The parents go on top, so they are all in the order before we come to leave.
                stack.push((Visit::Leave, tensor));
                stack.extend(tensor.parents().map(|(_, parent)| (Visit::Enter, parent)));
            }
            Visit::Enter => {}
            Visit::Leave => order.push(tensor),
        }
    }
    order
}

/// The chain rule, from `end` back to the leaves. Each tensor goes to `finished` with its whole
/// gradient.
#[track_caller]
pub fn walk_back<T: Float>(
    end: &Tensor<T>,
    end_grad: Array<T>,
    finished: &mut dyn FnMut(&Tensor<T>, &Array<T>),
) {
    // For each tensor that has been reached but not passed, the sum of what has arrived so far.
    let mut pending = IdMap::default();
    pending.insert(end.id(), end_grad);
    // In this order, all the users of a tensor come before it, so its gradient is complete.
    for tensor in topological_sort(end).into_iter().rev() {
        let grad_out = pending.remove(&tensor.id()).expect("a user of this tensor came first");
        finished(tensor, &grad_out);
        let Some(recipe) = tensor.recipe() else { continue };
        for (position, parent) in recipe.parents() {
            // A shortcut for speed. The lines after it would give the same.
            if extras::add_in_place(&mut pending, recipe, position, &grad_out) {
                continue;
            }
            let mut share = recipe.grad_of(position, &grad_out, tensor.array());
            extras::notify_share(position, parent, &share, || pending.get(&parent.id()));
            // A tensor that was used twice affects the end by two paths, and the effects add.
            // Our `+` reuses the buffer of `earlier` only if no other array shares it.
            if let Some(earlier) = pending.remove(&parent.id()) {
                share = earlier + share;
            }
            pending.insert(parent.id(), share);
        }
    }
}

/// Sends `end_grad`, the gradient of `end`, back through the graph, and adds what arrives at
/// each leaf to its [`grad`](Tensor::grad). The graph is left as it was.
///
/// # Panics
/// If `end` is a constant, or `end_grad` has another shape.
#[doc(alias = "vjp")]
#[track_caller]
pub fn backprop<T: Float>(end: &Tensor<T>, end_grad: Array<T>) {
    // Stop with a message if `end` has no node, or `end_grad` does not fit it.
    end.checked_node("backward", &end_grad);
    walk_back(end, end_grad, &mut |tensor, grad| {
        extras::notify_reached(tensor, grad);
        if tensor.keeps_grad() {
            tensor.accumulate_grad(grad.clone());
        }
    });
}

impl<T: Float> Tensor<T> {
    /// Adds d(self)/d(leaf) to the gradient of every leaf behind this scalar. Calling it again
    /// adds the same again.
    ///
    /// The graph lives for as long as this tensor does, or any that is made from it. To keep a
    /// running total, add `loss.item()`: `total += loss` would hold every batch's graph in memory.
    ///
    /// # Panics
    /// If this tensor is a constant, or does not hold exactly one element.
    #[track_caller]
    pub fn backward(&self) {
        assert!(
            self.array().len() == 1,
            "backward: shape {:?} is not a scalar; reduce it with `.mean()` or `.sum()`, or give its \
             gradient to `backward_with`",
            self.shape()
        );
        backprop(self, self.array().ones_like());
    }

    /// [`backward`](Self::backward) for a tensor of any shape, given its gradient: see [`backprop`].
    #[track_caller]
    pub fn backward_with(&self, grad: &Array<T>) {
        backprop(self, grad.clone());
    }
}
