//! The losses, each with one value per example or element.

use std::f64::consts::LN_2;

use ndgrad::nn::{CrossEntropyOptions, cross_entropy_with, huber_loss};

use super::*;

#[test]
fn cross_entropy_of_labels() {
    // The probabilities p are [⅛, ⅝, ¼] and [½, ¼, ¼].
    let x = leaf(Array::new([[1.0, 5.0, 2.0], [2.0, 1.0, 1.0]]).log());
    back(cross_entropy(&x, &Array::from([2, 0])), [2.0 * LN_2, LN_2], [8.0, 4.0]);
    assert_grad(&x, [[1.0, 5.0, -6.0], [-2.0, 1.0, 1.0]]); // g·(p − 1 at the label)
}

#[test]
fn cross_entropy_of_a_confident_mistake() {
    // p = [1, 0, 0], yet ln p = [0, −1000, −2000] is finite.
    let x = leaf([1000.0, 0.0, -1000.0]);
    back(cross_entropy(&x, &Array::from(1)), 1000.0, 3.0);
    assert_grad(&x, [3.0, -3.0, 0.0]);
}

#[test]
fn squared_error() {
    let (x, y) = (leaf([1.0, 5.0]), leaf([3.0, 2.0]));
    back(mse_loss(&x, &y), [4.0, 9.0], [3.0, 5.0]);
    assert_grad(&x, [-12.0, 30.0]); // g·2(x − y)
    assert_grad(&y, [12.0, -30.0]);
}

#[test]
fn binary_cross_entropy() {
    // σ(x) = ½, ¾, ¼, 1, and the loss is −y·ln σ − (1 − y)·ln(1 − σ).
    let ln_3 = 3f32.ln();
    let (x, y) = (leaf([0.0, ln_3, -ln_3, 200.0]), leaf([0.25, 0.0, 1.0, 0.0]));
    back(bce_with_logits(&x, &y), [LN_2, 2.0 * LN_2, 2.0 * LN_2, 200.0], [8.0, 4.0, 2.0, 3.0]);
    assert_grad(&x, [2.0, 3.0, -1.5, 3.0]); // g·(σ − y)
    assert_grad(&y, [0.0, -4.394449, 2.1972246, -600.0]); // −g·x, with ln 3 = 1.0986123
}

#[test]
fn cross_entropy_with_weights_and_smoothing() {
    // p = [½, ¼, ¼] and w = [3, 6, 12]. The target is t = w·(½ at the label + ½·⅓) = [½, 4, 2],
    // and the loss is −Σ t·ln p = (½ + 8 + 4)·ln 2. The second example is ignored.
    let x = leaf(Array::new([[2.0, 1.0, 1.0], [1.0, 5.0, 2.0]]).log());
    let options = CrossEntropyOptions::new().class_weights(&Array::new([3.0, 6.0, 12.0]));
    let (options, labels) = (options.label_smoothing(0.5).ignore_index(7), Array::from([1, 7]));
    back(cross_entropy_with(&x, &labels, &options), [12.5 * LN_2, 0.0], [8.0, 4.0]);
    assert_grad(&x, [[22.0, -19.0, -3.0], [0.0; 3]]); // g·(p·Σ t − t), where Σ t = 6½
    assert_eq!(options.label_weights(&labels).to_vec(), [6.0, 0.0]);
}

#[test]
fn cross_entropy_with_impossible_classes() {
    // The first example has p = [0, ½, ½]. The second has no p at all, but is ignored.
    let never = f32::NEG_INFINITY;
    let logits = || leaf([[never, 0.0, 0.0], [never; 3]]);
    let (options, labels) = (CrossEntropyOptions::new().ignore_index(0), Array::from([1, 0]));
    let x = logits();
    back(cross_entropy_with(&x, &labels, &options), [LN_2, 0.0], [6.0, 4.0]);
    assert_grad(&x, [[0.0, -3.0, 3.0], [0.0; 3]]); // g·(p − 1 at the label)

    // Smoothing wants t = [⅙, ⅔, ⅙], so the loss is infinite, but its slope is not.
    let (x, options) = (logits(), options.label_smoothing(0.5));
    back(cross_entropy_with(&x, &labels, &options), [f64::INFINITY, 0.0], [6.0, 4.0]);
    assert_grad(&x, [[-1.0, -1.0, 2.0], [0.0; 3]]); // g·(p − t)
}

#[test]
fn huber() {
    // With δ = 2, the errors 1, −5 and 2 cost 1²/2, 2·(5 − 1) and 2²/2.
    let (x, y) = (leaf([4.0, 0.0, 3.0]), leaf([3.0, 5.0, 1.0]));
    back(huber_loss(&x, &y, 2.0), [0.5, 8.0, 2.0], [3.0, 5.0, 7.0]);
    assert_grad(&x, [3.0, -10.0, 14.0]); // g·(the error, clamped to ±2)
    assert_grad(&y, [-3.0, 10.0, -14.0]);
}
