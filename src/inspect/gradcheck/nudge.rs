//! Running the function again, with one element of one input moved a little.

use super::element;
use crate::array::Array;
use crate::autograd::{Recipe, Tensor, topological_sort, with_grad};
use crate::higher_order::args_of;

const STEP: f64 = 1e-6;

pub type Function<'a> = &'a dyn Fn(&[Tensor<f64>]) -> Tensor<f64>;

/// The function under test, and one run of it at the given inputs.
pub struct Subject<'a> {
    pub f: Function<'a>,
    pub inputs: &'a [Array<f64>],
    pub leaves: Vec<Tensor<f64>>,
    pub out: Tensor<f64>,
}

/// The results with one element moved up, and moved down.
pub struct Nudge {
    /// Such as `inputs[1][0, 2]`.
    pub name: String,
    pub input: usize,
    pub above: Tensor<f64>,
    pub below: Tensor<f64>,
    width: f64,
}

impl<'a> Subject<'a> {
    #[inline]
    pub fn new(f: Function<'a>, inputs: &'a [Array<f64>]) -> Self {
        let leaves = Vec::from_iter(inputs.iter().map(|x| Tensor::from(x.clone()).requires_grad()));
        Self { f, inputs, out: with_grad(|| f(&leaves)), leaves }
    }

    /// One for each element of each input, in order.
    #[inline]
    pub fn nudges(&self) -> impl Iterator<Item = Nudge> {
        let elements = |input: usize| (0..self.inputs[input].len()).map(move |flat| (input, flat));
        (0..self.inputs.len()).flat_map(elements).map(|(input, flat)| self.nudge(input, flat))
    }

    #[inline]
    fn nudge(&self, input: usize, flat: usize) -> Nudge {
        let [(high, above), (low, below)] = [STEP, -STEP].map(|step| {
            let mut inputs = self.inputs.to_vec();
            let x = &mut inputs[input].as_mut_slice()[flat];
            *x += step;
            (*x, Subject::new(self.f, &inputs).out)
        });
        let name = element(&format!("inputs[{input}]"), flat, self.inputs[input].shape());
        // Adding the step rounds, so measure how far the element really moved.
        Nudge { name, input, above, below, width: high - low }
    }
}

impl Nudge {
    /// How fast each element changes between two runs, as a vector. An infinity that stays put,
    /// such as a mask's, has slope 0.
    #[inline]
    pub fn slopes(&self, above: &Tensor<f64>, below: &Tensor<f64>) -> Array<f64> {
        let width = self.width;
        let slope = |a: f64, b: f64| if a == b && a.is_infinite() { 0.0 } else { (a - b) / width };
        above.array().zip(below.array(), slope).reshape([above.array().len()])
    }

    /// The function's result in all three runs.
    #[inline]
    pub fn around<'a>(&'a self, out: &'a Tensor<f64>) -> Moved<'a> {
        Moved { nudge: self, above: &self.above, at: out, below: &self.below }
    }

    /// Each tensor of the graph behind `out`, between its counterparts in the two moved runs.
    /// There are none if those runs built another graph.
    #[inline]
    pub fn line_up<'a>(&'a self, out: &'a Tensor<f64>) -> Option<Vec<Moved<'a>>> {
        let [above, at, below] = [&self.above, out, &self.below].map(topological_sort);
        let outline = |&tensor: &&'a Tensor<f64>| {
            let arg_shapes = Vec::from_iter(args_of(tensor).iter().map(Tensor::shape));
            (tensor.recipe().map(Recipe::func), tensor.shape(), arg_shapes)
        };
        let same = |moved: &[&'a Tensor<f64>]| moved.iter().map(outline).eq(at.iter().map(outline));
        let moved = |i: usize| Moved { nudge: self, above: above[i], at: at[i], below: below[i] };
        (same(&above) && same(&below)).then(|| (0..at.len()).map(moved).collect())
    }
}

/// One tensor in all three runs.
pub struct Moved<'a> {
    nudge: &'a Nudge,
    above: &'a Tensor<f64>,
    pub at: &'a Tensor<f64>,
    below: &'a Tensor<f64>,
}

impl Moved<'_> {
    /// The slope of each element, with 0 for any that has none.
    #[inline]
    pub fn slopes(&self) -> Array<f64> {
        finite_or_zero(&self.nudge.slopes(self.above, self.below))
    }

    /// The arguments of the op that made this tensor.
    #[inline]
    pub fn args(&self) -> Vec<Self> {
        let [above, at, below] = [self.above, self.at, self.below].map(args_of);
        let arg = |i| Self { nudge: self.nudge, above: &above[i], at: &at[i], below: &below[i] };
        (0..at.len()).map(arg).collect()
    }

    /// For each element, whether its slope on the left is far from that on the right.
    #[inline]
    pub fn kinks(&self) -> Array<bool> {
        let right = self.nudge.slopes(self.above, self.at);
        let left = self.nudge.slopes(self.at, self.below);
        let gap = (&left - &right).abs() - self.at.array().abs().reshape(left.shape()) * 1e-8;
        gap.gt((left.abs() + right.abs()) * 0.01 + 1e-4)
    }
}

#[inline]
pub fn finite_or_zero(array: &Array<f64>) -> Array<f64> {
    array.map(|x| if x.is_finite() { x } else { 0.0 })
}
