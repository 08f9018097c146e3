//! One layer reads a batch of sequences, from the first step to the last.
//!
//! Its `state` is `[h, c]` for an LSTM and `[h]` for a GRU, and is left as the last step made it.

use super::cell::gru_gates;
use super::fused_lstm::lstm_layer;
use crate::nn::common::*;
use crate::nn::linear;

/// The layer's `h` after every step of `x`.
#[track_caller]
fn read<T: Float>(layer: &[Parameter<T>; 4], x: &Tensor<T>, state: &mut [Tensor<T>]) -> Tensor<T> {
    let [weight_ih, weight_hh, bias_ih, bias_hh] = layer.each_ref().map(Parameter::tensor);
    if let [h, c] = state {
        // The inputs do not wait for the state, so one large product serves all the steps.
        let from_x = linear(x, &weight_ih, Some(&(bias_ih + bias_hh)));
        let out = lstm_layer([&from_x, h, c, &weight_hh]);
        (*h, *c) = (out.select(1, -2), out.select(1, -1));
        return out.slice(1, ..x.size(1));
    }
    let (h, mut outputs) = (&mut state[0], Vec::new());
    for from_x in linear(x, &weight_ih, Some(&bias_ih)).unbind(1) {
        *h = gru_gates([from_x, linear(h, &weight_hh, Some(&bias_hh))], h);
        outputs.push(h.clone());
    }
    Tensor::stack(outputs, 1)
}

/// [`read`], but where `is_padding`, of shape `[batch, steps, 1]`, a sequence keeps its state and
/// gives zeros. So padding may come first, as it does in a batch that was flipped.
#[track_caller]
pub fn read_padded<T: Float>(
    layer: &[Parameter<T>; 4],
    x: &Tensor<T>,
    is_padding: Option<Array<bool>>,
    state: &mut [Tensor<T>],
) -> Tensor<T> {
    let Some(is_padding) = is_padding else { return read(layer, x, state) };
    // What is computed from padding gets a gradient of 0, but 0 × NaN would still reach the weights.
    let x = x.masked_fill(&is_padding, 0.0);
    let (mut start, mut outputs) = (0, Vec::new());
    // Cut the time into stretches within which no sequence starts or ends. The whole batch reads
    // each, and then the sequences that had only padding there take their old state back.
    for stretch in is_padding.unbind(1).chunk_by(|a, b| a == b) {
        let before = state.to_vec();
        outputs.push(read(layer, &x.slice(1, start..start + stretch.len()), state));
        for (part, old) in state.iter_mut().zip(before) {
            *part = old.where_(&stretch[0], &*part);
        }
        start += stretch.len();
    }
    Tensor::concat(outputs, 1).masked_fill(&is_padding, 0.0)
}
