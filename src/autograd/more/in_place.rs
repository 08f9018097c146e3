//! Adding a gradient straight into its total. A loop over the n rows of a matrix would otherwise
//! make n whole arrays, nearly all zeros. This saves work, and changes nothing but the rounding.

use super::IdMap;
use super::observe::is_observed;
use crate::array::Array;
use crate::autograd::{BackFuncs, Recipe, Tensor};
use crate::number::Float;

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

impl<T, Args> BackFuncs<T, Args> {
    /// Gives the argument at `position` a second backward function, which adds in place.
    pub(crate) fn adding_into(
        &mut self,
        position: usize,
        add: impl Fn(Option<Array<T>>, &Array<T>, &[Tensor<T>]) -> Array<T> + Send + Sync + 'static,
    ) {
        self.extras.add_into = Some((position, Box::new(add)));
    }
}

impl<T: Float> BackFuncs<T, [&Tensor<T>; 1]> {
    /// For an op that uses only a part of its one argument, such as a row. `add_into(grad, grad_out)`
    /// is given zeros of the argument's shape, or its total so far, and adds to that part.
    pub(crate) fn for_part(
        add_into: impl Fn(&mut Array<T>, &Array<T>) + Clone + Send + Sync + 'static,
    ) -> Self {
        let add = move |total: Option<Array<T>>, grad_out: &Array<T>, x: &Array<T>| {
            let mut total = total.unwrap_or_else(|| x.zeros_like());
            add_into(&mut total, grad_out);
            total
        };
        let add_to_zeros = add.clone();
        let mut table = Self::unary(move |grad_out, _, x| add_to_zeros(None, grad_out, x));
        table.adding_into(0, move |total, grad_out, args| add(total, grad_out, args[0].array()));
        table
    }
}
