//! All the steps of an LSTM layer: composed of other ops, or fused into one if the fast side accepts.
//! A step is so little arithmetic that, as a dozen ops, half of its time goes to the graph and to memory.

use super::cell::lstm_gates;
use crate::fast;
use crate::nn::common::*;
use crate::nn::linear;

/// From `[from_x, h, c, weight_hh]`, the layer's `h` after every step, and then its last `c`:
/// `[batch, steps + 1, hidden]`.
#[track_caller]
pub fn lstm_layer<T: Float>(args: [&Tensor<T>; 4]) -> Tensor<T> {
    if let Some(out) = fast::lstm(args.map(Tensor::array)) {
        return fused_lstm(args, out);
    }
    lstm_steps(args)
}

#[track_caller]
fn lstm_steps<T: Float>([from_x, h, c, weight_hh]: [&Tensor<T>; 4]) -> Tensor<T> {
    let (mut h, mut c, mut outputs) = (h.clone(), c.clone(), Vec::new());
    for step in 0..from_x.size(1) {
        (h, c) = lstm_gates(&(from_x.select(1, step) + linear(&h, weight_hh, None)), &c);
        outputs.push(h.clone());
    }
    outputs.push(c);
    Tensor::stack(outputs, 1)
}

/// Records the fast side's work as one op. It kept every `c` and every gate for the way back.
#[track_caller]
fn fused_lstm<T: Float>(args: [&Tensor<T>; 4], [out, cells, gates]: [Array<T>; 3]) -> Tensor<T> {
    let back = jointly(args, move |grad_out, out, [_, h, _, weight]| {
        let grads = fast::lstm_back([grad_out, &cells, &gates, weight]);
        let [grad_x, grad_h, grad_c] = grads.expect("the forward pass was accepted");
        // The weight met the h before each step, so one product sums over the batch and the steps.
        let before = Array::concat([h.unsqueeze(1), out.slice(1, ..gates.size(1) - 1)], 1);
        let grad_weight = grad_x.flatten(0, 1).t().matmul(&before.flatten(0, 1));
        [grad_x, grad_h, grad_c, grad_weight]
    });
    record("lstm", args, &[], out, back, by_rerun(Steps))
}

struct Steps;

impl<T: Float> Definition<T> for Steps {
    fn compose(&self, args: &[Tensor<T>]) -> Tensor<T> {
        lstm_steps(std::array::from_fn(|i| &args[i]))
    }
}
