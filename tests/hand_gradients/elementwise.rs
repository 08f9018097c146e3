//! Maths and activations: the gradient is g times the slope.

use std::f32::consts::{LN_2, PI};
use std::f64::consts as exact;

use super::*;

#[test]
fn log() {
    let x = leaf([1.0, 2.0]);
    back(x.log(), [0.0, exact::LN_2], [3.0, 5.0]);
    assert_grad(&x, [3.0, 2.5]); // g/x
}

#[test]
fn exp() {
    let x = leaf([0.0, LN_2]);
    back(x.exp(), [1.0, 2.0], [3.0, 5.0]);
    assert_grad(&x, [3.0, 10.0]); // g·eˣ
}

#[test]
fn sqrt() {
    let x = leaf([4.0, 25.0]);
    back(x.sqrt(), [2.0, 5.0], [3.0, 5.0]);
    assert_grad(&x, [0.75, 0.5]); // g/(2√x): 3/4, 5/10
}

#[test]
fn abs() {
    let x = leaf([-2.0, 0.0, 4.0]);
    back(x.abs(), [2.0, 0.0, 4.0], [3.0, 5.0, 7.0]);
    assert_grad(&x, [-3.0, 0.0, 7.0]); // g·sign x
}

#[test]
fn sin() {
    let x = leaf([0.0, PI / 3.0]);
    back(x.sin(), [0.0, 0.8660254], [3.0, 5.0]);
    assert_grad(&x, [3.0, 2.5]); // g·cos x: 3·1, 5·½
}

#[test]
fn cos() {
    let x = leaf([PI / 2.0, PI / 6.0]);
    back(x.cos(), [0.0, 0.8660254], [3.0, 5.0]);
    assert_grad(&x, [-3.0, -2.5]); // −g·sin x: −3·1, −5·½
}

#[test]
fn powf() {
    let x = leaf([-2.0, 0.0, 3.0]);
    back(x.powf(3.0), [-8.0, 0.0, 27.0], [3.0, 5.0, 2.0]);
    assert_grad(&x, [36.0, 0.0, 54.0]); // g·3x²: 3·12, 0, 2·27

    let x = leaf([0.0, 3.0]);
    back(x.powf(0.0), [1.0, 1.0], [3.0, 5.0]);
    assert_grad(&x, [0.0, 0.0]); // x⁰ is constant, even at 0.
}

#[test]
fn pow() {
    let (x, y) = (leaf([[1.0], [2.0]]), leaf([2.0, 3.0]));
    back(x.pow(&y), [[1.0, 1.0], [4.0, 8.0]], [[1.0, 2.0], [3.0, 4.0]]);
    assert_grad(&x, [[8.0], [60.0]]); // Σ g·y·xʸ⁻¹: 1·2 + 2·3, 3·4 + 4·12
    assert_grad(&y, [12.0 * exact::LN_2, 32.0 * exact::LN_2]); // Σ g·xʸ·ln x: 3·4·ln 2, 4·8·ln 2
}

#[test]
fn pow_of_zero() {
    // Neither 0·0⁻¹ nor 0²·ln 0 may turn into NaN.
    let (x, y) = (leaf([0.0, 0.0]), leaf([0.0, 2.0]));
    back(x.pow(&y), [1.0, 0.0], [3.0, 5.0]);
    assert_grad(&x, [0.0, 0.0]);
    assert_grad(&y, [0.0, 0.0]);
}

#[test]
fn relu() {
    let x = leaf([-2.0, 0.0, 4.0]);
    back(x.relu(), [0.0, 0.0, 4.0], [3.0, 5.0, 7.0]);
    assert_grad(&x, [0.0, 0.0, 7.0]); // The slope at 0 is 0.
}

#[test]
fn leaky_relu() {
    let x = leaf([-2.0, 0.0, 4.0]);
    back(x.leaky_relu(0.1), [-0.2, 0.0, 4.0], [3.0, 5.0, 7.0]);
    assert_grad(&x, [0.3, 0.5, 7.0]); // 0 is on the leaky side.
}

#[test]
fn tanh() {
    // tanh(ln 2) = (2 − ½)/(2 + ½) = 0.6.
    let x = leaf([0.0, LN_2]);
    back(x.tanh(), [0.0, 0.6], [3.0, 5.0]);
    assert_grad(&x, [3.0, 3.2]); // g·(1 − tanh²): 3·1, 5·0.64
}

#[test]
fn sigmoid() {
    // σ(−ln 4) = 1/(1 + 4).
    let x = leaf([0.0, -2.0 * LN_2, 200.0, -200.0]);
    back(x.sigmoid(), [0.5, 0.2, 1.0, 0.0], [3.0, 5.0, 7.0, 9.0]);
    assert_grad(&x, [0.75, 0.8, 0.0, 0.0]); // g·σ(1 − σ): 3·0.25, 5·0.16
}

#[test]
fn gelu() {
    // gelu x = ½x(1 + t), t = tanh u, u = 0.7978846·(x + 0.044715x³).
    // Its slope is ½(1 + t) + ½x(1 − t²)u′, with u′ = 0.7978846·(1 + 0.134145x²).
    // At 1: u = 0.833562, t = 0.682384, u′ = 0.904917; the slope is 0.841192 + 0.241772.
    // At 0 the slope is ½, and far out it is that of relu.
    let x = leaf([1.0, 0.0, 30.0, -30.0]);
    back(x.gelu(), [0.841192, 0.0, 30.0, 0.0], [2.0, 5.0, 7.0, 9.0]);
    assert_grad(&x, [2.165928, 2.5, 7.0, 0.0]);
}
