//! Cross entropy with class weights, label smoothing and a label to ignore.

use super::check_labels;
use super::common::*;
use crate::ops::cross_entropy::cross_entropy;

/// The settings of [`cross_entropy_with`].
#[derive(Clone, Debug)]
#[must_use]
pub struct CrossEntropyOptions<T: Float = f32> {
    class_weights: Option<Array<T>>,
    smoothing: f64,
    ignored: Option<usize>,
}

impl<T: Float> CrossEntropyOptions<T> {
    /// Equal weights, no smoothing, and no label ignored.
    pub fn new() -> Self {
        Self { class_weights: None, smoothing: 0.0, ignored: None }
    }

    /// Sets how much each class counts, so that a rare one can count for more.
    #[track_caller]
    pub fn class_weights(self, weights: &Array<T>) -> Self {
        let shape = weights.shape();
        assert!(shape.len() == 1, "cross_entropy: weights of shape {shape:?} must be [classes]");
        Self { class_weights: Some(weights.clone()), ..self }
    }

    /// Takes this share of the target from the label and spreads it evenly over all the classes,
    /// so that certainty no longer pays.
    #[track_caller]
    pub fn label_smoothing(self, smoothing: f64) -> Self {
        assert!(
            (0.0..=1.0).contains(&smoothing),
            "cross_entropy: label smoothing {smoothing} must be from 0 to 1"
        );
        Self { smoothing, ..self }
    }

    /// Gives loss 0 and gradient 0 to examples with this label, such as padding. It need not be a
    /// class: `usize::MAX` can stand for PyTorch's −100.
    pub fn ignore_index(self, label: usize) -> Self {
        Self { ignored: Some(label), ..self }
    }

    /// How much each example counts: the weight of its label's class, or 0 if it is ignored.
    #[track_caller]
    pub fn label_weights(&self, labels: &Array<usize>) -> Array<T> {
        let is_ignored = self.is_ignored(labels);
        let weights = match &self.class_weights {
            Some(weights) => weights.take(0, labels.masked_fill(&is_ignored, 0)),
            None => Array::scalar(T::ONE),
        };
        weights.masked_fill(&is_ignored, T::ZERO)
    }

    fn is_ignored(&self, labels: &Array<usize>) -> Array<bool> {
        let ignored = self.ignored;
        labels.map(|label| Some(label) == ignored)
    }
}

impl<T: Float> Default for CrossEntropyOptions<T> {
    fn default() -> Self {
        Self::new()
    }
}

/// [`cross_entropy`] with options. With class weights w and smoothing ε, each example's loss is
///
/// ```text
/// −(1 − ε) · w[label] · ln p[label]  −  ε · (mean over the classes c of  w[c] · ln p[c])
/// ```
///
/// # PyTorch's mean
/// is not `.mean()`, which would count the ignored examples too. It divides by the total weight of
/// the labels:
///
/// ```
/// # use ndgrad::{nn::{CrossEntropyOptions, cross_entropy_with}, prelude::*};
/// let (logits, labels) = (Tensor::zeros([3, 2]), Array::from([0, 1, 99]));
/// let options = CrossEntropyOptions::new().class_weights(&Array::new([1.0, 3.0])).ignore_index(99);
/// let losses = cross_entropy_with(&logits, &labels, &options); // [ln 2, 3·ln 2, 0]
/// let mean = losses.sum() / options.label_weights(&labels).sum();
/// assert!((mean.item() - 2f32.ln()).abs() < 1e-6);
/// ```
///
/// # Panics
/// If the shapes do not fit, or a label is neither a class nor ignored.
#[track_caller]
pub fn cross_entropy_with<T: Float>(
    logits: &Tensor<T>,
    labels: &Array<usize>,
    options: &CrossEntropyOptions<T>,
) -> Tensor<T> {
    let is_ignored = options.is_ignored(labels);
    let in_range = labels.masked_fill(&is_ignored, 0);
    check_labels(logits.shape(), &in_range);
    let ones = Array::from_elem(logits.size(-1), T::ONE);
    let weights = options.class_weights.as_ref().unwrap_or(&ones);
    assert!(
        weights.shape() == ones.shape(),
        "cross_entropy: logits of shape {:?} do not fit class weights of shape {:?}",
        logits.shape(),
        weights.shape()
    );
    // A logit may be −∞, and 0·∞ is NaN. So a term that does not count is never multiplied by 0:
    // an ignored example's logits are replaced, and the smoothing is added only if there is any.
    let logits = logits.masked_fill(&is_ignored.unsqueeze(-1), 0.0);
    let mut losses = cross_entropy(&logits, &in_range) * options.label_weights(labels);
    if options.smoothing > 0.0 {
        let spread = (logits.log_softmax(-1) * weights).mean_over(-1);
        losses = losses * (1.0 - options.smoothing) - spread * options.smoothing;
    }
    losses.masked_fill(&is_ignored, 0.0)
}
