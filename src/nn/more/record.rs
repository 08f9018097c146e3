//! How the later subjects record their ops.

use crate::autograd::{Kwargs, wrap_forward_fn};
use crate::nn::common::*;

/// [`wrap_forward_fn`], for an op that must also say how [`grad`](crate::grad) passes through it.
#[track_caller]
pub fn record<'a, T: Float, Args: AsRef<[&'a Tensor<T>]>>(
    func: &'static str,
    args: Args,
    kwargs: Kwargs,
    out: Array<T>,
    back: BackFuncs<T, Args>,
    brought: Brought<T>,
) -> Tensor<T> {
    wrap_forward_fn(func, args, kwargs, out, back.bringing(brought))
}
