//! Checking the backward pass against the definition of a derivative.

use std::fmt;

use super::dry_run::SetAside;
use crate::array::Array;
use crate::autograd::{Tensor, backprop, with_grad};

/// Checks every ∂output/∂input of `f` at `inputs`: backprop must agree with the central
/// difference (f(x + h) − f(x − h)) / 2h.
///
/// # Errors
/// If some derivative differs.
pub fn gradcheck(
    f: impl Fn(&[Tensor<f64>]) -> Tensor<f64>,
    inputs: &[Array<f64>],
) -> Result<(), GradcheckError> {
    let run = |inputs: &[Array<f64>]| {
        let leaves = Vec::from_iter(inputs.iter().map(|x| Tensor::from(x.clone()).requires_grad()));
        (with_grad(|| f(&leaves)), leaves)
    };
    let (out, leaves) = run(inputs);
    let _stored = SetAside::new(&out);
    let mut rows = Vec::new();
    for k in 0..out.array().len() {
        let mut unit = out.array().zeros_like();
        unit.as_mut_slice()[k] = 1.0;
        if out.needs_grad() {
            backprop(&out, unit);
        }
        let grad = |x: &Tensor<f64>| x.grad().unwrap_or_else(|| x.array().zeros_like()).to_vec();
        rows.push(Vec::from_iter(leaves.iter().map(grad)));
        leaves.iter().for_each(Tensor::zero_grad);
    }
    for (i, input) in inputs.iter().enumerate() {
        for j in 0..input.len() {
            let [above, below] = [1e-6, -1e-6].map(|step| {
                let mut moved = inputs.to_vec();
                moved[i].as_mut_slice()[j] += step;
                run(&moved).0.to_vec()
            });
            for (k, row) in rows.iter().enumerate() {
                let slope = if above[k] == below[k] { 0.0 } else { (above[k] - below[k]) / 2e-6 };
                let claimed = row[i][j];
                let agrees =
                    slope.is_finite() && (claimed - slope).abs() <= 1e-6 + 1e-5 * slope.abs();
                if !agrees {
                    return Err(GradcheckError(format!(
                        "gradcheck: for element {k} of the output and element {j} of input {i}, \
                         backprop gives {claimed}, but finite differences give {slope}"
                    )));
                }
            }
        }
    }
    Ok(())
}

/// What [`gradcheck`] found, in words. `Debug` prints the same, so that `unwrap` reads well.
#[derive(Clone)]
pub struct GradcheckError(String);

impl fmt::Display for GradcheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for GradcheckError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for GradcheckError {}
