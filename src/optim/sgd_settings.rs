//! Choosing an [`Sgd`]'s settings, and naming its state for a checkpoint.

use super::{Sgd, checked, zeros_like};
use crate::nn::Parameters;
use crate::{Array, Float};

impl<T: Float> Sgd<T> {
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
