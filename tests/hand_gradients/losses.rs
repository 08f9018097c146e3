//! The losses, each with one value per example or element.

use std::f64::consts::LN_2;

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
