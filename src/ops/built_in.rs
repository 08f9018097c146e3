//! [`Tensor::unary`] and [`Tensor::binary`] for our own ops. They differ only by a mark, which
//! tells [`grad`](crate::grad) that the op's name may be looked up in its table of rules.

use super::common::*;

#[track_caller]
pub fn unary<T: Float>(
    func: &'static str,
    x: &Tensor<T>,
    out: Array<T>,
    back: impl Fn(&Array<T>, &Array<T>, &Array<T>) -> Array<T> + Send + Sync + 'static,
) -> Tensor<T> {
    wrap_forward_fn(func, [x], &[], out, BackFuncs::unary(back).marked(()))
}

#[track_caller]
pub fn binary<T: Float>(
    func: &'static str,
    x: &Tensor<T>,
    y: &Tensor<T>,
    out: Array<T>,
    back0: impl Fn(&Array<T>, &Array<T>, &Array<T>, &Array<T>) -> Array<T> + Send + Sync + 'static,
    back1: impl Fn(&Array<T>, &Array<T>, &Array<T>, &Array<T>) -> Array<T> + Send + Sync + 'static,
) -> Tensor<T> {
    wrap_forward_fn(func, [x, y], &[], out, BackFuncs::binary(back0, back1).marked(()))
}
