//! AdamW, by Loshchilov and Hutter.

use super::{Adam, Optimizer};
use crate::nn::Parameters;
use crate::{Array, Float};

/// [`Adam`] with *decoupled* weight decay, 0.01 by default: each step first multiplies each value
/// by 1 − rate·decay. In Adam the decay joins the gradient, and is rescaled with it.
///
/// ```
/// # use ndgrad::prelude::*;
/// # let model = Mlp::new([4, 2], &mut Rng::new(0));
/// let optimizer = AdamW::new(model.parameters(), 1e-3)
///     .betas(0.9, 0.99)
///     .weight_decay(0.1)
///     .decay_only(|_name, value| value.ndim() >= 2);
/// ```
#[derive(Debug)]
#[must_use]
pub struct AdamW<T: Float = f32>(Adam<T>);

impl<T: Float> AdamW<T> {
    /// See [`Adam::new`].
    #[track_caller]
    pub fn new(parameters: impl Into<Parameters<T>>, rate: f64) -> Self {
        let mut adam = Adam::new(parameters, rate).weight_decay(0.01);
        adam.decoupled = true;
        Self(adam)
    }

    /// See [`Adam::betas`].
    #[track_caller]
    pub fn betas(self, beta1: f64, beta2: f64) -> Self {
        Self(self.0.betas(beta1, beta2))
    }

    /// See [`Adam::eps`].
    #[track_caller]
    pub fn eps(self, eps: f64) -> Self {
        Self(self.0.eps(eps))
    }

    /// See [`Adam::weight_decay`].
    #[track_caller]
    pub fn weight_decay(self, decay: f64) -> Self {
        Self(self.0.weight_decay(decay))
    }

    /// See [`Adam::decay_only`].
    pub fn decay_only(self, decays: impl Fn(&str, &Array<T>) -> bool) -> Self {
        Self(self.0.decay_only(decays))
    }
}

impl<T: Float> Optimizer<T> for AdamW<T> {
    fn step(&mut self) {
        self.0.step();
    }

    fn zero_grad(&self) {
        self.0.zero_grad();
    }

    fn learning_rate(&self) -> f64 {
        self.0.learning_rate()
    }

    #[track_caller]
    fn set_learning_rate(&mut self, rate: f64) {
        self.0.set_learning_rate(rate);
    }

    fn state(&self) -> Parameters<T> {
        self.0.state()
    }
}
