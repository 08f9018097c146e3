//! Offers all the steps of an LSTM layer to the fast side, and records them as one op. A step is
//! so little arithmetic that, as a dozen ops, half of its time goes to the graph and to memory.

use crate::nn::common::*;
use crate::{fast, grads_with};

/// What `plain` would give for `[from_x, h, c, weight_hh]`, unless the fast side declines.
#[track_caller]
pub fn fused_lstm<T: Float>(
    args: [&Tensor<T>; 4],
    plain: fn([&Tensor<T>; 4]) -> Tensor<T>,
) -> Option<Tensor<T>> {
    let [out, cells, gates] = fast::lstm(args.map(Tensor::array))?;
    let back = jointly(args, move |grad_out, out, [_, h, _, weight]| {
        let grads = fast::lstm_back([grad_out, &cells, &gates, weight]);
        let [grad_x, grad_h, grad_c] = grads.expect("the forward pass was accepted");
        // The weight met the h before each step, so one product sums over the batch and the steps.
        let before = Array::concat([h.unsqueeze(1), out.slice(1, ..gates.size(1) - 1)], 1);
        let grad_weight = grad_x.flatten(0, 1).t().matmul(&before.flatten(0, 1));
        [grad_x, grad_h, grad_c, grad_weight]
    });
    // For `grad`, go through the plain steps. One argument may have been made from another, or be
    // given twice; a node of its own makes sure that only its direct share is counted.
    Some(record("lstm", args, &[], out, back, move |grad_out, _, args, position| {
        let own = args[position].reshape(args[position].shape()).requires_grad();
        let out = plain(std::array::from_fn(|i| if i == position { &own } else { &args[i] }));
        grads_with(&out, [&own], grad_out).remove(0)
    }))
}
