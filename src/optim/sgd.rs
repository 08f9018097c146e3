//! Step 11: stochastic gradient descent.

use super::update::{flush, update};
use super::{Optimizer, checked};
use crate::array::Array;
use crate::float::Float;
use crate::nn::{Parameter, Parameters};

/// Stochastic gradient descent, with PyTorch's form of momentum and weight decay:
///
/// ```text
/// velocity = momentum·velocity + grad + decay·value
/// value   -= rate·velocity
/// ```
#[derive(Debug)]
#[must_use]
pub struct Sgd<T: Float = f32> {
    slots: Vec<Slot<T>>,
    rate: f64,
    momentum: f64,
    weight_decay: f64,
}

#[derive(Debug)]
struct Slot<T: Float> {
    name: String,
    parameter: Parameter<T>,
    /// Only with momentum.
    velocity: Option<Parameter<T>>,
    decays: bool,
}

impl<T: Float> Sgd<T> {
    /// Plain gradient descent on `model.parameters()`, or on a list such as `[&a, &b]`.
    ///
    /// # Panics
    /// If `rate` is negative or not finite; so do the other settings.
    #[track_caller]
    pub fn new(parameters: impl Into<Parameters<T>>, rate: f64) -> Self {
        let slot = |(name, parameter)| Slot { name, parameter, velocity: None, decays: true };
        let slots = parameters.into().iter().map(slot).collect();
        Self { slots, rate: checked("learning rate", rate), momentum: 0.0, weight_decay: 0.0 }
    }

    /// Sets how much of the last step carries over into the next; 0.9 is usual.
    #[track_caller]
    pub fn momentum(mut self, momentum: f64) -> Self {
        for slot in &mut self.slots {
            slot.velocity =
                (momentum != 0.0).then(|| Parameter::frozen(slot.parameter.array().zeros_like()));
        }
        Self { momentum: checked("momentum", momentum), ..self }
    }

    /// Sets how strongly each value is pulled towards zero.
    #[track_caller]
    pub fn weight_decay(self, decay: f64) -> Self {
        Self { weight_decay: checked("weight decay", decay), ..self }
    }

    /// Limits the weight decay to the parameters for which `decays(name, value)` is true.
    pub fn decay_only(mut self, decays: impl Fn(&str, &Array<T>) -> bool) -> Self {
        self.slots
            .iter_mut()
            .for_each(|slot| slot.decays = decays(&slot.name, &slot.parameter.array()));
        self
    }
}

impl<T: Float> Optimizer<T> for Sgd<T> {
    fn step(&mut self) {
        for Slot { parameter, velocity, decays, .. } in &self.slots {
            let Some(grad) = parameter.grad() else { continue };
            let decay = if *decays { self.weight_decay } else { 0.0 };
            let [rate, momentum, decay] = [self.rate, self.momentum, decay].map(T::from_f64);
            match velocity {
                None => update([parameter], &grad, move |[value], grad| {
                    [value - rate * (grad + decay * value)]
                }),
                Some(velocity) => {
                    update([parameter, velocity], &grad, move |[value, velocity], grad| {
                        let velocity = flush(momentum * velocity + (grad + decay * value));
                        [value - rate * velocity, velocity]
                    })
                }
            }
        }
    }

    fn zero_grad(&self) {
        self.slots.iter().for_each(|slot| slot.parameter.zero_grad());
    }

    fn learning_rate(&self) -> f64 {
        self.rate
    }

    #[track_caller]
    fn set_learning_rate(&mut self, rate: f64) {
        self.rate = checked("learning rate", rate);
    }

    fn state(&self) -> Parameters<T> {
        self.slots.iter().fold(Parameters::new(), |state, slot| match &slot.velocity {
            Some(velocity) => state.buffer(&format!("{}.momentum_buffer", slot.name), velocity),
            None => state,
        })
    }
}
