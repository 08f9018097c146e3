//! Recurrent layers: a cell, applied at each step of a sequence, in each layer of a stack.

use super::read::read_padded;
use crate::nn::common::*;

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
/// [`run`](Self::run) takes and gives the state too. Both read every step, so for sequences of
/// several lengths say [`with_lengths`](Self::with_lengths) first.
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
        Self(Stack::new("Lstm", 4, [inputs, hidden, layers, 1], rng))
    }

    /// A stack that reads both ways. Each layer has a twin that goes from the last step to the
    /// first, and whose parameters' names end in `_reverse`.
    ///
    /// The outputs of the two stand side by side, so are `2 × hidden` wide. A state is
    /// `[2 × layers, batch, hidden]`, with each twin after its layer. The top twin has read the whole
    /// sequence only at step 0: to sum a sequence up, take the last two rows of the state.
    #[track_caller]
    pub fn bidirectional(inputs: usize, hidden: usize, layers: usize, rng: &mut Rng) -> Self {
        Self(Stack::new("Lstm", 4, [inputs, hidden, layers, 2], rng))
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
        let (outputs, last) = self.0.run(x, &[h, c]);
        (outputs, (last[0].clone(), last[1].clone()))
    }

    /// This layer, with the same parameters, for one batch of sequences that are padded at their
    /// ends and have these `lengths`, in any order. In `run` and `forward`, each then gives what it
    /// would give alone, with zeros as the outputs for its padding. What the padding holds, even
    /// NaN, changes no result and no gradient.
    ///
    /// ```
    /// # use ndgrad::{nn::Lstm, prelude::*};
    /// let lstm = Lstm::bidirectional(1, 4, 1, &mut Rng::new(0));
    /// let x = Tensor::new([[1.0, 2.0, 0.0, 0.0], [3.0, 4.0, 5.0, 6.0]]).unsqueeze(2);
    /// let (outputs, (h, _)) = lstm.with_lengths(&Array::from([2, 4])).run(&x, None);
    /// assert_eq!(outputs.getitem([0, 2]).to_vec(), [0.0; 8]);
    ///
    /// let (_, (alone, _)) = lstm.run(&Tensor::new([[[1.0], [2.0]]]), None);
    /// assert!(h.slice(1, ..1).allclose(&alone, 0.0, 1e-6));
    /// ```
    ///
    /// The run panics unless `lengths` has shape `[batch]`, and each is from 1 to the number of steps.
    #[doc(alias = "pack_padded_sequence", alias = "pad_packed_sequence")]
    pub fn with_lengths(&self, lengths: &Array<usize>) -> Self {
        Self(Stack { lengths: Some(lengths.clone()), ..self.0.clone() })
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
        Self(Stack::new("Gru", 3, [inputs, hidden, layers, 1], rng))
    }

    /// A stack that reads both ways, as [`Lstm::bidirectional`] does.
    #[track_caller]
    pub fn bidirectional(inputs: usize, hidden: usize, layers: usize, rng: &mut Rng) -> Self {
        Self(Stack::new("Gru", 3, [inputs, hidden, layers, 2], rng))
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
        let (outputs, last) = self.0.run(x, &[state]);
        (outputs, last[0].clone())
    }

    /// This layer, for one padded batch of these `lengths`; see [`Lstm::with_lengths`].
    pub fn with_lengths(&self, lengths: &Array<usize>) -> Self {
        Self(Stack { lengths: Some(lengths.clone()), ..self.0.clone() })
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
    /// 1, or 2 if each layer has a twin that reads backwards.
    ways: usize,
    /// The parameters of each, in the order of [`NAMES`]. A twin follows its layer.
    layers: Vec<[Parameter<T>; 4]>,
    lengths: Option<Array<usize>>,
}

impl Stack<f32> {
    #[track_caller]
    fn new(name: &'static str, gates: usize, sizes: [usize; 4], rng: &mut Rng) -> Self {
        let ([inputs, hidden, depth, ways], sizes) = (sizes, &sizes[..3]);
        assert!(!sizes.contains(&0), "{name}: inputs, hidden and layers {sizes:?} must be above 0");
        let (rows, mut layers) = (hidden.saturating_mul(gates), Vec::new());
        for i in 0..depth.saturating_mul(ways) {
            let width = if i < ways { inputs } else { ways * hidden };
            layers.push([
                random_parameter(hidden, [rows, width], rng),
                random_parameter(hidden, [rows, hidden], rng),
                random_parameter(hidden, rows, rng),
                random_parameter(hidden, rows, rng),
            ]);
        }
        Self { name, inputs, hidden, ways, layers, lengths: None }
    }
}

impl<T: Float> Stack<T> {
    /// The top layer's outputs, and the last value of each part of the state: `h`, and an LSTM's `c`.
    #[track_caller]
    fn run(&self, x: &Tensor<T>, first: &[Option<&Tensor<T>>]) -> (Tensor<T>, Vec<Tensor<T>>) {
        let (mut states, is_padding) = (self.start(x, first), self.padding(x.shape()));
        let mut x = x.clone();
        for (layer, state) in self.layers.chunks(self.ways).zip(states.chunks_mut(self.ways)) {
            let mut out = read_padded(&layer[0], &x, is_padding.clone(), &mut state[0]);
            if let Some(twin) = layer.get(1) {
                let flipped = is_padding.as_ref().map(|is_padding| is_padding.flip(1));
                let backwards = read_padded(twin, &x.flip(1), flipped, &mut state[1]);
                out = Tensor::concat([out, backwards.flip(1)], 2);
            }
            x = out;
        }
        let mut last = Vec::new();
        for part in 0..first.len() {
            last.push(Tensor::stack(states.iter().map(|state| &state[part]), 0));
        }
        (x, last)
    }

    /// Checks the shapes, and gives each layer its row of each part of the first state.
    #[track_caller]
    fn start(&self, x: &Tensor<T>, first: &[Option<&Tensor<T>>]) -> Vec<Vec<Tensor<T>>> {
        let Self { name, inputs, hidden, .. } = *self;
        assert!(
            matches!(*x.shape(), [_, steps, features] if steps > 0 && features == inputs),
            "{name}: input shape {:?} must be [batch, steps, {inputs}], with at least one step",
            x.shape()
        );
        let shape = [self.layers.len(), x.size(0), hidden];
        let mut states = vec![Vec::new(); self.layers.len()];
        for part in first {
            let part = part.cloned().unwrap_or_else(|| Array::from_elem(shape, T::ZERO).into());
            assert!(
                part.shape() == shape,
                "{name}: state shape {:?} must be [directions × layers, batch, hidden], here {shape:?}",
                part.shape()
            );
            states.iter_mut().zip(part.unbind(0)).for_each(|(state, row)| state.push(row));
        }
        states
    }

    /// Checks the lengths, and says which steps lie past them: `[batch, steps, 1]`.
    #[track_caller]
    fn padding(&self, x: &[usize]) -> Option<Array<bool>> {
        let (name, lengths) = (self.name, self.lengths.as_ref()?);
        let got = lengths.shape();
        assert!(got == [x[0]], "{name}: lengths of shape {got:?} must be [batch], for input {x:?}");
        if let Some(length) = lengths.iter().find(|length| !(1..=x[1]).contains(length)) {
            panic!("{name}: length {length} must be from 1 to the steps of input shape {x:?}");
        }
        Some(Array::from(0..x[1]).ge(lengths.unsqueeze(1)).unsqueeze(2))
    }

    fn parameters(&self) -> Parameters<T> {
        let mut list = Parameters::new();
        for (i, layer) in self.layers.iter().enumerate() {
            let (level, way) = (i / self.ways, ["", "_reverse"][i % self.ways]);
            for (name, parameter) in NAMES.iter().zip(layer) {
                list = list.parameter(&format!("{name}_l{level}{way}"), parameter);
            }
        }
        list
    }

    fn describe(&self) -> String {
        let Self { name, inputs, hidden, ways, .. } = *self;
        let widths = format!(" → {hidden}").repeat(self.layers.len() / ways);
        format!("{name}({inputs}{widths}{})", if ways == 2 { ", both ways" } else { "" })
    }

    fn cast<U: Float>(&self) -> Stack<U> {
        let Self { name, inputs, hidden, ways, layers, lengths } = self.clone();
        let layers = layers.iter().map(|layer| layer.each_ref().map(Parameter::cast)).collect();
        Stack { name, inputs, hidden, ways, layers, lengths }
    }
}
