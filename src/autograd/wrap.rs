//! Step 7: the one wrapper that makes an array function into a tensor function.

use super::observe::notify_forward;
use super::{BackFuncs, Kwargs, Recipe, Tensor, is_grad_enabled};
use crate::array::Array;
use crate::number::Float;

/// Makes a tensor of `out`, which the array function `func` computed from `args`. If a gradient
/// could flow through it, the tensor gets a [`Recipe`]; otherwise it is a constant.
///
/// Every built-in op goes through here, and so can yours. Mark it `#[track_caller]`, so that the
/// recipe and any shape error name the line that used it. (That is why this takes the result and
/// not the function: the caller's line is lost through a closure.)
///
/// ```
/// # use ndgrad::prelude::*;
/// use ndgrad::autograd::{BackFuncs, wrap_forward_fn};
///
/// #[track_caller]
/// fn cube(x: &Tensor) -> Tensor {
///     let back = BackFuncs::unary(|grad_out, _out, x| grad_out * 3.0 * x * x);
///     wrap_forward_fn("cube", [x], &[], x.array().powf(3.0), back)
/// }
///
/// let x = Tensor::new(2.0).requires_grad();
/// cube(&x).backward();
/// assert_eq!(x.grad().unwrap().item(), 12.0);
/// ```
#[doc(alias = "Function", alias = "custom_op")]
#[track_caller]
pub fn wrap_forward_fn<'a, T: Float, Args: AsRef<[&'a Tensor<T>]>>(
    func: &'static str,
    args: Args,
    kwargs: Kwargs,
    out: Array<T>,
    back_funcs: BackFuncs<T, Args>,
) -> Tensor<T> {
    let (role, differentiable) = (back_funcs.role, back_funcs.differentiable);
    let mut out = record_if_needed(func, args.as_ref(), kwargs, out, back_funcs.for_any_args());
    let has_a_past = |arg: &&Tensor<T>| arg.needs_grad() || arg.went_unrecorded;
    out.went_unrecorded =
        differentiable && !out.needs_grad() && args.as_ref().iter().any(has_a_past);
    notify_forward(func, role, args.as_ref(), &out);
    out
}

/// `out` with a recipe, or as a constant if no gradient will ever be asked of it.
#[track_caller]
fn record_if_needed<T: Float>(
    func: &'static str,
    args: &[&Tensor<T>],
    kwargs: Kwargs,
    out: Array<T>,
    back_funcs: BackFuncs<T>,
) -> Tensor<T> {
    let needs_grad =
        back_funcs.differentiable && is_grad_enabled() && args.iter().any(|arg| arg.needs_grad());
    if needs_grad {
        Tensor::from_recipe(out, Recipe::new(func, args, kwargs, back_funcs))
    } else {
        Tensor::from(out)
    }
}

impl<T: Float> Tensor<T> {
    /// [`wrap_forward_fn`] for an op with one argument and no settings.
    #[track_caller]
    pub fn unary(
        func: &'static str,
        x: &Self,
        out: Array<T>,
        back: impl Fn(&Array<T>, &Array<T>, &Array<T>) -> Array<T> + Send + Sync + 'static,
    ) -> Self {
        wrap_forward_fn(func, [x], &[], out, BackFuncs::unary(back))
    }

    /// [`wrap_forward_fn`] for an op with two arguments and no settings.
    #[track_caller]
    pub fn binary(
        func: &'static str,
        x: &Self,
        y: &Self,
        out: Array<T>,
        back0: impl Fn(&Array<T>, &Array<T>, &Array<T>, &Array<T>) -> Array<T> + Send + Sync + 'static,
        back1: impl Fn(&Array<T>, &Array<T>, &Array<T>, &Array<T>) -> Array<T> + Send + Sync + 'static,
    ) -> Self {
        wrap_forward_fn(func, [x, y], &[], out, BackFuncs::binary(back0, back1))
    }
}
