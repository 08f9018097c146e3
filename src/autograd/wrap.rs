//! Step 7: the one wrapper that makes an array function into a tensor function.

use super::{BackFuncs, Kwargs, Recipe, Tensor, extras, is_grad_enabled};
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
    let extras = extras::OfCall::new(func, &back_funcs);
    let mut out = record_if_needed(func, args.as_ref(), kwargs, out, back_funcs.for_any_args());
    extras.notify(args.as_ref(), &mut out);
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
