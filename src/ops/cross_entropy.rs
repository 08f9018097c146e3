//! Step 11: the loss of a classifier.

use std::sync::Arc;

use super::common::*;
use super::matmul::as_rows;
use super::more::check_labels;
use crate::fast;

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
    let losses = cross_entropy_forward(logits.array(), labels);
    let labels = Arc::new(labels.clone());
    unary(Op::CrossEntropy(labels.clone()), logits, losses, move |grad_out, _, logits| {
        cross_entropy_back(grad_out, logits, &labels)
    })
}

/// Minus the log of each row's probability at its label.
fn cross_entropy_forward<T: Float>(logits: &Array<T>, labels: &Array<usize>) -> Array<T> {
    if let Some(out) = fast::cross_entropy(logits, labels) {
        return out;
    }
    let log_probabilities = as_rows(&logits.log_softmax(-1));
    let rows = Array::from(0..labels.len()).reshape(labels.shape());
    // Subtracting from 0 gives a certain answer the loss 0, where negating would give −0.
    0.0 - log_probabilities.getitem([&rows, labels])
}

/// The loss is ln Σeˣ − x[label], so its slope is softmax(x), less 1 at the label.
fn cross_entropy_back<T: Float>(
    grad_out: &Array<T>,
    logits: &Array<T>,
    labels: &Array<usize>,
) -> Array<T> {
    if let Some(out) = fast::cross_entropy_back(grad_out, logits, labels) {
        return out;
    }
    let is_label = labels.unsqueeze(-1).eq(Array::from(0..logits.size(-1)));
    (logits.softmax(-1) - is_label.cast::<T>()) * grad_out.unsqueeze(-1)
}
