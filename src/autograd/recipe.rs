//! Step 3: the record of how a tensor was made. Recipes are the edges of the graph.

use std::fmt::Debug;

use super::{BackFuncs, Tensor, extras};
use crate::array::Array;
use crate::number::Float;

/// An op's settings by name, such as `&[("axis", &1)]`. They are kept as text, for people to
/// read; a backward function captures the values that it needs.
pub type Kwargs<'a> = &'a [(&'static str, &'a dyn Debug)];

/// How a tensor was made: by which function, from which arguments, at which line.
///
/// ```
/// # use ndgrad::prelude::*;
/// let x = Tensor::new([1.0, 2.0]).requires_grad();
/// let y = 3.0 * &x;
/// let recipe = y.recipe().unwrap();
/// assert_eq!((recipe.func(), recipe.args().len()), ("multiply", 2));
/// let positions: Vec<usize> = recipe.parents().map(|(position, _)| position).collect();
/// assert_eq!(positions, [1]); // The 3 needs no gradient.
/// ```
pub struct Recipe<T = f32> {
    args: Vec<Tensor<T>>,
    pub(crate) back_funcs: BackFuncs<T>,
    pub(super) extras: extras::OfRecipe,
}

impl<T> Recipe<T> {
    /// Every argument, as it was at the time of the call.
    pub fn args(&self) -> &[Tensor<T>] {
        &self.args
    }

    /// The arguments that need a gradient, with their positions.
    pub fn parents(&self) -> impl Iterator<Item = (usize, &Tensor<T>)> {
        self.args.iter().enumerate().filter(|(_, arg)| arg.needs_grad())
    }
}

impl<T: Float> Recipe<T> {
    /// Records a call of `func`, made at the caller's line.
    #[track_caller]
    pub fn new<Args>(
        func: &'static str,
        args: &[&Tensor<T>],
        kwargs: Kwargs,
        back_funcs: BackFuncs<T, Args>,
    ) -> Self {
        Self {
            args: args.iter().map(|&arg| arg.clone()).collect(),
            back_funcs: back_funcs.for_any_args(), // This changes only the type.
            extras: extras::OfRecipe::new(func, kwargs),
        }
    }

    /// One link of the chain rule: from the gradient of the op's result `out`, the gradient of
    /// the argument at `position`.
    ///
    /// # Panics
    /// If there is no backward function for `position`, or it returns the wrong shape.
    #[track_caller]
    pub fn grad_of(&self, position: usize, grad_out: &Array<T>, out: &Array<T>) -> Array<T> {
        let Some(back) = self.back_funcs.get(position) else {
            panic!("backward: {self} has no backward function for argument {position}")
        };
        // `args` is a list of the array of each of `self.args`.
        let grad = self.with_arrays_of_args(|args| back(grad_out, out, args));
        let (got, want) = (grad.shape(), self.args[position].shape());
        assert!(
            got == want,
            "backward: {self} gave argument {position} a gradient of shape {got:?}, not {want:?}; \
             if the op broadcasts, its backward function must unbroadcast"
        );
        grad
    }
}

/// Left to itself, dropping a tensor drops its recipe, which drops its arguments, and so on: one
/// nested call for each op, until a long chain overflows the stack. This does it in a loop.
impl<T> Drop for Recipe<T> {
    fn drop(&mut self) {
        // The backward function of a user's op may hold a clone of an argument, and must not be its last owner.
        self.back_funcs = BackFuncs::new();
        let mut doomed = std::mem::take(&mut self.args);
        while let Some(tensor) = doomed.pop() {
            if let Some(mut recipe) = tensor.into_recipe_if_last() {
                doomed.append(&mut recipe.args);
            }
        }
    }
}
