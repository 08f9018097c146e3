//! Which rule an op has: one of our table, or one that it brought.

use std::any::Any;

use super::rerun::{Definition, rerun};
use super::rules::{built_in, unbroadcast};
use crate::autograd::{BackFuncs, Tensor};
use crate::number::Float;
use crate::ops::more::Op;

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

/// What an op that is not in our table brings with it.
pub enum Brought<T> {
    Rule(Box<dyn Rule<T>>),
    Definition(Box<dyn Definition<T>>),
}

/// `grad` is to pass through the op by this rule.
pub fn by_rule<T>(rule: impl Rule<T>) -> Brought<T> {
    Brought::Rule(Box::new(rule))
}

/// `grad` is to run this definition of the op, and pass through that.
pub fn by_rerun<T>(definition: impl Definition<T>) -> Brought<T> {
    Brought::Definition(Box::new(definition))
}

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
        self.bringing(by_rule(rule))
    }

    pub(crate) fn bringing(mut self, brought: Brought<T>) -> Self {
        self.extras.mark = Some(Box::new(brought));
        self
    }
}

pub fn args_of<T>(out: &Tensor<T>) -> &[Tensor<T>] {
    out.recipe().map_or(&[], |recipe| recipe.args())
}

fn mark_of<Mark: 'static, T>(out: &Tensor<T>) -> Option<&Mark> {
    out.recipe()?.back_funcs.extras.mark.as_ref()?.downcast_ref()
}

/// Which of the ops in our table made `out`, if any did.
pub fn op_of<T>(out: &Tensor<T>) -> Option<&Op> {
    mark_of(out)
}

/// The definition that the op behind `out` brought, if it is a `D`.
pub fn definition_of<D: Definition<T>, T: Float>(out: &Tensor<T>) -> Option<&D> {
    let Brought::<T>::Definition(definition) = mark_of(out)? else { return None };
    (&**definition as &dyn Any).downcast_ref()
}

/// From `g`, the gradient of `out`, the gradients of the arguments at `positions` in its recipe.
#[track_caller]
pub fn rules<T: Float>(out: &Tensor<T>, positions: &[usize], g: &Tensor<T>) -> Vec<Tensor<T>> {
    let (args, mut grads) = (args_of(out), Vec::new());
    let Some(recipe) = out.recipe().filter(|_| !positions.is_empty()) else { return grads };
    if let Some(op) = op_of(out) {
        for &i in positions {
            grads.push(unbroadcast(built_in(op, g, out, args, i), args[i].shape()));
        }
        return grads;
    }
    let rule = match mark_of(out) {
        Some(Brought::Rule(rule)) => rule,
        Some(Brought::Definition(definition)) => return rerun(&**definition, positions, g, out),
        None => panic!(
            "grad: the custom op {recipe} has backward functions on arrays only, which record nothing; \
             add `.with_rule(|grad_out, out, args, position| …)`, in tensor ops, to the `BackFuncs` \
             that it gives `wrap_forward_fn` (`Tensor::unary` and `binary` take no rule)"
        ),
    };
    for &position in positions {
        let grad = rule.at(position, g, out, args);
        let (got, want) = (grad.shape(), args[position].shape());
        assert!(
            got == want,
            "grad: the rule of {recipe} gave argument {position} a gradient of shape {got:?}, not {want:?}; \
             if the op broadcasts, its rule must sum over the copies"
        );
        grads.push(grad);
    }
    grads
}
