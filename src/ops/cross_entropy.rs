//! Step 11: the loss of a classifier.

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
    let losses = crate::fast::cross_entropy(logits.array(), &labels).unwrap_or_else(|| {
        // Subtracting from 0 gives a certain answer the loss 0, where negating would give −0.
        0.0 - logits.array().log_softmax(-1).gather(-1, &labels).squeeze(-1)
    });
    // The loss is ln Σeˣ − x[label], so its slope is softmax(x), less 1 at the label.
    let saved = labels.clone();
    let back = BackFuncs::unary(move |grad_out, _, logits| {
        if let Some(grad) = crate::fast::cross_entropy_back(grad_out, logits, &saved) {
            return grad;
        }
        let one_hot = saved.eq(Array::from(0..logits.size(-1))).cast::<T>();
        (logits.softmax(-1) - one_hot) * grad_out.unsqueeze(-1)
    });
    wrap_forward_fn("cross_entropy", [logits], &[], losses, back.marked(labels))
}

#[track_caller]
pub(super) fn check_labels(logits: &[usize], labels: &Array<usize>) {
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
