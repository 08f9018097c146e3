//! Which argument's backward function is at fault?
//!
//! Under all the nudges together, each element has a vector of slopes, and what the chain rule
//! fails to explain is a vector too: the *residual*. An error in one argument's gradient can only
//! add up multiples of that argument's slopes. So a part of the residual that lies outside the
//! span of the *other* arguments' slopes must be this one's fault.

use super::Report;
use super::mistake::{Mistake, guess};
use super::nudge::Subject;
use super::span::{Span, norm, rows};
use crate::array::Array;
use crate::autograd::{Recipe, Tensor};
use crate::rng::Rng;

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
            let graph = nudge.line_up(&subject.out);
            let smooth =
                graph.as_ref().map(|graph| &graph[place]).filter(|moved| !moved.kinks().any());
            let Some(moved) = smooth else { continue };
            of_out.push(moved.slopes());
            of_args
                .iter_mut()
                .zip(moved.args())
                .for_each(|(columns, arg)| columns.push(arg.slopes()));
        }
        let matrix = |columns: &[Array<f64>], tensor: &Tensor<f64>| {
            let values = Vec::from_iter(columns.iter().flat_map(Array::iter));
            Array::from_vec(values, [columns.len(), tensor.array().len()]).t().contiguous()
        };
        let arg_slopes =
            of_args.iter().zip(recipe.args()).map(|(columns, arg)| matrix(columns, arg));
        Self {
            recipe,
            out: tensor.array(),
            out_slopes: matrix(&of_out, tensor),
            arg_slopes: arg_slopes.collect(),
        }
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
    fn parents(&self) -> impl Iterator<Item = usize> {
        self.recipe.parents().map(|(position, _)| position)
    }

    /// The span of the slopes of the chosen arguments.
    fn span(&self, chosen: impl Fn(usize) -> bool) -> Span {
        let chosen = (0..self.arg_slopes.len()).filter(|&i| chosen(i));
        Span::new(&Vec::from_iter(chosen.flat_map(|i| rows(&self.arg_slopes[i]))))
    }

    #[inline]
    pub fn report(&self) -> Report {
        let (recipe, grad_out) = (self.recipe, probe(self.out, 0));
        if let Some(i) = self.parents().find(|&i| !norm(&self.claim(i, &grad_out)).is_finite()) {
            return vec![format!("{recipe} gives argument {i} a gradient that is NaN or infinite")];
        }
        let residual = self.residual(&grad_out);
        let explains = |span: &Span| norm(&span.remove_from(&residual)) <= GONE * norm(&residual);
        if !explains(&self.span(|_| true)) {
            return vec![format!("{recipe} uses a tensor that it does not list as an argument")];
        }
        for i in self.parents() {
            let others = self.span(|other| other != i);
            if !explains(&others) {
                return self.blame(&[i], guess(self, i, &others));
            }
        }

        // The arguments move together, as in f(x, x), so nothing is proved. Take the best guess.
        let could_be_alone = |&i: &usize| explains(&self.span(|own| own == i));
        let mut suspects = Vec::from_iter(self.parents().filter(could_be_alone));
        if suspects.is_empty() {
            suspects.extend(self.parents());
        }
        let guesses = suspects.iter().filter_map(|&i| Some((guess(self, i, &Span::new(&[]))?, i)));
        let mut report = match guesses.reduce(|best, next| if next < best { next } else { best }) {
            Some((mistake, i)) => self.blame(&[i], Some(mistake)),
            None => self.blame(&suspects, None),
        };
        if suspects.len() > 1 {
            report
                .push("its arguments move together here; to be sure which, check it alone".into());
        }
        report
    }

    #[inline]
    fn blame(&self, positions: &[usize], mistake: Option<Mistake>) -> Report {
        let positions = Vec::from_iter(positions.iter().map(usize::to_string)).join(" or ");
        let unknown = "none of the usual ones; derive the formula again";
        vec![
            format!("{} has a wrong backward function for argument {positions}", self.recipe),
            format!("likely mistake: {}", mistake.map_or(unknown.into(), |m| m.to_string())),
        ]
    }
}
