//! Recurrent layers: a cell, applied at each step of a sequence, in each layer of a stack.

use super::cell::gru_gates;
use super::fused_lstm::lstm_layer;
use crate::nn::common::*;
use crate::nn::linear;

/// PyTorch's names for the parameters of one layer, to which it adds `_l0`, `_l1` and so on.
const NAMES: [&str; 4] = ["weight_ih", "weight_hh", "bias_ih", "bias_hh"];

/// [`lstm_cell`](super::lstm_cell), which has the lesson, over whole sequences.
///
/// ```
/// # use ndgrad::{nn::Lstm, prelude::*};
/// let lstm = Lstm::new(3, 16, 2, &mut Rng::new(0));
/// let (outputs, (h, c)) = lstm.run(&Tensor::ones([8, 20, 3]), None);
/// assert_eq!(outputs.shape(), [8, 20, 16]);
/// assert_eq!(h.shape(), [2, 8, 16]);
///
/// // Read on from there, but let no gradient flow back into the first 20 steps.
/// let (more, _) = lstm.run(&Tensor::ones([8, 5, 3]), Some((&h.detach(), &c.detach())));
/// ```
///
/// Sequences are `[batch, steps, features]`: **time is axis 1**, as with PyTorch's
/// `batch_first=True`. `forward` starts from a state of zeros and gives only the outputs;
/// [`run`](Self::run) takes and gives the state too.
///
/// The parameters are `weight_ih_l0`, `weight_hh_l0`, `bias_ih_l0` and `bias_hh_l0`, then the same
/// with `_l1`, and so on. All start uniform within ±1/√hidden.
#[doc(alias = "LSTM")]
#[derive(Clone, Debug)]
#[must_use]
pub struct Lstm<T: Float = f32>(Stack<T>);

impl Lstm {
    /// A stack of this many `layers`, each of which reads the outputs of the one below.
    #[track_caller]
    pub fn new(inputs: usize, hidden: usize, layers: usize, rng: &mut Rng) -> Self {
        Self(Stack::new("Lstm", 4, [inputs, hidden, layers], rng))
    }
}

impl<T: Float> Lstm<T> {
    /// A separate copy in another float type.
    pub fn cast<U: Float>(&self) -> Lstm<U> {
        Lstm(self.0.cast())
    }

    /// The top layer's `h` at every step, `[batch, steps, hidden]`, and the last state `(h, c)`.
    /// Both parts of a state are `[layers, batch, hidden]`; `None` stands for zeros.
    #[track_caller]
    pub fn run(
        &self,
        x: &Tensor<T>,
        state: Option<(&Tensor<T>, &Tensor<T>)>,
    ) -> (Tensor<T>, (Tensor<T>, Tensor<T>)) {
        let (h, c) = state.unzip();
        let (mut h, mut c) = (self.0.start(x, h), self.0.start(x, c));
        let mut x = x.clone();
        for (i, layer) in self.0.layers.iter().enumerate() {
            let [weight_ih, weight_hh, bias_ih, bias_hh] = layer.each_ref().map(Parameter::tensor);
            // The inputs do not wait for the state, so one large product serves all the steps.
            let from_x = linear(&x, &weight_ih, Some(&(bias_ih + bias_hh)));
            let out = lstm_layer([&from_x, &h[i], &c[i], &weight_hh]);
            (x, h[i], c[i]) = (out.slice(1, ..x.size(1)), out.select(1, -2), out.select(1, -1));
        }
        (x, (Tensor::stack(h, 0), Tensor::stack(c, 0)))
    }
}

impl<T: Float> Module<T> for Lstm<T> {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        self.run(x, None).0
    }

    fn parameters(&self) -> Parameters<T> {
        self.0.parameters()
    }

    fn describe(&self) -> String {
        self.0.describe()
    }
}

/// [`gru_cell`](super::gru_cell) over whole sequences, which are `[batch, steps, features]`: **time
/// is axis 1**. `forward`, and the names and starting values of the parameters, are as in [`Lstm`].
#[doc(alias = "GRU")]
#[derive(Clone, Debug)]
#[must_use]
pub struct Gru<T: Float = f32>(Stack<T>);

impl Gru {
    /// A stack of this many `layers`, each of which reads the outputs of the one below.
    #[track_caller]
    pub fn new(inputs: usize, hidden: usize, layers: usize, rng: &mut Rng) -> Self {
        Self(Stack::new("Gru", 3, [inputs, hidden, layers], rng))
    }
}

impl<T: Float> Gru<T> {
    /// A separate copy in another float type.
    pub fn cast<U: Float>(&self) -> Gru<U> {
        Gru(self.0.cast())
    }

    /// The top layer's `h` at every step, `[batch, steps, hidden]`, and the last state.
    /// A state is `[layers, batch, hidden]`; `None` stands for zeros.
    #[track_caller]
    pub fn run(&self, x: &Tensor<T>, state: Option<&Tensor<T>>) -> (Tensor<T>, Tensor<T>) {
        let (mut h, mut x) = (self.0.start(x, state), x.clone());
        for (i, layer) in self.0.layers.iter().enumerate() {
            let [weight_ih, weight_hh, bias_ih, bias_hh] = layer.each_ref().map(Parameter::tensor);
            let from_x = linear(&x, &weight_ih, Some(&bias_ih));
            let mut outputs = Vec::new();
            for step in 0..x.size(1) {
                let from_h = linear(&h[i], &weight_hh, Some(&bias_hh));
                h[i] = gru_gates(&from_x.select(1, step), &from_h, &h[i]);
                outputs.push(h[i].clone());
            }
            x = Tensor::stack(outputs, 1);
        }
        (x, Tensor::stack(h, 0))
    }
}

impl<T: Float> Module<T> for Gru<T> {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        self.run(x, None).0
    }

    fn parameters(&self) -> Parameters<T> {
        self.0.parameters()
    }

    fn describe(&self) -> String {
        self.0.describe()
    }
}

/// What both kinds store.
#[derive(Clone, Debug)]
struct Stack<T: Float> {
    name: &'static str,
    inputs: usize,
    hidden: usize,
    /// Each in the order of [`NAMES`].
    layers: Vec<[Parameter<T>; 4]>,
}

impl Stack<f32> {
    #[track_caller]
    fn new(name: &'static str, gates: usize, sizes: [usize; 3], rng: &mut Rng) -> Self {
        assert!(!sizes.contains(&0), "{name}: inputs, hidden and layers {sizes:?} must be above 0");
        let [inputs, hidden, depth] = sizes;
        let (rows, mut layers) = (hidden.saturating_mul(gates), Vec::new());
        for i in 0..depth {
            layers.push([
                random_parameter(hidden, [rows, if i == 0 { inputs } else { hidden }], rng),
                random_parameter(hidden, [rows, hidden], rng),
                random_parameter(hidden, rows, rng),
                random_parameter(hidden, rows, rng),
            ]);
        }
        Self { name, inputs, hidden, layers }
    }
}

impl<T: Float> Stack<T> {
    /// Checks the shapes, and gives each layer its part of the first state.
    #[track_caller]
    fn start(&self, x: &Tensor<T>, state: Option<&Tensor<T>>) -> Vec<Tensor<T>> {
        let Self { name, inputs, hidden, .. } = *self;
        assert!(
            matches!(*x.shape(), [_, steps, features] if steps > 0 && features == inputs),
            "{name}: input shape {:?} must be [batch, steps, {inputs}], with at least one step",
            x.shape()
        );
        let shape = [self.layers.len(), x.size(0), hidden];
        let state = state.cloned().unwrap_or_else(|| Array::from_elem(shape, T::ZERO).into());
        assert!(
            state.shape() == shape,
            "{name}: state shape {:?} must be [layers, batch, hidden], here {shape:?}",
            state.shape()
        );
        state.unbind(0)
    }

    fn parameters(&self) -> Parameters<T> {
        let mut list = Parameters::new();
        for (i, layer) in self.layers.iter().enumerate() {
            for (name, parameter) in NAMES.iter().zip(layer) {
                list = list.parameter(&format!("{name}_l{i}"), parameter);
            }
        }
        list
    }

    fn describe(&self) -> String {
        let Self { name, inputs, hidden, layers } = self;
        format!("{name}({inputs}{})", format!(" → {hidden}").repeat(layers.len()))
    }

    fn cast<U: Float>(&self) -> Stack<U> {
        let layers = self.layers.iter().map(|layer| layer.each_ref().map(Parameter::cast));
        Stack {
            name: self.name,
            inputs: self.inputs,
            hidden: self.hidden,
            layers: layers.collect(),
        }
    }
}
