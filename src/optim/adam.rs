//! Adam, by Kingma and Ba.

use std::sync::atomic::Ordering::Relaxed;

use super::update::{flush, update};
use super::{Optimizer, checked};
use crate::array::Array;
use crate::float::Float;
use crate::nn::{Counter, Entry, Parameter, Parameters};

/// Gives each value its own step size, from moving averages of its gradient and of its square:
///
/// ```text
/// mean   = β₁·mean   + (1 − β₁)·grad
/// square = β₂·square + (1 − β₂)·grad²
/// value -= rate · (mean / (1 − β₁ᵗ)) / (√(square / (1 − β₂ᵗ)) + eps)
/// ```
///
/// The averages start at zero; dividing by 1 − βᵗ at step t makes up for that. Weight decay, 0 by
/// default, is added to the gradient.
#[derive(Debug)]
#[must_use]
pub struct Adam<T: Float = f32> {
    slots: Vec<Slot<T>>,
    rate: f64,
    betas: [f64; 2],
    eps: f64,
    weight_decay: f64,
    /// Whether this is the inside of an [`AdamW`](super::AdamW).
    pub(super) decoupled: bool,
}

#[derive(Debug)]
struct Slot<T: Float> {
    name: String,
    parameter: Parameter<T>,
    mean: Parameter<T>,
    square: Parameter<T>,
    /// A parameter that had no gradient was skipped, so each counts its own.
    steps: Counter,
    decays: bool,
}

impl<T: Float> Adam<T> {
    /// An optimizer with PyTorch's defaults, for `model.parameters()` or a list such as `[&a, &b]`.
    ///
    /// # Panics
    /// If `rate` is negative or not finite; so do the other settings.
    #[track_caller]
    pub fn new(parameters: impl Into<Parameters<T>>, rate: f64) -> Self {
        let slots = parameters.into().iter().map(|(name, parameter)| {
            let [mean, square] =
                [(); 2].map(|()| Parameter::frozen(parameter.array().zeros_like()));
            Slot { name, parameter, mean, square, steps: Counter::default(), decays: true }
        });
        let (slots, rate) = (slots.collect(), checked("learning rate", rate));
        Self { slots, rate, betas: [0.9, 0.999], eps: 1e-8, weight_decay: 0.0, decoupled: false }
    }

    /// Sets β₁ and β₂, each from 0 up to but not including 1. The defaults are 0.9 and 0.999.
    #[track_caller]
    pub fn betas(self, beta1: f64, beta2: f64) -> Self {
        let betas = [beta1, beta2];
        assert!(
            betas.iter().all(|beta| (0.0..1.0).contains(beta)),
            "optim: the betas {betas:?} must be at least 0 and below 1"
        );
        Self { betas, ..self }
    }

    /// Sets what is added to the denominator. The default is 1e-8.
    #[track_caller]
    pub fn eps(self, eps: f64) -> Self {
        Self { eps: checked("eps", eps), ..self }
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

    /// The rule for step `t`, from `[value, mean, square]` and the gradient to their new values.
    fn rule(&self, t: f64, decay: f64) -> impl Fn([T; 3], T) -> [T; 3] + Sync + Copy + use<T> {
        let [beta1, beta2] = self.betas;
        let step_size = T::from_f64(self.rate / (1.0 - beta1.powf(t)));
        let root_scale = T::from_f64(1.0 / (1.0 - beta2.powf(t)).sqrt());
        let (shrink, decay) =
            if self.decoupled { (1.0 - self.rate * decay, 0.0) } else { (1.0, decay) };
        let [shrink, decay, eps] = [shrink, decay, self.eps].map(T::from_f64);
        let [beta1, rest1, beta2, rest2] =
            [beta1, 1.0 - beta1, beta2, 1.0 - beta2].map(T::from_f64);
        move |[value, mean, square], grad| {
            let grad = grad + decay * value;
            let mean = beta1 * mean + rest1 * grad;
            let square = beta2 * square + rest2 * grad * grad;
            let step = step_size * mean / (square.sqrt() * root_scale + eps);
            // A tiny square still has a root that counts, so keep it for as long as it is normal.
            let square = if square < T::MIN_POSITIVE { T::ZERO } else { square };
            [shrink * value - step, flush(mean), square]
        }
    }
}

impl<T: Float> Optimizer<T> for Adam<T> {
    fn step(&mut self) {
        for Slot { parameter, mean, square, steps, decays, .. } in &self.slots {
            let Some(grad) = parameter.grad() else { continue };
            let t = steps.fetch_add(1, Relaxed) as f64 + 1.0;
            update(
                [parameter, mean, square],
                &grad,
                self.rule(t, if *decays { self.weight_decay } else { 0.0 }),
            );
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
        self.slots.iter().fold(
            Parameters::new(),
            |state, Slot { name, mean, square, steps, .. }| {
                state
                    .entry(&format!("{name}.step"), Entry::Counter(steps.clone()))
                    .buffer(&format!("{name}.exp_avg"), mean)
                    .buffer(&format!("{name}.exp_avg_sq"), square)
            },
        )
    }
}
