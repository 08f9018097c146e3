//! One step of a recurrent network: from an input and a state to the next state.

use crate::nn::common::*;
use crate::nn::linear;

/// One step of a long short-term memory (LSTM): the next `(h, c)`. [`Lstm`](super::Lstm) takes all
/// the steps of a sequence.
///
/// `x` is `[batch, inputs]`, and `h` and `c` are `[batch, hidden]`. The weights are `weight_ih`,
/// `[4 × hidden, inputs]`; `weight_hh`, `[4 × hidden, hidden]`; and `bias_ih` and `bias_hh`, `[4 × hidden]`.
///
/// # The idea
/// A *recurrent* network reads a sequence one step at a time, with the same weights at each, and
/// carries a *state* from step to step. The plainest has h′ = tanh(W·x + U·h). An LSTM adds a
/// memory c, guarded by *gates*: numbers from 0 to 1 that say how much to let in (i), to keep
/// rather than forget (f), and to let out (o).
///
/// ```text
/// i, f, g, o = the four quarters of  weight_ih·x + bias_ih + weight_hh·h + bias_hh
/// c′ = σ(f) × c + σ(i) × tanh(g)          σ is the sigmoid, and × is elementwise
/// h′ = σ(o) × tanh(c′)
/// ```
///
/// # The derivation
/// The loop over the steps builds one long graph, so *backpropagation through time* is ordinary
/// backpropagation, and a weight's gradient is the sum over its uses. In the plain network, each
/// step back multiplies the gradient by tanh′ and by Uᵀ, and over many steps it vanishes or
/// explodes. Along the memory, ∂c′/∂c is just σ(f), which the network can learn to hold near 1.
///
/// # The usual mistake
/// is to carry the state into the next batch without [`detach`](Tensor::detach). It holds the graph
/// of every step so far, so each `backward` takes longer than the last, and memory fills up.
#[track_caller]
pub fn lstm_cell<T: Float>(
    x: &Tensor<T>,
    (h, c): (&Tensor<T>, &Tensor<T>),
    weights: [&Tensor<T>; 4],
) -> (Tensor<T>, Tensor<T>) {
    let shapes = [h.shape(), c.shape()];
    assert!(h.shape() == c.shape(), "lstm_cell: h and c must have one shape, not {shapes:?}");
    let [from_x, from_h] = project("lstm_cell", 4, x, h, weights);
    lstm_gates(&(from_x + from_h), c)
}

/// The rest of an LSTM's step, from the `sum` of the linear layers of `x` and `h`.
#[track_caller]
pub(super) fn lstm_gates<T: Float>(sum: &Tensor<T>, c: &Tensor<T>) -> (Tensor<T>, Tensor<T>) {
    let [input, forget, candidate, output] = parts(sum);
    let c = forget.sigmoid() * c + input.sigmoid() * candidate.tanh();
    (output.sigmoid() * c.tanh(), c)
}

/// One step of a gated recurrent unit (GRU): the next `h`. The shapes are those of [`lstm_cell`],
/// with 3 in place of 4. [`Gru`](super::Gru) takes all the steps of a sequence.
///
/// It has the LSTM's idea with one state and two gates. The *update* gate z says how much of `h` to
/// keep, and the *reset* gate r how much of it goes into the candidate n that replaces the rest:
///
/// ```text
/// xr, xz, xn = the three thirds of  weight_ih·x + bias_ih
/// hr, hz, hn = the three thirds of  weight_hh·h + bias_hh
/// r = σ(xr + hr)      z = σ(xz + hz)      n = tanh(xn + r × hn)
/// h′ = (1 − z) × n + z × h
/// ```
///
/// The usual mistake is to add the two projections first, as an LSTM may: r scales only hn.
#[track_caller]
pub fn gru_cell<T: Float>(x: &Tensor<T>, h: &Tensor<T>, weights: [&Tensor<T>; 4]) -> Tensor<T> {
    gru_gates(project("gru_cell", 3, x, h, weights), h)
}

/// The rest of a GRU's step, once `x` and `h` have been through their linear layers.
#[track_caller]
pub(super) fn gru_gates<T: Float>([from_x, from_h]: [Tensor<T>; 2], h: &Tensor<T>) -> Tensor<T> {
    let ([xr, xz, xn], [hr, hz, hn]) = (parts(&from_x), parts(&from_h));
    let (reset, update) = ((xr + hr).sigmoid(), (xz + hz).sigmoid());
    let candidate = (xn + reset * hn).tanh();
    update * (h - &candidate) + candidate
}

/// Puts `x` and `h` through their linear layers, each of which makes all the gates at once.
#[track_caller]
fn project<T: Float>(
    op: &str,
    gates: usize,
    x: &Tensor<T>,
    h: &Tensor<T>,
    [weight_ih, weight_hh, bias_ih, bias_hh]: [&Tensor<T>; 4],
) -> [Tensor<T>; 2] {
    let shapes = [x, h, weight_ih, weight_hh, bias_ih, bias_hh].map(Tensor::shape);
    assert!(
        matches!(shapes, [&[a, inputs], &[b, hidden], ih, hh, &[rows], bias]
            if a == b && hidden > 0 && rows == gates * hidden
                && ih == [rows, inputs] && hh == [rows, hidden] && bias == [rows]),
        "{op}: shapes {shapes:?} of x, h and the weights must be [batch, inputs], [batch, hidden], \
         [{gates} × hidden, inputs], [{gates} × hidden, hidden] and twice [{gates} × hidden]"
    );
    [linear(x, weight_ih, Some(bias_ih)), linear(h, weight_hh, Some(bias_hh))]
}

/// Cuts the last axis into `N` equal parts.
#[track_caller]
fn parts<T: Float, const N: usize>(x: &Tensor<T>) -> [Tensor<T>; N] {
    x.split(-1, x.size(-1) / N).try_into().expect("the size is a multiple of N")
}
