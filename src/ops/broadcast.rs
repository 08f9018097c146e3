//! Step 1: the reverse of a broadcast.

use super::common::*;
use crate::array::broadcasts_to;
use crate::autograd::extras;

/// Sums `grad`, the gradient of a broadcast array, back down to the `shape` it was broadcast from.
///
/// Broadcasting uses one element in many places. Nudging that element nudges them all, so its
/// gradient is the sum of theirs.
///
/// ```
/// # use ndgrad::{ops::unbroadcast, prelude::*};
/// let grad = Array::new([[1.0, 2.0], [3.0, 4.0]]);
/// assert_eq!(unbroadcast(&grad, &[2]), Array::new([4.0, 6.0]));
/// assert_eq!(unbroadcast(&grad, &[2, 1]), Array::new([[3.0], [7.0]]));
/// ```
///
/// # Panics
/// If `shape` does not broadcast to the shape of `grad`.
#[doc(alias = "sum_to_size")]
#[track_caller]
pub fn unbroadcast<T: Float>(grad: &Array<T>, shape: &[usize]) -> Array<T> {
    let wide = grad.shape();
    if wide == shape {
        return grad.clone();
    }
    assert!(
        broadcasts_to(shape, wide),
        "unbroadcast: shape {wide:?} is not a broadcast of {shape:?}"
    );
    let summed = grad.sum_over(stretched_axes(wide, shape)).reshape(shape);
    extras::notify_unbroadcast(grad, &summed);
    summed
}

/// The axes of `wide` that `shape` lacks, or has at size 1.
pub fn stretched_axes(wide: &[usize], shape: &[usize]) -> Vec<usize> {
    let added = wide.len() - shape.len();
    (0..wide.len()).filter(|&axis| axis < added || shape[axis - added] != wide[axis]).collect()
}
