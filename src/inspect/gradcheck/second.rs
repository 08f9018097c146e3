//! Checking second derivatives: a gradient from `grad` is one more function to [`gradcheck`].

use super::evidence::probe;
use super::nudge::{Function, Subject};
use super::{GradcheckError, gradcheck};
use crate::array::Array;
use crate::autograd::{Tensor, topological_sort, with_grad};
use crate::escape::printable;
use crate::higher_order::{grads_with, rules};

/// From the inputs and a `grad_out`, a gradient.
type Gradient<'a> = &'a dyn Fn(&[Tensor<f64>], &Tensor<f64>) -> Tensor<f64>;

/// [`gradcheck`] for the first derivatives of `f`, and then for the second, as [`grad`](crate::grad)
/// gives them. Use it on a custom op's [rule](crate::autograd::BackFuncs::with_rule).
///
/// ```
/// # use ndgrad::prelude::*;
/// use ndgrad::autograd::{BackFuncs, wrap_forward_fn};
/// use ndgrad::inspect::gradgradcheck;
///
/// let x = [Array::from([0.5, 1.0, 2.0])];
/// gradgradcheck(|x| x[0].sin().exp(), &x).unwrap();
///
/// // This rule computes the cosine on the array, where no graph records it.
/// let sin = |x: &Tensor<f64>| {
///     let back = BackFuncs::unary(|g, _, x| g * x.cos()).with_rule(|g, _, x, _| g * x[0].array().cos());
///     wrap_forward_fn("my_sin", [x], &[], x.array().sin(), back)
/// };
/// let error = gradgradcheck(|x| sin(&x[0]).exp(), &x).unwrap_err().to_string();
/// assert!(error.contains("the rule of my_sin at "));
/// ```
///
/// # Errors
/// As for [`gradcheck`]; or the op whose rule differs from its backward function, or has the right
/// values but the wrong derivative.
///
/// # Panics
/// If a custom op has no rule.
#[inline]
pub fn gradgradcheck(
    f: impl Fn(&[Tensor<f64>]) -> Tensor<f64>,
    inputs: &[Array<f64>],
) -> Result<(), GradcheckError> {
    gradcheck(&f, inputs)?;
    with_grad(|| check(&f, inputs))
        .map_err(|problem| GradcheckError(format!("gradgradcheck failed: {problem}")))
}

#[inline]
fn check(f: Function, inputs: &[Array<f64>]) -> Result<(), String> {
    let out = Subject::new(f, inputs).out;
    // Each argument that needs a gradient: its op's result, that result's place in the
    // topological order, the argument's position, and what an error calls the rule.
    let mut links = Vec::new();
    for (place, tensor) in topological_sort(&out).into_iter().enumerate() {
        let Some(recipe) = tensor.recipe() else { continue };
        for (position, _) in recipe.parents() {
            let name = printable(format!("the rule of {recipe}, for argument {position},"));
            let g = probe(tensor.array(), 0);
            let want = recipe.grad_of(position, &g, tensor.array());
            if !rules(tensor, &[position], &g.into())[0].array().allclose(&want, 1e-7, 1e-9) {
                return Err(format!("{name} differs from its backward function"));
            }
            links.push((tensor, place, position, name));
        }
    }

    // The gradient that is sent back is an input too, since a rule must be right in that as well.
    let check_with = |grad_out: Array<f64>, gradient: Gradient| {
        let last = inputs.len();
        gradcheck(|x| gradient(&x[..last], &x[last]), &[inputs, &[grad_out]].concat())
    };
    let whole = check_with(probe(out.array(), 0), &|x, g| {
        Tensor::concat(grads_with(&f(x), x, g).iter().map(|grad| grad.flatten(0, -1)), 0)
    });
    let Err(error) = whole else { return Ok(()) };
    for (tensor, place, position, name) in links {
        let alone = |x: &[Tensor<f64>], g: &Tensor<f64>| {
            rules(topological_sort(&f(x))[place], &[position], g).remove(0)
        };
        if check_with(probe(tensor.array(), 0), &alone).is_err() {
            return Err(format!(
                "{name} has the right values but not the right derivative\n  \
                 compute it from the tensors that it is given, not from their arrays or a `detach`; \
                 or else an input is at a kink"
            ));
        }
    }
    Err(format!("no one rule is at fault, but the gradient fails its own check:\n{error}"))
}
