//! Adding a gradient straight into its total. A loop over the n rows of a matrix would otherwise
//! make n whole arrays, nearly all zeros. This saves work, and changes nothing but the rounding.

use super::IdMap;
use super::extras::OfOp;
use super::observe::is_observed;
use crate::autograd::{Recipe, Tensor};
use crate::{Array, Float};

/// From `(total, grad_out, args)`, an argument's total so far with its gradient added.
pub type AddInto<T> = dyn Fn(Option<Array<T>>, &Array<T>, &[Tensor<T>]) -> Array<T> + Send + Sync;

/// Adds the share of the argument at `position` to its pending total, if the op knows how.
pub fn add_in_place<T: Float>(
    pending: &mut IdMap<Array<T>>,
    recipe: &Recipe<T>,
    position: usize,
    grad_out: &Array<T>,
) -> bool {
    match &recipe.back_funcs.extras.add_into {
        // An observer wants to see each gradient whole.
        Some((at, add_into)) if *at == position && !is_observed() => {
            let id = recipe.args()[position].id();
            let total = add_into(pending.remove(&id), grad_out, recipe.args());
            pending.insert(id, total);
            true
        }
        _ => false,
    }
}

impl<T> Recipe<T> {
    /// `total` with the gradient of the op's argument added, if it knows how to do that in place.
    pub(crate) fn add_into(
        &self,
        total: Option<Array<T>>,
        grad_out: &Array<T>,
    ) -> Option<Array<T>> {
        let (_, add_into) = self.back_funcs.extras.add_into.as_ref()?;
        Some(add_into(total, grad_out, self.args()))
    }
}

impl<T: Float, Args> OfOp<T, Args> {
    /// Gives the argument at `position` a second backward function, which adds in place.
    pub fn add_into(
        &mut self,
        position: usize,
        add: impl Fn(Option<Array<T>>, &Array<T>, &[Tensor<T>]) -> Array<T> + Send + Sync + 'static,
    ) {
        self.add_into = Some((position, Box::new(add)));
    }

    /// The same for [`for_part`](crate::autograd::BackFuncs::for_part), whose function is given the
    /// total so far in place of zeros.
    pub fn add_into_part(
        &mut self,
        add: impl Fn(&mut Array<T>, &Array<T>) + Send + Sync + 'static,
    ) {
        self.add_into(0, move |total, grad_out, args| {
            let mut total = total.unwrap_or_else(|| args[0].array().zeros_like());
            add(&mut total, grad_out);
            total
        });
    }
}
