//! Making an [`Sgd`], choosing its settings, and naming its state for a checkpoint.

use super::sgd::Trained;
use super::{Sgd, checked, zeros_like};
use crate::array::Array;
use crate::nn::Parameters;
use crate::number::Float;

impl<T: Float> Sgd<T> {
    /// Plain gradient descent on `model.parameters()`, or on a list such as `[&a, &b]`.
    ///
    /// # Panics
    /// If `rate` is negative or not finite. The other settings are checked likewise.
    #[track_caller]
    pub fn new(parameters: impl Into<Parameters<T>>, rate: f64) -> Self {
        let start = |(name, parameter)| Trained { name, parameter, velocity: None, decays: true };
        let trained = parameters.into().iter().map(start).collect();
        Self { trained, rate: checked("learning rate", rate), momentum: 0.0, decay: 0.0 }
    }

    /// Sets how much of the last step carries over into the next; 0.9 is usual.
    #[track_caller]
    pub fn momentum(mut self, momentum: f64) -> Self {
        for trained in &mut self.trained {
            trained.velocity = (momentum != 0.0).then(|| zeros_like(&trained.parameter));
        }
        Self { momentum: checked("momentum", momentum), ..self }
    }

    /// Sets how strongly each value is pulled towards zero.
    #[track_caller]
    pub fn weight_decay(self, decay: f64) -> Self {
        Self { decay: checked("weight decay", decay), ..self }
    }

    /// Limits the weight decay to the parameters for which `decays(name, value)` is true.
    pub fn decay_only(mut self, decays: impl Fn(&str, &Array<T>) -> bool) -> Self {
        for trained in &mut self.trained {
            trained.decays = decays(&trained.name, &trained.parameter.array());
        }
        self
    }

    /// The velocities, under PyTorch's names.
    pub(super) fn velocities(&self) -> Parameters<T> {
        self.trained.iter().fold(Parameters::new(), |state, trained| match &trained.velocity {
            Some(velocity) => state.buffer(&format!("{}.momentum_buffer", trained.name), velocity),
            None => state,
        })
    }
}
