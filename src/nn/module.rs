//! Step 10: what a layer or a model is.
//!
//! Read [`Parameters`] as a `Vec<(String, Parameter)>`. `.parameter` appends one, and `.child`
//! appends those of another module.

use super::Parameters;
use super::more::summary;
use crate::autograd::Tensor;
use crate::number::Float;

/// A function with parameters: a layer, or a whole model.
///
/// ```
/// # use ndgrad::prelude::*;
/// struct Residual {
///     layer: Linear,
///     gain: Parameter,
/// }
///
/// impl Module for Residual {
///     fn forward(&self, x: &Tensor) -> Tensor {
///         x + self.layer.forward(x).relu() * &self.gain
///     }
///     fn parameters(&self) -> Parameters {
///         Parameters::new().parameter("gain", &self.gain).child("layer", &self.layer)
///     }
/// }
///
/// let layer = Linear::new(4, 4, &mut Rng::new(0));
/// let model = Residual { layer, gain: Parameter::new(Array::new(0.1)) };
/// assert_eq!(model.parameters().names(), ["gain", "layer.weight", "layer.bias"]);
/// ```
///
/// A model that takes token numbers is a `Module<f32, Array<usize>>`. To copy a model's
/// whole state, with `state_dict`, see [`checkpoint::state`](crate::checkpoint::state).
pub trait Module<T: Float = f32, Input = Tensor<T>> {
    /// Computes the output.
    #[track_caller]
    fn forward(&self, x: &Input) -> Tensor<T>;

    /// Lists every parameter and every module within this one. What is left out is not trained,
    /// saved or switched to eval mode; that is why there is no empty default.
    ///
    /// The list holds handles, under dotted names. A weight that two layers share is stepped once.
    fn parameters(&self) -> Parameters<T>;

    // Those two are the whole of step 10. The rest print a model, or serve later subjects.

    /// One line for [`summary`](Self::summary). The default is the name of the type.
    fn describe(&self) -> String {
        summary::short_name(std::any::type_name::<Self>())
    }

    /// The model as a tree, with the number of values in each part's parameters.
    /// The built-in layers also print this with `{}`.
    fn summary(&self) -> String {
        summary::tree(&self.describe(), &self.parameters())
    }

    /// Puts every layer in training mode, in which it starts.
    fn train(&self) {
        self.parameters().set_training(true);
    }

    /// Puts every layer in eval mode: dropout stops, and batch norm uses its running statistics.
    /// Gradients are still recorded; that is up to [`NoGrad`](crate::NoGrad).
    fn eval(&self) {
        self.parameters().set_training(false);
    }
}
