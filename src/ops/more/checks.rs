//! Checks of the arguments of the course's ops.

use super::common::*;

#[track_caller]
pub fn check_linear<T: Float>(x: &Tensor<T>, weight: &Tensor<T>, bias: Option<&Tensor<T>>) {
    assert!(
        weight.ndim() == 2 && x.shape().last() == weight.shape().last(),
        "linear: input shape {:?} does not fit weight shape {:?}: they must be […, inputs] and [outputs, inputs]",
        x.shape(),
        weight.shape()
    );
    check_bias("linear", bias, weight);
}

/// A bias must hold one value for each row or filter of `weight`.
#[track_caller]
pub fn check_bias<T: Float>(op: &str, bias: Option<&Tensor<T>>, weight: &Tensor<T>) {
    let Some(bias) = bias else { return };
    let (got, want, weight) = (bias.shape(), &weight.shape()[..1], weight.shape());
    assert!(
        got == want,
        "{op}: weight shape {weight:?} needs a bias of shape {want:?}, not {got:?}"
    );
}

#[track_caller]
pub fn check_labels(logits: &[usize], labels: &Array<usize>) {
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
