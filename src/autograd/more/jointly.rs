//! For an op that finds the gradients of all its arguments at once.

use std::sync::{Arc, Mutex};

use crate::autograd::{BackFuncs, Tensor};
use crate::{Array, Float};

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
