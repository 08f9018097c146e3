//! Checking the backward pass against the definition of a derivative.
//!
//! This file is the check. The rest runs only when it fails: `blame` finds the op, `evidence`
//! measures it, `verdict` finds the argument, and `mistake` guesses what went wrong there.

mod blame;
mod evidence;
mod mistake;
mod nudge;
mod second;
mod span;
mod verdict;

use super::text::{index_of, reads_as_its_message, rounded};
use crate::array::Array;
use crate::autograd::{Tensor, walk_back};
use crate::escape::printable;
use nudge::{Nudge, Subject};
pub use second::gradgradcheck;

/// Checks every ∂output/∂input of `f` at `inputs`: backprop must agree with the central
/// difference (f(x + h) − f(x − h)) / 2h, for h = 10⁻⁶.
///
/// The output may have any shape. `f` runs twice for each element of the inputs, and backward once
/// for each element of the output, so keep them small. A derivative may be off by 10⁻⁶, plus 10⁻⁵
/// of itself, plus 10⁻⁹ of the output, so a mistake in a vanishing gradient goes unseen. Choose
/// values near 1, and away from kinks such as `relu`'s at 0.
///
/// ```
/// # use ndgrad::prelude::*;
/// use ndgrad::inspect::gradcheck;
///
/// let x = [Array::from([0.5, 1.0, 2.0])];
/// gradcheck(|x| x[0].cos().exp(), &x).unwrap();
///
/// let cos = |x: &Tensor<f64>| Tensor::unary("my_cos", x, x.array().cos(), |g, _, x| g * x.sin());
/// let error = gradcheck(|x| cos(&x[0]).exp(), &x).unwrap_err().to_string();
/// assert!(error.contains("my_cos at ") && error.contains("the sign is wrong"));
/// ```
///
/// # Errors
/// If a derivative differs. The error names the op whose backward function is at fault, its line
/// and the argument, and the likely mistake: a sign, a constant factor, a transpose, a missing
/// `unbroadcast`, an ignored `grad_out`, or `=` where gradients should add. It also tells when the
/// cause is a `detach`, a kink, or an `f` that gives another result each time.
#[inline]
pub fn gradcheck(
    f: impl Fn(&[Tensor<f64>]) -> Tensor<f64>,
    inputs: &[Array<f64>],
) -> Result<(), GradcheckError> {
    check(&Subject::new(&f, inputs)).map_err(|lines| {
        let lines = Vec::from_iter(lines.iter().map(printable));
        GradcheckError(format!("gradcheck failed: {}", lines.join("\n  ")))
    })
}

/// What [`gradcheck`] found, in words. `Debug` prints the same, so that `unwrap` reads well.
#[derive(Clone)]
pub struct GradcheckError(String);
reads_as_its_message!(GradcheckError);
impl std::error::Error for GradcheckError {}

/// The lines of an error.
type Report = Vec<String>;

#[inline]
fn check(subject: &Subject) -> Result<(), Report> {
    let out = &subject.out;
    blame::check_shapes(out)?;
    let jacobian = by_backprop(subject);
    for (column, nudge) in subject.nudges().enumerate() {
        if [&nudge.above, &nudge.below].iter().any(|moved| moved.shape() != out.shape()) {
            return Err(vec![format!("the output changes shape when {} moves", nudge.name)]);
        }
        let slopes = nudge.slopes(&nudge.above, &nudge.below);
        for (row, (slope, value)) in slopes.iter().zip(out.array().iter()).enumerate() {
            let claimed = jacobian[row][column];
            if !agree(claimed, slope, value) {
                let mut report = blame::diagnose(subject, &nudge, row);
                report.push(mismatch(out, row, &nudge, claimed, slope));
                return Err(report);
            }
        }
    }
    Ok(())
}

/// A row for each element of the output, and in it a column for each element of the inputs.
#[inline]
fn by_backprop(subject: &Subject) -> Vec<Vec<f64>> {
    // With a weight of 1, a last op that ignores its `grad_out` would pass. This one divides exactly.
    const WEIGHT: f64 = -2.0;
    let Subject { out, leaves, .. } = subject;
    let row = |k| {
        let mut grads = Vec::from_iter(leaves.iter().map(|x| x.array().zeros_like()));
        walk_back(out, span::unit(out.array(), k) * WEIGHT, &mut |tensor, grad| {
            if let Some(i) = leaves.iter().position(|leaf| leaf.id() == tensor.id()) {
                grads[i] = grad / WEIGHT;
            }
        });
        grads.iter().flat_map(Array::to_vec).collect()
    };
    (0..out.array().len()).map(row).collect()
}

/// A NaN agrees with nothing. Subtracting two values loses digits, and more so the larger they are.
#[inline]
fn agree(claimed: f64, slope: f64, value: f64) -> bool {
    let rounding = if value.is_finite() { 1e-9 * value.abs() } else { 0.0 };
    slope.is_finite() && (claimed - slope).abs() <= 1e-6 + 1e-5 * slope.abs() + rounding
}

#[inline]
fn mismatch(out: &Tensor<f64>, row: usize, nudge: &Nudge, claimed: f64, slope: f64) -> String {
    let (claimed, slope) = (rounded(claimed, 7), rounded(slope, 7));
    let (output, input) = (element("output", row, out.shape()), &nudge.name);
    format!("d {output} / d {input} is {claimed} by backprop, but {slope} by finite differences")
}

/// Such as `output[0, 2]`.
#[inline]
fn element(array: &str, flat: usize, shape: &[usize]) -> String {
    if shape.is_empty() { array.into() } else { format!("{array}{:?}", index_of(flat, shape)) }
}
