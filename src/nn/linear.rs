//! Step 10: the linear layer, and a stack of them.

use super::{Module, Parameter, Parameters, Relu, linear};
use crate::array::{Array, Ints};
use crate::autograd::Tensor;
use crate::number::{Float, Rng};

/// `x · weightᵀ + bias`, along the last axis of `x`. Any axes before it are a batch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Linear<T: Float = f32> {
    /// Of shape `[outputs, inputs]`. To share it, assign a clone of another layer's.
    pub weight: Parameter<T>,
    /// Of shape `[outputs]`.
    pub bias: Option<Parameter<T>>,
}

impl Linear {
    /// A layer whose weight and bias are uniform within ±1/√inputs.
    #[track_caller]
    pub fn new(inputs: usize, outputs: usize, rng: &mut Rng) -> Self {
        let weight = random_parameter(inputs, [outputs, inputs], rng);
        Self { weight, bias: Some(random_parameter(inputs, outputs, rng)) }
    }
}

/// The starting value of a weight or a bias: uniform within ±1/√inputs.
#[track_caller]
pub(super) fn random_parameter(inputs: usize, shape: impl Ints, rng: &mut Rng) -> Parameter {
    let bound = if inputs == 0 { 0.0 } else { 1.0 / (inputs as f64).sqrt() };
    Parameter::new(Array::uniform(shape, -bound, bound, rng))
}

impl<T: Float> Module<T> for Linear<T> {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        let bias = self.bias.as_ref().map(Parameter::tensor);
        // One op for `x.matmul(weight.t()) + bias`, which would do as well.
        linear(x, &self.weight.tensor(), bias.as_ref())
    }

    fn parameters(&self) -> Parameters<T> {
        Parameters::new().parameter("weight", &self.weight).parameter("bias", &self.bias)
    }

    /// Only for printing a model.
    fn describe(&self) -> String {
        let weight = self.weight.array();
        format!("Linear({} → {})", weight.size(-1), weight.size(0))
    }
}

/// A multi-layer perceptron: linear layers with a ReLU between each two.
///
/// ```
/// # use ndgrad::prelude::*;
/// let model = Mlp::new([784, 64, 10], &mut Rng::new(0));
/// assert_eq!(model.to_string(), "\
/// Mlp: 50,890 parameters
/// ├─ (0) Linear(784 → 64): 50,240 parameters
/// ├─ (1) Relu
/// └─ (2) Linear(64 → 10): 650 parameters");
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mlp<T: Float = f32> {
    /// The linear layers, first to last.
    pub layers: Vec<Linear<T>>,
}

impl Mlp {
    /// A network with these widths, from the input's to the output's.
    ///
    /// # Panics
    /// If there are fewer than two.
    #[track_caller]
    pub fn new(sizes: impl AsRef<[usize]>, rng: &mut Rng) -> Self {
        let sizes = sizes.as_ref();
        assert!(sizes.len() >= 2, "Mlp: sizes {sizes:?} must give at least an input and an output");
        let mut layers = Vec::new();
        for pair in sizes.windows(2) {
            layers.push(Linear::new(pair[0], pair[1], rng));
        }
        Self { layers }
    }
}

impl<T: Float> Module<T> for Mlp<T> {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        let mut x = x.clone();
        for (i, layer) in self.layers.iter().enumerate() {
            x = layer.forward(&x);
            if i + 1 < self.layers.len() {
                x = x.relu();
            }
        }
        x
    }

    /// Named as in PyTorch, which numbers the relus too: the linear layers are 0, 2, 4 and so on.
    fn parameters(&self) -> Parameters<T> {
        let mut list = Parameters::new();
        for (i, layer) in self.layers.iter().enumerate() {
            // `Relu` has no parameters. It is listed only so that the model prints whole.
            if i > 0 {
                list = list.child(&(2 * i - 1).to_string(), &Relu);
            }
            list = list.child(&(2 * i).to_string(), layer);
        }
        list
    }
}
