//! Training mode and eval mode.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::nn::common::*;

/// The training switch of a layer that acts differently in eval mode. List it with
/// [`Parameters::mode`], and [`Module::train`] and [`Module::eval`] will set it.
#[derive(Clone, Debug, Default)]
pub struct Mode {
    eval: Arc<AtomicBool>,
}

impl Mode {
    /// A switch in training mode.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether the layer is in training mode.
    pub fn is_training(&self) -> bool {
        !self.eval.load(Relaxed)
    }

    pub(in crate::nn) fn set_training(&self, training: bool) {
        self.eval.store(!training, Relaxed);
    }
}

impl<T: Float> Parameters<T> {
    /// Adds a layer's training switch.
    pub fn mode(mut self, mode: &Mode) -> Self {
        self.modes.push(mode.clone());
        self
    }

    /// Sets every [`Mode`] in the list, as [`Module::train`] and [`Module::eval`] do.
    pub fn set_training(&self, training: bool) {
        self.modes.iter().for_each(|mode| mode.set_training(training));
        self.children.iter().for_each(|child| child.parameters.set_training(training));
    }
}
