//! Step 11: stochastic gradient descent.

use super::slots::{Slots, with_decay, zeros_like};
use super::{Optimizer, checked};
use crate::array::Array;
use crate::fast;
use crate::nn::{Parameter, Parameters};
use crate::number::Float;

/// Stochastic gradient descent, with PyTorch's form of momentum and weight decay:
///
/// ```text
/// velocity = momentum·velocity + grad + decay·value
/// value   -= rate·velocity
/// ```
#[derive(Debug)]
#[must_use]
pub struct Sgd<T: Float = f32> {
    /// The parameters. Each one's state is its velocity, which is there only with momentum. That
    /// is kept in a frozen `Parameter`, a shared handle, so that a checkpoint can restore it.
    slots: Slots<T, Option<Parameter<T>>>,
    rate: f64,
    momentum: f64,
}

/// One step for one parameter.
fn sgd_step<T: Float>(
    value: &mut Array<T>,
    mut velocity: Option<&mut Array<T>>,
    grad: &Array<T>,
    settings @ [rate, momentum, decay]: [f64; 3],
) {
    if fast::sgd_step(value, velocity.as_deref_mut(), grad, settings).is_some() {
        return;
    }
    // grad + decay·value
    let mut direction = with_decay(grad, decay, value);
    if let Some(velocity) = velocity {
        direction += &*velocity * momentum;
        *velocity = direction.clone();
    }
    *value -= direction * rate;
}

impl<T: Float> Sgd<T> {
    /// Plain gradient descent on `model.parameters()`, or on a list such as `[&a, &b]`.
    ///
    /// # Panics
    /// If `rate` is negative or not finite. The other settings are checked likewise.
    #[track_caller]
    pub fn new(parameters: impl Into<Parameters<T>>, rate: f64) -> Self {
        let slots = Slots::new(parameters.into(), |_| None);
        Self { slots, rate: checked("learning rate", rate), momentum: 0.0 }
    }

    /// Sets how much of the last step carries over into the next; 0.9 is usual.
    #[track_caller]
    pub fn momentum(mut self, momentum: f64) -> Self {
        for slot in &mut self.slots.all {
            slot.state = (momentum != 0.0).then(|| zeros_like(&slot.parameter));
        }
        Self { momentum: checked("momentum", momentum), ..self }
    }

    /// Sets how strongly each value is pulled towards zero.
    #[track_caller]
    pub fn weight_decay(mut self, decay: f64) -> Self {
        self.slots.weight_decay = checked("weight decay", decay);
        self
    }

    /// Limits the weight decay to the parameters for which `decays(name, value)` is true.
    pub fn decay_only(mut self, decays: impl Fn(&str, &Array<T>) -> bool) -> Self {
        self.slots.decay_only(decays);
        self
    }
}

impl<T: Float> Optimizer<T> for Sgd<T> {
    fn step(&mut self) {
        for (slot, grad, decay) in self.slots.with_grads() {
            let (mut value, mut velocity) =
                (slot.parameter.lock(), slot.state.as_ref().map(Parameter::lock));
            let velocity = velocity.as_mut().map(|velocity| velocity.array_mut());
            sgd_step(value.array_mut(), velocity, &grad, [self.rate, self.momentum, decay]);
        }
    }

    fn zero_grad(&self) {
        self.slots.zero_grad();
    }

    fn learning_rate(&self) -> f64 {
        self.rate
    }

    #[track_caller]
    fn set_learning_rate(&mut self, rate: f64) {
        self.rate = checked("learning rate", rate);
    }

    fn state(&self) -> Parameters<T> {
        self.slots.all.iter().fold(Parameters::new(), |state, slot| match &slot.state {
            Some(velocity) => state.buffer(&format!("{}.momentum_buffer", slot.name), velocity),
            None => state,
        })
    }
}
