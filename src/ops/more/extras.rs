//! What the course's ops do beyond the lesson.

use super::common::*;
use crate::fast;
use crate::ops::matmul::as_rows;

/// Adds the gradient of `linear`'s weight in place. A recurrent network uses one weight at every step.
pub fn add_weight_grad<T: Float>(
    total: Option<Array<T>>,
    grad_out: &Array<T>,
    args: &[Tensor<T>],
) -> Array<T> {
    let (a, b) = (as_rows(grad_out).t(), as_rows(args[0].array()));
    let Some(mut total) = total else { return a.matmul(&b) };
    add_product(&mut total, &a, &b);
    total
}

fn add_product<T: Float>(total: &mut Array<T>, a: &Array<T>, b: &Array<T>) {
    if let Some(done) = fast::add_product(total, a, b) {
        return done;
    }
    *total += a.matmul(b);
}
