//! Large, infinite and overflowing numbers.

use ndgrad::prelude::*;

use crate::common::{grad, leaf};

const INF: f32 = f32::INFINITY;

#[test]
fn equal_elements_have_no_spread_however_large() {
    for (value, count) in [(12345.678, 100), (0.1, 7), (-3.3e20, 1000), (12345.678, 5000)] {
        let x = leaf(Array::full([2, count], value));
        assert_eq!([x.array().std(1).item(), x.std(1).item()], [0.0; 2], "{value}");
        assert_eq!(x.var_over(1, 0).to_vec(), [0.0; 2]);
        let normed = [
            LayerNorm::new(count).forward(&x),
            BatchNorm::new(2).forward(&x.t()),
            ndgrad::nn::GroupNorm::new(1, 2).forward(&x.unsqueeze(0)),
        ];
        assert!(normed.iter().all(|out| out.eq(0.0).all()), "{value}");
    }
}

/// The gradient of `f` by `backward`, which must also be what `grad` gives.
fn slopes(x: impl Into<Array>, f: fn(&Tensor) -> Tensor) -> Vec<f32> {
    let x = leaf(x);
    f(&x).backward();
    assert_eq!(ndgrad::grad(&f(&x), &x).to_vec(), grad(&x));
    grad(&x)
}

#[test]
fn the_shares_of_a_logsumexp_add_up_to_one() {
    for large in [1e6, -1e9, 3e38] {
        assert_eq!(slopes([large, large], Tensor::logsumexp), [0.5, 0.5]);
    }
    let rows = [[-INF, -INF], [0.0, 0.0]];
    assert_eq!(slopes(rows, |x| x.logsumexp_over(1).logsumexp()), [0.0, 0.0, 0.5, 0.5]);
}

#[test]
fn a_certain_and_right_answer_has_no_binary_loss() {
    let logits = leaf([-INF, INF]);
    let losses = bce_with_logits(&logits, Array::new([0.0, 1.0]));
    losses.sum().backward();
    assert_eq!([losses.to_vec(), grad(&logits)], [[0.0; 2]; 2]);
}
