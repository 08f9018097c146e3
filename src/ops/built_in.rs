//! [`Tensor::unary`] and [`Tensor::binary`] for our own ops. They differ only by a mark, which
//! tells [`grad`](crate::grad) that the op's name may be looked up in its table of rules.
//! [`jointly`] is for an op that finds the gradients of all its arguments at once.

use std::sync::{Arc, Mutex};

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

/// The backward functions of an op whose `back(grad_out, out, args)` gives every gradient in one
/// pass. The first to be called runs it, and leaves the other results for the rest to collect.
pub fn jointly<T: Float, Args, const N: usize>(
    args: [&Tensor<T>; N],
    back: impl Fn(&Array<T>, &Array<T>, [&Array<T>; N]) -> [Array<T>; N] + Send + Sync + 'static,
) -> BackFuncs<T, Args> {
    // Each gradient waits with the arrays that it came from, which keeps their ids from being reused.
    let waiting = Mutex::new([const { None::<(Vec<Array<T>>, Array<T>)> }; N]);
    let (shared, wanted) = (Arc::new((back, waiting)), args.map(Tensor::needs_grad));
    let mut table = BackFuncs::new();
    for position in 0..N {
        let shared = shared.clone();
        table.add(position, move |grad_out, out, args| {
            let (back, waiting) = &*shared;
            let given = Vec::from_iter([grad_out, out].iter().chain(args).map(|&x| x.clone()));
            if let Some((from, grad)) = waiting.lock().unwrap()[position].take()
                && from.iter().map(Array::id).eq(given.iter().map(Array::id))
            {
                return grad;
            }
            let grads = back(grad_out, out, std::array::from_fn(|i| args[i]));
            let keep =
                |i: usize| (i != position && wanted[i]).then(|| (given.clone(), grads[i].clone()));
            *waiting.lock().unwrap() = std::array::from_fn(keep);
            grads[position].clone()
        });
    }
    table
}
