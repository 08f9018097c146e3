//! Step 3: the record of how a tensor was made. Recipes are the edges of the graph.

use std::fmt::{self, Debug};
use std::panic::Location;

use super::{BackFuncs, Tensor};
use crate::array::{Array, Dims};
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
    func: &'static str,
    args: Vec<Tensor<T>>,
    kwargs: Vec<(&'static str, String)>,
    /// The positions of the arguments that need a gradient.
    parents: Dims,
    back_funcs: BackFuncs<T>,
    location: &'static Location<'static>,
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
            func,
            args: args.iter().map(|&arg| arg.clone()).collect(),
            kwargs: kwargs.iter().map(|&(name, value)| (name, format!("{value:?}"))).collect(),
            parents: (0..args.len()).filter(|&position| args[position].needs_grad()).collect(),
            back_funcs: back_funcs.for_any_args(),
            location: Location::caller(),
        }
    }

    /// The name of the op.
    pub fn func(&self) -> &'static str {
        self.func
    }

    /// Every argument, as it was at the time of the call.
    pub fn args(&self) -> &[Tensor<T>] {
        &self.args
    }

    /// The op's settings, such as the axes of a sum.
    pub fn kwargs(&self) -> &[(&'static str, String)] {
        &self.kwargs
    }

    /// The arguments that need a gradient, with their positions.
    pub fn parents(&self) -> impl Iterator<Item = (usize, &Tensor<T>)> {
        self.parents.iter().map(|&position| (position, &self.args[position]))
    }

    /// The line that called the op.
    pub fn location(&self) -> &'static Location<'static> {
        self.location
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
        // The last case would do for all. The others spare it the making of a list.
        let grad = match &self.args[..] {
            _ if !self.back_funcs.reads_args => back(grad_out, out, &[]),
            [x, y] => back(grad_out, out, &[x.array(), y.array()]),
            args => back(grad_out, out, &Vec::from_iter(args.iter().map(Tensor::array))),
        };
        let (got, want) = (grad.shape(), self.args[position].shape());
        assert!(
            got == want,
            "backward: {self} gave argument {position} a gradient of shape {got:?}, not {want:?}; \
             if the op broadcasts, its backward function must unbroadcast"
        );
        grad
    }

    pub(crate) fn back_funcs(&self) -> &BackFuncs<T> {
        &self.back_funcs
    }
}

/// Left to itself, dropping a tensor drops its recipe, which drops its arguments, and so on: one
/// nested call for each op, until a long chain overflows the stack. This does it in a loop.
impl<T> Drop for Recipe<T> {
    fn drop(&mut self) {
        // A backward function may hold a clone of an argument, and must not be its last owner.
        self.back_funcs = BackFuncs::new();
        let mut doomed = std::mem::take(&mut self.args);
        while let Some(tensor) = doomed.pop() {
            if let Some(mut recipe) = tensor.into_recipe_if_last() {
                doomed.append(&mut recipe.args);
            }
        }
    }
}

/// Such as `sum(axes=[0], keepdim=false) at src/main.rs:7:15`.
impl<T> fmt::Display for Recipe<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kwargs: Vec<String> =
            self.kwargs.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let kwargs =
            if kwargs.is_empty() { String::new() } else { format!("({})", kwargs.join(", ")) };
        write!(f, "{}{kwargs} at {}", self.func, self.location)
    }
}

impl<T> Debug for Recipe<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Recipe({self}, parents={:?})", self.parents)
    }
}
