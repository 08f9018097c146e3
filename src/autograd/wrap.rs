//! Step 7: the one wrapper that makes an array function into a tensor function.

use std::panic::Location;

use super::{BackFuncs, Event, Kwargs, Recipe, Role, Tensor, is_grad_enabled, notify};
use crate::array::Array;
use crate::float::Float;

/// Boxes `out`, which the array function `func` computed from `args`, as a tensor. If a gradient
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
    let (args, location, role) = (args.as_ref(), Location::caller(), back_funcs.role);
    let out = box_result(func, args, kwargs, out, back_funcs.for_any_args());
    notify(|| {
        let args = args.iter().map(|&arg| arg.clone()).collect();
        Event::Forward { func, args, out: out.clone(), location, role }
    });
    out
}

#[track_caller]
fn box_result<T: Float>(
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

    /// The same values as a constant: no gradient flows back through the result.
    #[track_caller]
    pub fn detach(&self) -> Self {
        // A constant has no forward-mode derivative either, and a cast drops that.
        let values = if T::IS_DUAL { self.array().cast() } else { self.array().clone() };
        let back = BackFuncs::not_differentiable().with_role(Role::Detach);
        wrap_forward_fn("detach", [self], &[], values, back)
    }
}
