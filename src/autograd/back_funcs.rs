//! Step 4: an op's backward functions, one for each argument position.
//!
//! Each op brings its own row of the table that ARENA calls `BACK_FUNCS`. `Send + Sync` only lets a
//! graph move between threads.

use super::{Tensor, extras};
use crate::array::Array;
use crate::number::Float;

/// A backward function: from `(grad_out, out, args)`, the gradient of one argument.
pub type BackFn<T> = dyn Fn(&Array<T>, &Array<T>, &[&Array<T>]) -> Array<T> + Send + Sync;

/// The backward function for each argument position of one op.
///
/// `Args` is the type of the argument list that the functions cover. It is always inferred, and
/// a port can leave it out. All it does is to make [`unary`](Self::unary) on an op of two
/// arguments a compile error:
///
/// ```compile_fail,E0308
/// # use ndgrad::{autograd::*, ops::*};
/// let (a, b) = (Tensor::new(1.0), Tensor::new(2.0));
/// wrap_forward_fn("add", [&a, &b], &[], a.array() + b.array(), BackFuncs::unary(log_back));
/// ```
#[doc(alias = "BACK_FUNCS", alias = "BackwardFuncLookup")]
pub struct BackFuncs<T = f32, Args = ()> {
    pub(super) by_position: Vec<Option<Box<BackFn<T>>>>,
    /// If not, the op's result is always a constant.
    pub(super) differentiable: bool,
    pub(crate) extras: extras::OfOp<T, Args>,
}

impl<T, Args> BackFuncs<T, Args> {
    /// An empty table, to [`add`](Self::add) to. This suits an op with any number of arguments.
    pub fn new() -> Self {
        Self { by_position: Vec::new(), differentiable: true, extras: extras::OfOp::new() }
    }

    /// For an op that passes no gradient back, such as rounding. Its result is a constant.
    pub fn not_differentiable() -> Self {
        Self { differentiable: false, ..Self::new() }
    }

    /// Sets the backward function for the argument at `position`.
    #[doc(alias = "add_into_func")]
    pub fn add(
        &mut self,
        position: usize,
        back: impl Fn(&Array<T>, &Array<T>, &[&Array<T>]) -> Array<T> + Send + Sync + 'static,
    ) {
        while self.by_position.len() <= position {
            self.by_position.push(None);
        }
        self.by_position[position] = Some(Box::new(back));
    }

    /// The backward function for the argument at `position`, if it has one.
    #[doc(alias = "get_back_func")]
    pub fn get(&self, position: usize) -> Option<&BackFn<T>> {
        self.by_position.get(position)?.as_deref()
    }
}

impl<T> BackFuncs<T, [&Tensor<T>; 1]> {
    /// For an op of one argument: `back(grad_out, out, x)`.
    pub fn unary(
        back: impl Fn(&Array<T>, &Array<T>, &Array<T>) -> Array<T> + Send + Sync + 'static,
    ) -> Self {
        let mut table = Self::new();
        table.add(0, move |grad_out, out, args| back(grad_out, out, args[0]));
        table
    }

    /// For step 9's ops that take only a part of their argument. Its gradient starts as zeros, and
    /// `add_to_part(grad, grad_out)` adds `grad_out` where that part was taken from.
    pub(crate) fn for_part(
        add_to_part: impl Fn(&mut Array<T>, &Array<T>) + Clone + Send + Sync + 'static,
    ) -> Self
    where
        T: Float,
    {
        let add = add_to_part.clone();
        let mut table = Self::unary(move |grad_out, _, x| {
            let mut grad = x.zeros_like();
            add(&mut grad, grad_out);
            grad
        });
        table.extras.add_into_part(add_to_part);
        table
    }
}

impl<T> BackFuncs<T, [&Tensor<T>; 2]> {
    /// For an op of two arguments: `back0(grad_out, out, x, y)` gives the gradient of `x`, and
    /// `back1` that of `y`.
    pub fn binary(
        back0: impl Fn(&Array<T>, &Array<T>, &Array<T>, &Array<T>) -> Array<T> + Send + Sync + 'static,
        back1: impl Fn(&Array<T>, &Array<T>, &Array<T>, &Array<T>) -> Array<T> + Send + Sync + 'static,
    ) -> Self {
        let mut table = Self::new();
        table.add(0, move |grad_out, out, args| back0(grad_out, out, args[0], args[1]));
        table.add(1, move |grad_out, out, args| back1(grad_out, out, args[0], args[1]));
        table
    }
}
