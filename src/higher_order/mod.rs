//! Gradients of gradients: [`grad`] gives a gradient as a tensor, with a graph of its own.
//!
//! A backward pass is only more arithmetic. Do that arithmetic with tensor ops in place of array
//! ops, and it is recorded like any other, so it can be differentiated in turn. The walk is that of
//! `backprop`; only the backward functions differ, and their twins in tensor ops are in `rules`.

mod moving;
mod rules;

use std::ops::Add;

pub(crate) use moving::put;
pub(crate) use rules::{rule, unbroadcast};

use crate::array::{Array, Operand};
use crate::autograd::{
    BackFuncs, Event, Gradient, Recipe, Share, Tensor, is_grad_enabled, topological_sort, walk_back,
};
use crate::fast::{AddressMap, AddressSet};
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
/// was computed there; or if a custom op between them has no [rule](BackFuncs::with_rule).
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
    collect_grads(y, &xs, grad_out)
}

#[track_caller]
fn collect_grads<T: Float>(
    y: &Tensor<T>,
    xs: &[Tensor<T>],
    grad_out: &Tensor<T>,
) -> Vec<Tensor<T>> {
    let mut found = AddressMap::from_iter(xs.iter().map(|x| (x.id(), None)));
    let end_grad = Recorded { grad: Some(grad_out.clone()), wanted: &depending_on(xs, y) };
    walk_back(y, end_grad, &mut |tensor, finished| {
        if let Some(place) = found.get_mut(&tensor.id()) {
            place.clone_from(&finished.grad);
        }
    });
    let result = |x: &Tensor<T>| {
        let mut grad = found[&x.id()].clone().unwrap_or_else(|| x.zeros_like());
        // Recording was on, even if the only factors here are constants that came from `no_grad`.
        grad.went_unrecorded = false;
        grad
    };
    xs.iter().map(result).collect()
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
        !y.went_unrecorded,
        "grad: y was computed under `no_grad`, so how it depends on x was not recorded"
    );
    let (got, want) = (grad_out.shape(), y.shape());
    assert!(
        got == want,
        "grad: a gradient of shape {got:?} does not fit a tensor of shape {want:?}"
    );
}

/// The ids of `xs`, and of every tensor behind `y` that was computed from one of them.
fn depending_on<T: Float>(xs: &[Tensor<T>], y: &Tensor<T>) -> AddressSet {
    let mut ids = AddressSet::from_iter(xs.iter().map(Tensor::id));
    for tensor in topological_sort(y) {
        if tensor.parents().any(|(_, parent)| ids.contains(&parent.id())) {
            ids.insert(tensor.id());
        }
    }
    ids
}

/// A gradient as a tensor. It is `None` for a tensor from which no way leads back to an x: a
/// gradient by the inputs has no use for those of the weights.
struct Recorded<'a, T> {
    grad: Option<Tensor<T>>,
    wanted: &'a AddressSet,
}

impl<T: Float> Gradient<T> for Recorded<'_, T> {
    #[track_caller]
    fn back_through<'a>(&'a self, tensor: &'a Tensor<T>, position: usize) -> Share<'a, Self> {
        let parent =
            &tensor.recipe().expect("a tensor with a parent has a recipe").args()[position];
        let grad = match &self.grad {
            Some(grad_out) if self.wanted.contains(&parent.id()) => {
                Some(rule(tensor, position, grad_out))
            }
            _ => None,
        };
        Share::Whole(Self { grad, ..*self })
    }

    fn tell(&self, event: impl FnOnce(Array<T>) -> Event<T>) {
        if let Some(grad) = &self.grad {
            grad.array().tell(event);
        }
    }
}

impl<T: Float> Add for Recorded<'_, T> {
    type Output = Self;
    #[track_caller]
    fn add(self, other: Self) -> Self {
        let grad = match (self.grad, other.grad) {
            (Some(a), Some(b)) => Some(a + b),
            (a, b) => a.or(b),
        };
        Self { grad, wanted: self.wanted }
    }
}

/// From `(grad_out, out, args, position)`, the gradient of that argument, in tensor ops.
type CustomRule<T> =
    Box<dyn Fn(&Tensor<T>, &Tensor<T>, &[Tensor<T>], usize) -> Tensor<T> + Send + Sync>;

impl<T: Float, Args> BackFuncs<T, Args> {
    /// Lets [`grad`] pass through a custom op. `rule(grad_out, out, args, position)` computes what
    /// the backward function for `position` does, but with tensor ops.
    ///
    /// ```
    /// use ndgrad::autograd::{BackFuncs, wrap_forward_fn};
    /// use ndgrad::{grad, prelude::*};
    ///
    /// fn cube(x: &Tensor) -> Tensor {
    ///     let back = BackFuncs::unary(|grad_out, _out, x| grad_out * 3.0 * x * x)
    ///         .with_rule(|grad_out, _out, args, _| grad_out * 3.0 * &args[0] * &args[0]);
    ///     wrap_forward_fn("cube", [x], &[], x.array().powf(3.0), back)
    /// }
    ///
    /// let x = Tensor::new(5.0).requires_grad();
    /// assert_eq!(grad(&grad(&cube(&x), &x), &x).item(), 30.0);
    /// ```
    ///
    /// [`gradgradcheck`](crate::inspect::gradgradcheck) tests a rule.
    #[must_use]
    pub fn with_rule(
        self,
        rule: impl Fn(&Tensor<T>, &Tensor<T>, &[Tensor<T>], usize) -> Tensor<T> + Send + Sync + 'static,
    ) -> Self {
        self.marked(Box::new(rule) as CustomRule<T>)
    }
}

impl<T: Float> Recipe<T> {
    /// What a built-in op left in its mark, for its rule.
    fn settings<S: 'static>(&self) -> &S {
        let mark = self.back_funcs().mark.as_ref().and_then(|mark| mark.downcast_ref());
        mark.expect("an op and its rule agree on the type of the settings")
    }
}
