//! Which rule an op has: one of our table, or one that it brought.

use super::rules::{built_in, unbroadcast};
use crate::autograd::{BackFuncs, Tensor};
use crate::number::Float;

/// An op's backward functions again, in tensor ops. A closure will do, but the caller's line is lost
/// through one, so the ops of `nn` each have a type for it.
pub trait Rule<T>: Send + Sync + 'static {
    /// From `g`, the gradient of `out`, that of the argument at `position`.
    #[track_caller]
    fn at(&self, position: usize, g: &Tensor<T>, out: &Tensor<T>, args: &[Tensor<T>]) -> Tensor<T>;
}

impl<T, F> Rule<T> for F
where
    F: Fn(&Tensor<T>, &Tensor<T>, &[Tensor<T>], usize) -> Tensor<T> + Send + Sync + 'static,
{
    fn at(&self, position: usize, g: &Tensor<T>, y: &Tensor<T>, args: &[Tensor<T>]) -> Tensor<T> {
        self(g, y, args, position)
    }
}

type CustomRule<T> = Box<dyn Rule<T>>;

impl<T: Float, Args> BackFuncs<T, Args> {
    /// Lets [`grad`](crate::grad) pass through a custom op. `rule(grad_out, out, args, position)` computes what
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
        self.with_any_rule(rule)
    }

    pub(crate) fn with_any_rule(mut self, rule: impl Rule<T>) -> Self {
        self.extras.mark = Some(Box::new(Box::new(rule) as CustomRule<T>));
        self
    }
}

/// From `g`, the gradient of `out`, the gradient of the argument at `position` in its recipe.
#[track_caller]
pub fn rule<T: Float>(out: &Tensor<T>, position: usize, g: &Tensor<T>) -> Tensor<T> {
    let recipe = out.recipe().expect("only the result of an op has a rule");
    let (mark, want) = (recipe.back_funcs.extras.mark.as_deref(), recipe.args()[position].shape());
    if let Some(op) = mark.and_then(|mark| mark.downcast_ref()) {
        return unbroadcast(built_in(op, g, out, recipe.args(), position), want);
    }
    let Some(custom) = mark.and_then(|mark| mark.downcast_ref::<CustomRule<T>>()) else {
        panic!(
            "grad: the custom op {recipe} has backward functions on arrays only, which record nothing; \
             add `.with_rule(|grad_out, out, args, position| …)`, in tensor ops, to the `BackFuncs` \
             that it gives `wrap_forward_fn` (`Tensor::unary` and `binary` take no rule)"
        )
    };
    let grad = custom.at(position, g, out, recipe.args());
    assert!(
        grad.shape() == want,
        "grad: the rule of {recipe} gave argument {position} a gradient of shape {:?}, not {want:?}; \
         if the op broadcasts, its rule must sum over the copies",
        grad.shape()
    );
    grad
}
