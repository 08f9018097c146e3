//! Losses. Each gives one value per example or element; reduce it with `.mean()` or `.sum()`.

use super::common::*;

/// −ln of the probability that `softmax(logits)` gives to each example's label.
///
/// `logits` has shape `[…, classes]`, with the classes *last*; `labels` and the result have shape `[…]`.
///
/// ```
/// # use ndgrad::prelude::*;
/// let logits = Tensor::new([[0.0, 0.0], [1000.0, 0.0]]);
/// let losses = cross_entropy(&logits, &Array::from([0, 1]));
/// assert_eq!(losses.to_vec(), [2f32.ln(), 1000.0]);
/// ```
///
/// # Panics
/// If the shapes do not fit, or a label is not below `classes`.
#[track_caller]
pub fn cross_entropy<T: Float>(logits: &Tensor<T>, labels: &Array<usize>) -> Tensor<T> {
    check_labels(logits.shape(), labels);
    let labels = labels.unsqueeze(-1);
    let log_probs = logits.array().log_softmax(-1);
    let losses = 0.0 - log_probs.gather(-1, &labels).squeeze(-1);
    // The loss is ln Σeˣ − x[label], so its slope is softmax(x), less 1 at the label.
    Tensor::unary("cross_entropy", logits, losses, move |grad_out, _, logits| {
        let one_hot = labels.eq(Array::from(0..logits.size(-1))).cast::<T>();
        (log_probs.exp() - one_hot) * grad_out.unsqueeze(-1)
    })
}

#[track_caller]
fn check_labels(logits: &[usize], labels: &Array<usize>) {
    let Some((&classes, _)) =
        logits.split_last().filter(|(_, examples)| *examples == labels.shape())
    else {
        panic!(
            "cross_entropy: logits of shape {logits:?} do not fit labels of shape {:?}: \
             they must be […, classes] and […]",
            labels.shape()
        )
    };
    if let Some(label) = labels.iter().find(|&label| label >= classes) {
        panic!(
            "cross_entropy: label {label} is out of range for the {classes} classes of shape {logits:?}"
        );
    }
}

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
