//! Step 4: an op's backward functions, one for each argument position.
//!
//! In Python this is one global table, `BACK_FUNCS[op, position]`. Rust has no generic statics
//! and no dependable identity for functions, so each op brings its own row of that table.

use std::any::Any;
use std::marker::PhantomData;

use super::{Role, Tensor};
use crate::array::Array;
use crate::number::Float;

/// A backward function: from `(grad_out, out, args)`, the gradient of one argument.
pub type BackFn<T> = dyn Fn(&Array<T>, &Array<T>, &[&Array<T>]) -> Array<T> + Send + Sync;

/// A backward function of `(total, grad_out, args)`. It adds its gradient to the argument's total
/// so far, which is `None` at first.
type AddInto<T> = dyn Fn(&mut Option<Array<T>>, &Array<T>, &[Tensor<T>]) + Send + Sync;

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
    by_position: Vec<Option<Box<BackFn<T>>>>,
    /// See [`adding_into`](Self::adding_into).
    pub(super) add_into: Option<(usize, Box<AddInto<T>>)>,
    /// If not, the functions are given an empty list of arguments.
    pub(crate) reads_args: bool,
    pub(super) differentiable: bool,
    pub(super) role: Role,
    /// See [`marked`](Self::marked).
    pub(crate) mark: Option<Box<dyn Any + Send + Sync>>,
    covers: PhantomData<Args>,
}

impl<T, Args> BackFuncs<T, Args> {
    /// An empty table, to [`add`](Self::add) to. This suits an op with any number of arguments.
    pub fn new() -> Self {
        Self {
            by_position: Vec::new(),
            add_into: None,
            reads_args: true,
            differentiable: true,
            role: Role::Ordinary,
            mark: None,
            covers: PhantomData,
        }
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
        if self.by_position.len() <= position {
            self.by_position.resize_with(position + 1, Option::default);
        }
        self.by_position[position] = Some(Box::new(back));
    }

    /// The backward function for the argument at `position`, if it has one.
    #[doc(alias = "get_back_func")]
    pub fn get(&self, position: usize) -> Option<&BackFn<T>> {
        self.by_position.get(position)?.as_deref()
    }

    /// Gives the argument at `position` a second backward function, which adds the same gradient
    /// straight into the total. That spares an array, and a port can do without it.
    pub(crate) fn adding_into(
        self,
        position: usize,
        add: impl Fn(&mut Option<Array<T>>, &Array<T>, &[Tensor<T>]) + Send + Sync + 'static,
    ) -> Self {
        Self { add_into: Some((position, Box::new(add))), ..self }
    }

    /// Tells observers what the op is for. The engine itself takes no notice.
    pub(crate) fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// Marks the op as one of ours, and keeps its `settings`, so that [`grad`](crate::grad) can look
    /// up its rule. The twelve steps have no use for this.
    pub(crate) fn marked(self, settings: impl Any + Send + Sync) -> Self {
        Self { mark: Some(Box::new(settings)), ..self }
    }

    pub(super) fn for_any_args(self) -> BackFuncs<T> {
        let Self { by_position, add_into, reads_args, differentiable, role, mark, .. } = self;
        let covers = PhantomData;
        BackFuncs { by_position, add_into, reads_args, differentiable, role, mark, covers }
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

    /// For an op that uses only a part of its one argument, such as a row. `add_into` adds
    /// `grad_out` to that part of a total; the whole gradient is that, added to zeros.
    /// A port can start from those zeros every time, and use [`unary`](Self::unary).
    pub(crate) fn for_part(
        add_into: impl Fn(&mut Array<T>, &Array<T>) + Clone + Send + Sync + 'static,
    ) -> Self
    where
        T: Float,
    {
        let add_to_zeros = add_into.clone();
        let whole = Self::unary(move |grad_out, _, x| {
            let mut grad = x.zeros_like();
            add_to_zeros(&mut grad, grad_out);
            grad
        });
        whole.adding_into(0, move |total, grad_out, args| {
            add_into(total.get_or_insert_with(|| args[0].array().zeros_like()), grad_out);
        })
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

impl<T, Args> Default for BackFuncs<T, Args> {
    fn default() -> Self {
        Self::new()
    }
}
