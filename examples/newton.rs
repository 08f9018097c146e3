//! Newton's method on the Rosenbrock function, with exact second derivatives.
//!
//! ```text
//! cargo run --release --example newton
//! ```
//!
//! Near a point, a smooth function looks like a quadratic with the same gradient g and Hessian H.
//! Newton's method jumps to where that quadratic is flat: p ← p − H⁻¹g. It may overshoot from afar,
//! but close to the minimum each step doubles the number of correct digits.

mod common;

use std::process::ExitCode;

use ndgrad::forward_mode::hessian;
use ndgrad::prelude::*;

use common::terminal::say;

/// (1 − x)² + 100·(y − x²)²: a narrow, curved valley, whose lowest point is 0 at (1, 1).
///
/// It is written once for any float type. On `f64`, `backward` gives its gradient. On dual numbers
/// the same backward pass also gives the gradient's own derivative, which is the Hessian.
pub fn rosenbrock<T: Float>(point: &Tensor<T>) -> Tensor<T> {
    let (x, y) = (point.getitem(0), point.getitem(1));
    (1.0 - &x).powf(2.0) + 100.0 * (y - &x * &x).powf(2.0)
}

/// The function's value and its gradient.
fn value_and_gradient(point: &Array<f64>) -> (f64, Array<f64>) {
    let point = Tensor::from(point).requires_grad();
    let value = rosenbrock(&point);
    value.backward();
    (value.item(), point.grad().expect("the value depends on the point"))
}

/// The inverse of a 2×2 matrix.
fn inverse(matrix: &Array<f64>) -> Array<f64> {
    let [a, b, c, d] = [[0, 0], [0, 1], [1, 0], [1, 1]].map(|at| matrix.get(at));
    Array::from([[d, -b], [-c, a]]) / (a * d - b * c)
}

/// The point after one step of Newton's method.
pub fn newton_step(point: &Array<f64>) -> Array<f64> {
    let (_, gradient) = value_and_gradient(point);
    point - inverse(&hessian(rosenbrock, point)).matmul(&gradient)
}

fn main() -> ExitCode {
    let start = Array::from([-1.2, 1.0]);
    say(format!("The Hessian at {start}:\n{:.1}\n", hessian(rosenbrock, &start)));

    say(format!("step {:>16} {:>16} {:>10}", "x", "y", "value"));
    let mut point = start.clone();
    for step in 0..=7 {
        let (x, y, value) = (point.get(0), point.get(1), value_and_gradient(&point).0);
        say(format!("{step:4} {x:16.12} {y:16.12} {value:10.2e}"));
        point = newton_step(&point);
    }

    // The valley's steep walls allow gradient descent only small steps, so it crawls.
    let mut point = start;
    for _ in 0..1000 {
        point -= 0.001 * value_and_gradient(&point).1;
    }
    say(format!("\nGradient descent at rate 0.001 is still at {point:.3} after 1000 steps."));
    common::finish(Ok(()))
}
