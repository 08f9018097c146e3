//! The error function, the smooth activations, rounding and the norm.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2};

use super::*;

#[test]
fn erf() {
    let x = leaf([0.0, -1.0]);
    back(x.erf(), [0.0, -0.8427008], [1.0, 5.0]);
    assert_grad(&x, [FRAC_2_SQRT_PI, 2.0755375]); // g·2/√π·e^(−x²): 5·1.1283792·0.3678794
}

#[test]
fn gelu_exact() {
    // x·Φ(x), whose slope is Φ(x) + x·φ(x). From the normal table, Φ(1) = 0.8413447, φ(1) = 0.2419707.
    let x = leaf([0.0, 1.0, -1.0]);
    back(x.gelu_exact(), [0.0, 0.8413447, -0.1586553], [3.0, 5.0, 2.0]);
    assert_grad(&x, [1.5, 5.416577, -0.1666309]); // 3·½, 5·1.0833154, 2·(0.1586553 − 0.2419707)
}

#[test]
fn silu() {
    // The slope is σ + x·σ(1 − σ). At ln 3 = 1.0986123, σ = ¾.
    let x = leaf([0.0, 1.0986123]);
    back(x.silu(), [0.0, 0.8239592], [3.0, 16.0]);
    assert_grad(&x, [1.5, 15.295837]); // 3·½, 12 + 3·ln 3
}

#[test]
fn softplus() {
    // At ±ln 3 it is ln 4 and ln 4/3.
    let x = leaf([0.0, 1.0986123, -1.0986123, f32::INFINITY, f32::NEG_INFINITY]);
    back(x.softplus(), [LN_2, 1.3862944, 0.2876821, f64::INFINITY, 0.0], [3.0, 4.0, 8.0, 5.0, 7.0]);
    assert_grad(&x, [1.5, 3.0, 2.0, 5.0, 0.0]); // g·σ(x): 3·½, 4·¾, 8·¼, 5·1, 7·0
}

#[test]
fn log1p() {
    let x = leaf([0.0, 1.0, -0.5]);
    back(x.log1p(), [0.0, LN_2, -LN_2], [3.0, 5.0, 7.0]);
    assert_grad(&x, [3.0, 2.5, 14.0]); // g/(1 + x)
}

#[test]
fn floor_round_and_sign() {
    let x = leaf([-1.5, 0.0, 2.5, 2.75]);
    back(x.floor(), [-2.0, 0.0, 2.0, 2.0], [3.0, 5.0, 7.0, 9.0]);
    back(x.round(), [-2.0, 0.0, 2.0, 3.0], [3.0, 5.0, 7.0, 9.0]);
    back(x.sign(), [-1.0, 0.0, 1.0, 1.0], [3.0, 5.0, 7.0, 9.0]);
    assert_grad(&x, [0.0; 4]); // Each is flat.
}

#[test]
fn norm() {
    let x = leaf([[3.0, -4.0], [0.0, 0.0]]);
    back(x.norm_over(1), [5.0, 0.0], [10.0, 7.0]);
    assert_grad(&x, [[6.0, -8.0], [0.0, 0.0]]); // g·x/‖x‖, and 0 at 0
    let x = leaf([[1.0, 2.0], [-2.0, 4.0]]);
    back(x.norm(), 5.0, 15.0);
    assert_grad(&x, [[3.0, 6.0], [-6.0, 12.0]]); // 15·x/5
}
