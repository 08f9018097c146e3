//! What the nudges show of one op.
//!
//! Under all the nudges together, each element has a vector of slopes, and what the chain rule
//! fails to explain is a vector too: the *residual*.

use super::nudge::Subject;
use crate::autograd::{Recipe, Tensor};
use crate::{Array, Rng};

/// A residual this much smaller than before counts as gone.
pub const GONE: f64 = 1e-4;

/// How one op's result and arguments move: a row for each element, and a column for each nudge.
pub struct Evidence<'a> {
    pub recipe: &'a Recipe<f64>,
    pub out: &'a Array<f64>,
    pub out_slopes: Array<f64>,
    pub arg_slopes: Vec<Array<f64>>,
}

/// A `grad_out` with no pattern that could hide a mistake. It is 0 where `out` is not finite.
#[inline]
pub fn probe(out: &Array<f64>, seed: u64) -> Array<f64> {
    let random = Array::uniform(out.shape(), 0.5, 1.5, &mut Rng::new(seed));
    random.masked_fill(&out.map(|x| !x.is_finite()), 0.0)
}

impl<'a> Evidence<'a> {
    /// For `tensor`, which stands at `place` in the topological order.
    #[inline]
    pub fn gather(subject: &Subject, place: usize, tensor: &'a Tensor<f64>) -> Self {
        let recipe = tensor.recipe().expect("only an op is blamed");
        let (mut of_out, mut of_args) = (Vec::new(), vec![Vec::new(); recipe.args().len()]);
        for nudge in subject.nudges() {
            let moved = nudge.line_up(&subject.out).map(|mut graph| graph.swap_remove(place));
            let Some(moved) = moved.filter(|moved| !moved.kinks().any()) else { continue };
            of_out.push(moved.slopes());
            for (columns, arg) in of_args.iter_mut().zip(moved.args()) {
                columns.push(arg.slopes());
            }
        }
        let matrix = |(columns, tensor): (Vec<Array<f64>>, &Tensor<f64>)| {
            let values = Vec::from_iter(columns.iter().flat_map(Array::iter));
            Array::from_vec(values, [columns.len(), tensor.array().len()]).t().contiguous()
        };
        let arg_slopes = of_args.into_iter().zip(recipe.args()).map(matrix).collect();
        Self { recipe, out: tensor.array(), out_slopes: matrix((of_out, tensor)), arg_slopes }
    }

    /// What the backward function for `position` returns.
    #[inline]
    pub fn claim(&self, position: usize, grad_out: &Array<f64>) -> Array<f64> {
        self.recipe.grad_of(position, grad_out, self.out)
    }

    /// The part of the output's slopes that this gradient of one argument accounts for.
    #[inline]
    pub fn effect(&self, position: usize, grad: &Array<f64>) -> Array<f64> {
        grad.reshape([grad.len()]).matmul(&self.arg_slopes[position])
    }

    /// The part that no backward function accounts for.
    #[inline]
    pub fn residual(&self, grad_out: &Array<f64>) -> Array<f64> {
        let measured = grad_out.reshape([grad_out.len()]).matmul(&self.out_slopes);
        self.parents().fold(measured, |rest, i| rest - self.effect(i, &self.claim(i, grad_out)))
    }

    #[inline]
    pub fn parents(&self) -> impl Iterator<Item = usize> {
        self.recipe.parents().map(|(position, _)| position)
    }
}
