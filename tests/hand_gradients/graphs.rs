//! Whole graphs, in which the order of the backward pass matters.

use super::*;

#[test]
fn a_tensor_that_is_used_three_times() {
    // y = h² + h, so dy/dh = 2h + 1 = 13, and dy/dx = 2·13. Passing h on before all three of its
    // gradients have arrived gives another number.
    let x = leaf(3.0);
    let h = 2.0 * &x;
    let y = &h * &h + &h;
    y.backward();
    assert_eq!(y.item(), 42.0);
    assert_grad(&x, 26.0);
}

#[test]
fn a_short_path_and_a_long_one() {
    // y = h + 5·3·h whichever comes first, with h = x², so y′ = 16·2x.
    let x = leaf(3.0);
    let h = &x * &x;
    back(&h + &h * 3.0 * 5.0, 144.0, 2.0);
    assert_grad(&x, 192.0);
    x.zero_grad();
    back(&h * 3.0 * 5.0 + &h, 144.0, 2.0);
    assert_grad(&x, 192.0);
}

#[test]
fn the_logarithm_of_a_product() {
    // Each term is ln a + ln b + ln ln c. All three hold c, whose slope is 3/(c·ln c).
    let (a, b, c) = (leaf([1.0, 2.0, 3.0]), leaf([2.0, 3.0, 1.0]), leaf([10.0]));
    (&a * &b * c.log()).log().sum().backward();
    assert_grad(&a, [1.0, 1.0 / 2.0, 1.0 / 3.0]);
    assert_grad(&b, [1.0 / 2.0, 1.0 / 3.0, 1.0]);
    assert_grad(&c, [0.13028834]);
}

#[test]
fn least_squares_by_gradient_descent() {
    // With r = Ax − b, the loss is ‖r‖² and the gradient is 2Aᵀr.
    //   x                    r                        loss        gradient
    //   [0, 0]               [−1, −2]                 5           [−14, −20]
    //   [0.14, 0.2]          [−0.46, −0.78]           0.82        [−5.6, −8.08]
    //   [0.196, 0.2808]      [−0.2424, −0.2888]       0.1421632   [−2.2176, −3.28]
    //   [0.218176, 0.3136]   [−0.154624, −0.091072]   0.0322027
    let (a, b) = (Tensor::new([[1.0, 2.0], [3.0, 4.0]]), Tensor::new([1.0, 2.0]));
    let x = Parameter::new(Array::zeros(2));
    let mut sgd = Sgd::new([&x], 0.01);
    for want in [5.0, 0.82, 0.1421632, 0.0322027] {
        let loss = (a.matmul(&x) - &b).powf(2.0).sum();
        common::assert_close(loss.array(), want, 1e-6);
        sgd.zero_grad();
        loss.backward();
        sgd.step();
    }
}
