//! Step 7's wrapper, as our own ops call it.
//!
//! An [`Op`] says which op this is, and holds its settings. The twelve steps make no use of it:
//! it gives a trace its words, and tells [`grad`](crate::grad) which rule to use. Where several ops
//! share one variant, it holds their name.

use super::common::*;
use crate::autograd::wrap_forward_fn;

/// Makes a tensor of `out`, which `op` computed from `args`.
#[track_caller]
pub fn wrap<'a, T: Float, Args: AsRef<[&'a Tensor<T>]>>(
    op: Op,
    args: Args,
    out: Array<T>,
    mut back_funcs: BackFuncs<T, Args>,
) -> Tensor<T> {
    back_funcs.extras.mark = Some(Box::new(op.clone()));
    let (name, settings) = op.label();
    wrap_forward_fn(name, args, &settings, out, back_funcs)
}

/// [`wrap`] for an op of one argument.
#[track_caller]
pub fn unary<T: Float>(
    op: Op,
    x: &Tensor<T>,
    out: Array<T>,
    back: impl Fn(&Array<T>, &Array<T>, &Array<T>) -> Array<T> + Send + Sync + 'static,
) -> Tensor<T> {
    wrap(op, [x], out, BackFuncs::unary(back))
}

/// [`wrap`] for an op of two.
#[track_caller]
pub fn binary<T: Float>(
    op: Op,
    x: &Tensor<T>,
    y: &Tensor<T>,
    out: Array<T>,
    back0: impl Fn(&Array<T>, &Array<T>, &Array<T>, &Array<T>) -> Array<T> + Send + Sync + 'static,
    back1: impl Fn(&Array<T>, &Array<T>, &Array<T>, &Array<T>) -> Array<T> + Send + Sync + 'static,
) -> Tensor<T> {
    wrap(op, [x, y], out, BackFuncs::binary(back0, back1))
}
