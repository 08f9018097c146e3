//! What the optimizers share: their parameters, each with its state and its weight decay.

use crate::array::Array;
use crate::nn::{Parameter, Parameters};
use crate::number::Float;

#[derive(Debug)]
pub struct Slots<T: Float, State> {
    pub all: Vec<Slot<T, State>>,
    pub weight_decay: f64,
}

/// One parameter, and what the optimizer remembers of it between steps.
#[derive(Debug)]
pub struct Slot<T: Float, State> {
    pub name: String,
    pub parameter: Parameter<T>,
    pub state: State,
    decays: bool,
}

impl<T: Float, State> Slots<T, State> {
    pub fn new(parameters: Parameters<T>, start: impl Fn(&Parameter<T>) -> State) -> Self {
        let slot =
            |(name, parameter)| Slot { name, state: start(&parameter), parameter, decays: true };
        Self { all: parameters.iter().map(slot).collect(), weight_decay: 0.0 }
    }

    /// The slots whose parameter has a gradient, each with that gradient and its weight decay.
    pub fn with_grads(&self) -> impl Iterator<Item = (&Slot<T, State>, Array<T>, f64)> {
        self.all.iter().filter_map(|slot| {
            let decay = if slot.decays { self.weight_decay } else { 0.0 };
            Some((slot, slot.parameter.grad()?, decay))
        })
    }

    pub fn decay_only(&mut self, decays: impl Fn(&str, &Array<T>) -> bool) {
        for slot in &mut self.all {
            slot.decays = decays(&slot.name, &slot.parameter.array());
        }
    }

    pub fn zero_grad(&self) {
        self.all.iter().for_each(|slot| slot.parameter.zero_grad());
    }
}

/// State that starts as zeros, of the shape of `parameter`.
pub fn zeros_like<T: Float>(parameter: &Parameter<T>) -> Parameter<T> {
    Parameter::frozen(parameter.array().zeros_like())
}

/// grad + decay·value: the gradient, were ½·decay·value² added to the loss.
pub fn with_decay<T: Float>(grad: &Array<T>, decay: f64, value: &Array<T>) -> Array<T> {
    // No decay must mean no change, and 0·∞ is NaN.
    if decay == 0.0 { grad.clone() } else { grad + value * decay }
}
