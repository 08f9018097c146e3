//! Gradients of gradients.

use ndgrad::{grad, grads, grads_with};

use super::common::assert_close;
use super::*;

/// Checks the first derivative of each element of `y`, then the second, and so on.
#[track_caller]
fn assert_derivatives(mut y: Tensor, x: &Tensor, derivatives: &[[f64; 2]]) {
    for &want in derivatives {
        y = grad(&y.sum(), x);
        assert_close(y.array(), want, 1e-6);
    }
}

#[test]
fn four_derivatives_of_a_fourth_power() {
    // 4x³, 12x², 24x and 24.
    let x = leaf([3.0, -0.5]);
    let want = [[108.0, -0.5], [108.0, 3.0], [72.0, -12.0], [24.0, 24.0]];
    assert_derivatives(x.powf(4.0), &x, &want);
    assert_derivatives(&x * &x * &x * &x, &x, &want);
}

#[test]
fn four_derivatives_of_the_sine() {
    // cos, −sin, −cos and sin. At 30°, the sine is 1/2 and the cosine √3/2.
    let x = leaf([0.0, std::f32::consts::FRAC_PI_6]);
    let want = [[1.0, 0.8660254], [0.0, -0.5], [-1.0, -0.8660254], [0.0, 0.5]];
    assert_derivatives(x.sin(), &x, &want);
}

#[test]
fn the_third_derivative_of_a_square_is_zero() {
    // 2x, 2, and then 0 for ever: also at 0, where 0·x⁻¹ would be NaN.
    let x = leaf([3.0, 0.0]);
    let want = [[6.0, 0.0], [2.0, 2.0], [0.0, 0.0], [0.0, 0.0]];
    assert_derivatives(x.powf(2.0), &x, &want);
    assert_derivatives(&x * &x, &x, &want);
}

#[test]
fn a_gradient_penalty_on_a_linear_map() {
    // The slope of w·x + b by x is w, of length 5. The penalty (|w| − 1)² is 16, and its gradient
    // is 2(|w| − 1)·w/|w| = 8w/5, which g halves. Neither x nor b has any part in it.
    let (w, b, x) = (leaf([3.0, -4.0]), leaf(7.0), leaf([1.0, 2.0]));
    let slope = grad(&(w.matmul(&x) + &b), &x);
    back((slope.norm() - 1.0).powf(2.0), 16.0, 0.5);
    assert_grad(&w, [2.4, -3.2]);
    assert!(x.grad().is_none() && b.grad().is_none());
}

#[test]
fn a_loss_by_the_learning_rate() {
    // L(w) = (2w − 1)² has the slope 4(2w − 1), which is 20 at w = 3. A step at the rate r = 0.1
    // leads to v = w − 20r = 1, where L = 1 and its slope is 4. So dL/dr = 4·(−20), and
    // dL/dw = 4·(1 − 8r), in which 8 is the second derivative.
    let (w, rate) = (leaf(3.0), leaf(0.1));
    let loss = |w: &Tensor| (2.0 * w - 1.0).powf(2.0);
    let after = &w - &rate * grad(&loss(&w), &w);
    back(loss(&after), 1.0, 1.0);
    assert_grad(&rate, -80.0);
    assert_grad(&w, 0.8);
}

#[test]
fn mixed_derivatives_through_a_broadcast() {
    // y = a²(b₀³ + b₁³), so ∂y/∂a = 2a·(1 + 8) and ∂y/∂b = 3a²b². Both lead on to 6ab².
    let (a, b) = (leaf(2.0), leaf([1.0, 2.0]));
    let slopes = grads(&(&a * &a * b.powf(3.0)).sum(), [&a, &b]);
    assert_close(slopes[0].array(), 36.0, 1e-6);
    assert_close(slopes[1].array(), [12.0, 48.0], 1e-6);
    assert_close(grad(&slopes[0], &b).array(), [12.0, 48.0], 1e-6);
    assert_close(grad(&slopes[1].select(0, 1), &a).array(), 48.0, 1e-6);
}

#[test]
fn the_gradient_that_is_sent_back_has_a_graph_too() {
    // The result is 2xg. Sending h back through it gives 2gh to x, and 2xh to g.
    let (x, g) = (leaf([1.0, 2.0]), leaf([3.0, 5.0]));
    back(grads_with(&(&x * &x), [&x], &g).remove(0), [6.0, 20.0], [1.0, 10.0]);
    assert_grad(&x, [6.0, 100.0]);
    assert_grad(&g, [2.0, 40.0]);
}
