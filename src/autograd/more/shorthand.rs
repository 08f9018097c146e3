//! Short ways to record a custom op.

use crate::autograd::{BackFuncs, Tensor, wrap_forward_fn};
use crate::{Array, Float};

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

impl<T, Args> Default for BackFuncs<T, Args> {
    fn default() -> Self {
        Self::new()
    }
}
