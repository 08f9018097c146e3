//! The recurrent cells, with one input and one hidden unit.
//!
//! σ(0) = ½ has slope ¼, and σ(±ln 3) = ¾ or ¼ has slope 3/16. tanh(ln 3) = 0.8 has slope 0.36.

use ndgrad::nn::{gru_cell, lstm_cell};

use super::*;

#[test]
fn lstm() {
    // The two products cancel, so the biases set the gates: i = ¼, f = ½, g = 0.8 and o = ¾.
    // Then c′ = ½·(−0.4) + ¼·0.8 = 0, where tanh has slope 1, and h′ = 0.
    let ln_3 = 3f32.ln();
    let (x, h, c) = (leaf([[2.0]]), leaf([[-1.0]]), leaf([[-0.4]]));
    let (w_ih, w_hh) = (leaf([[1.0], [2.0], [0.5], [3.0]]), leaf([[2.0], [4.0], [1.0], [6.0]]));
    let (b_ih, b_hh) = (leaf([-ln_3, 0.0, 0.0, ln_3]), leaf([0.0, 0.0, ln_3, 0.0]));
    let (new_h, new_c) = lstm_cell(&x, (&h, &c), [&w_ih, &w_hh, &b_ih, &b_hh]);
    back(Tensor::concat([new_h, new_c], 1), [[0.0, 0.0]], [[4.0, 7.0]]);
    // c′ gets 7 + 4·¾ = 10. Before their activations, the gates get
    // s = [10·0.8·3/16, 10·(−0.4)·¼, 10·¼·0.36, 4·tanh(c′)·3/16].
    assert_grad(&b_ih, [1.5, -1.0, 0.9, 0.0]);
    assert_grad(&b_hh, [1.5, -1.0, 0.9, 0.0]);
    assert_grad(&w_ih, [[3.0], [-2.0], [1.8], [0.0]]); // s·x
    assert_grad(&w_hh, [[-1.5], [1.0], [-0.9], [0.0]]); // s·h
    assert_grad(&x, [[-0.05]]); // 1.5 − 2 + 0.45
    assert_grad(&h, [[-0.1]]); // 3 − 4 + 0.9
    assert_grad(&c, [[5.0]]); // 10·f
}

#[test]
fn gru() {
    // r = σ(1 − 1) = ½ and z = σ(ln 3) = ¾. With xn = −2 and hn = 2·1 + 2 = 4, n = tanh(0) = 0.
    let (x, h) = (leaf([[-1.0]]), leaf([[2.0]]));
    let (w_ih, w_hh) = (leaf([[1.0], [2.0], [2.0]]), leaf([[0.5], [1.0], [1.0]]));
    let (b_ih, b_hh) = (leaf([0.0, 3f32.ln(), 0.0]), leaf([0.0, 0.0, 2.0]));
    back(gru_cell(&x, &h, [&w_ih, &w_hh, &b_ih, &b_hh]), [[1.5]], [[8.0]]);
    // n gets 8·(1 − z) = 2. Before their sigmoids, r gets 2·hn·¼ = 2 and z gets 8·(h − n)·3/16 = 3.
    assert_grad(&b_ih, [2.0, 3.0, 2.0]);
    assert_grad(&b_hh, [2.0, 3.0, 1.0]); // hn gets 2·r
    assert_grad(&w_ih, [[-2.0], [-3.0], [-2.0]]);
    assert_grad(&w_hh, [[4.0], [6.0], [2.0]]);
    assert_grad(&x, [[12.0]]); // 2 + 6 + 4
    assert_grad(&h, [[11.0]]); // 8·z directly, and 1 + 3 + 1
}
