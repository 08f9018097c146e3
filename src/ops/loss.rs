//! Elementwise losses. Each gives one value per element; reduce it with `.mean()` or `.sum()`.

use super::common::*;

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

/// The binary cross-entropy of `sigmoid(logits)` against `target`, for each element.
///
/// # Panics
/// If the shapes differ.
#[doc(alias = "binary_cross_entropy_with_logits")]
#[track_caller]
pub fn bce_with_logits<T: Float>(logits: &Tensor<T>, target: impl Operand<Tensor<T>>) -> Tensor<T> {
    let target = target.operand();
    check_same_shape("bce_with_logits", logits, &target);
    // The loss is ln(1 + eˣ) − x·y. For positive x, take the eˣ out of the logarithm.
    let losses = logits.array().zip(target.array(), |x, y| {
        if x < T::ZERO { x.exp().ln_1p() - x * y } else { (-x).exp().ln_1p() + x * (T::ONE - y) }
    });
    let back = BackFuncs::binary(
        |grad_out, _, x, y| (x.sigmoid() - y) * grad_out,
        |grad_out, _, x, _| -x * grad_out,
    );
    wrap_forward_fn("bce_with_logits", [logits, &target], &[], losses, back)
}

#[track_caller]
fn check_same_shape<T>(op: &str, prediction: &Tensor<T>, target: &Tensor<T>) {
    let (a, b) = (prediction.shape(), target.shape());
    assert!(a == b, "{op}: shapes {a:?} and {b:?} must be equal: a loss does not broadcast");
}
