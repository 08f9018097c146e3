//! Elementwise losses. Each gives one value per element; reduce it with `.mean()` or `.sum()`.

use super::common::*;
use crate::fast;

/// The squared error of each element.
///
/// # Panics
/// If the shapes differ. Broadcasting `[n, 1]` against `[n]` would quietly compare every pair.
#[track_caller]
pub fn mse_loss<T: Float>(prediction: &Tensor<T>, target: impl Operand<Tensor<T>>) -> Tensor<T> {
    let target = target.operand();
    check_same_shape("mse_loss", prediction, &target);
    (prediction - &*target).powf(2.0)
}

/// Half the squared error of each element, up to an error of `delta`, and a straight line beyond.
/// Its slope is the error clamped to ±`delta`, so an outlier cannot pull harder than that.
///
/// # Panics
/// If the shapes differ, or `delta` is not above 0.
#[track_caller]
pub fn huber_loss<T: Float>(
    prediction: &Tensor<T>,
    target: impl Operand<Tensor<T>>,
    delta: f64,
) -> Tensor<T> {
    let target = target.operand();
    check_same_shape("huber_loss", prediction, &target);
    assert!(delta > 0.0, "huber_loss: delta {delta} must be above 0");
    let error = prediction - &*target;
    let slope = error.clamp(-delta, delta);
    // Within ±δ this is error²/2, and beyond it δ·(|error| − δ/2).
    (error - &slope * 0.5) * slope
}

/// The binary cross-entropy of `sigmoid(logits)` against `target`, for each element.
///
/// # Panics
/// If the shapes differ.
#[doc(alias = "binary_cross_entropy_with_logits")]
#[track_caller]
pub fn bce_with_logits<T: Float>(logits: &Tensor<T>, target: impl Operand<Tensor<T>>) -> Tensor<T> {
    let target = target.operand();
    check_same_shape("bce_with_logits", logits, &target);
    // The loss is ln(1 + eˣ) − x·y. For positive x, take the eˣ out of the logarithm. Either way,
    // what is left is ln(1 + e^−|x|) and a straight line.
    let x = logits.array();
    let line = x.zip(target.array(), |x, y| {
        let slope = if x < T::ZERO { -y } else { T::ONE - y };
        // To be infinitely sure and right costs nothing, but ∞·0 is NaN.
        if slope == T::ZERO && !x.is_finite() { T::ZERO } else { x * slope }
    });
    let back = BackFuncs::binary(
        |grad_out, _, x, y| (x.sigmoid() - y) * grad_out,
        |grad_out, _, x, _| -x * grad_out,
    );
    wrap(Op::BceWithLogits, [logits, &target], softplus_tail(x) + line, back)
}

/// ln(1 + e^−|x|).
fn softplus_tail<T: Float>(x: &Array<T>) -> Array<T> {
    if let Some(out) = fast::softplus_tail(x) {
        return out;
    }
    x.map(|x| (if x < T::ZERO { x } else { -x }).exp().ln_1p())
}

#[track_caller]
fn check_same_shape<T>(op: &str, prediction: &Tensor<T>, target: &Tensor<T>) {
    let (a, b) = (prediction.shape(), target.shape());
    assert!(a == b, "{op}: shapes {a:?} and {b:?} must be equal: a loss does not broadcast");
}
