//! Gradients of gradients: [`grad`] gives a gradient as a tensor, with a graph of its own.
//!
//! A backward pass is only more arithmetic. Do that arithmetic with tensor ops in place of array
//! ops, and it is recorded like any other, so it can be differentiated in turn. The loop is that of
//! `backprop` over again, and the backward functions' twins in tensor ops are in `rules`.

mod lookup;
mod order;
mod parts;
mod product;
mod rerun;
mod rules;

pub(crate) use lookup::{Brought, Rule, args_of, by_rerun, by_rule, definition_of, op_of, rules};
pub(crate) use parts::take;
pub(crate) use rerun::Definition;

use crate::array::Operand;
use crate::autograd::{IdMap, Tensor, extras, is_grad_enabled};
use crate::number::Float;

/// The gradient of the scalar `y` by `x`, as a tensor that remembers how it was computed. It can go
/// into a loss, or into `grad` again. This is PyTorch's `autograd.grad` with `create_graph=True`.
///
/// `x` is a parameter, or any tensor that needs a gradient, leaf or not. Where `y` does not depend
/// on it, the result is zeros. No gradient is stored anywhere.
///
/// ```
/// use ndgrad::{grad, prelude::*};
///
/// let x = Tensor::new(2.0).requires_grad();
/// let slope = grad(&x.powf(3.0), &x);
/// assert_eq!(slope.item(), 12.0); // 3x²
/// assert_eq!(grad(&slope, &x).item(), 12.0); // 6x
///
/// (&slope * &slope).backward();
/// assert_eq!(x.grad().unwrap().item(), 288.0); // d/dx 9x⁴ = 36x³
/// ```
///
/// # Panics
/// If `y` is not a scalar; if `x` needs no gradient; under [`no_grad`](crate::no_grad), or if `y`
/// was computed there; or if a custom op between them has no [rule](crate::autograd::BackFuncs::with_rule).
#[doc(alias = "create_graph")]
#[track_caller]
pub fn grad<T: Float>(y: &Tensor<T>, x: impl Operand<Tensor<T>>) -> Tensor<T> {
    grads(y, [x]).remove(0)
}

/// [`grad`] by several tensors or parameters, in one pass. For a whole model, give it
/// [`Parameters::tensors`](crate::nn::Parameters::tensors).
#[track_caller]
pub fn grads<T: Float>(
    y: &Tensor<T>,
    xs: impl IntoIterator<Item: Operand<Tensor<T>>>,
) -> Vec<Tensor<T>> {
    assert!(
        y.array().len() == 1,
        "grad: shape {:?} is not a scalar; reduce it with `.sum()`, or give its gradient to `grads_with`",
        y.shape()
    );
    grads_with(y, xs, &y.ones_like())
}

/// [`grads`] for a `y` of any shape, given its gradient `grad_out`, which may have a graph too.
#[track_caller]
pub fn grads_with<T: Float>(
    y: &Tensor<T>,
    xs: impl IntoIterator<Item: Operand<Tensor<T>>>,
    grad_out: &Tensor<T>,
) -> Vec<Tensor<T>> {
    let xs = Vec::from_iter(xs.into_iter().map(|x| x.operand().into_owned()));
    check(y, &xs, grad_out);
    gradient(y, &xs, grad_out)
}

/// Step 8's loop, on tensors. It returns the gradients of `xs`, and stores none.
#[track_caller]
fn gradient<T: Float>(y: &Tensor<T>, xs: &[Tensor<T>], end_grad: &Tensor<T>) -> Vec<Tensor<T>> {
    // A gradient by the inputs has no use for those of the weights.
    let (order, wanted) = order::between(xs, y);
    let mut found = IdMap::from_iter(xs.iter().map(|x| (x.id(), None)));
    let mut pending = IdMap::from_iter([(y.id(), end_grad.clone())]);
    let mut parts = parts::Parts::default();
    for tensor in order.into_iter().rev() {
        parts.add_to(&mut pending, tensor);
        let grad_out = pending.remove(&tensor.id()).expect("a user of this tensor came first");
        extras::notify_reached(tensor, grad_out.array());
        let (positions, parents): (Vec<_>, Vec<_>) = tensor
            .parents()
            .filter(|(_, parent)| wanted.contains(&parent.id()))
            .filter(|(_, parent)| !parts.set_aside(tensor, parent, &grad_out))
            .unzip();
        for (i, share) in rules(tensor, &positions, &grad_out).into_iter().enumerate() {
            add_share(&mut pending, positions[i], parents[i], share);
        }
        if let Some(place) = found.get_mut(&tensor.id()) {
            *place = Some(grad_out);
        }
    }
    let result = |x: &Tensor<T>| {
        let mut grad = found[&x.id()].clone().unwrap_or_else(|| x.zeros_like());
        // Recording was on, even if the only factors here are constants that came from `no_grad`.
        grad.extras.went_unrecorded = false;
        grad
    };
    xs.iter().map(result).collect()
}

/// pending[parent] += share, by the tensor op.
#[track_caller]
fn add_share<T: Float>(
    pending: &mut IdMap<Tensor<T>>,
    position: usize,
    parent: &Tensor<T>,
    share: Tensor<T>,
) {
    let earlier = pending.remove(&parent.id());
    extras::notify_share(position, parent, share.array(), || earlier.as_ref().map(Tensor::array));
    pending.insert(parent.id(), if let Some(earlier) = earlier { earlier + share } else { share });
}

#[track_caller]
fn check<T: Float>(y: &Tensor<T>, xs: &[Tensor<T>], grad_out: &Tensor<T>) {
    assert!(
        is_grad_enabled(),
        "grad: it must record what it computes, so call it outside `no_grad`"
    );
    if let Some(i) = xs.iter().position(|x| !x.needs_grad()) {
        let x = if xs.len() == 1 { "x".into() } else { format!("x number {i}") };
        panic!(
            "grad: {x} is a constant or a frozen parameter, so nothing was recorded of its use; \
             call `requires_grad()` on it before computing y"
        );
    }
    assert!(
        !y.extras.went_unrecorded,
        "grad: y was computed under `no_grad`, so how it depends on x was not recorded"
    );
    let (got, want) = (grad_out.shape(), y.shape());
    assert!(
        got == want,
        "grad: a gradient of shape {got:?} does not fit a tensor of shape {want:?}"
    );
}
