//! Adam, by Kingma and Ba.

use std::sync::atomic::Ordering::Relaxed;

use super::{Optimizer, checked, zeros_like};
use crate::nn::{Counter, Entry, Parameter, Parameters};
use crate::{Array, Float, fast};

/// Gives each value its own step size, from moving averages of its gradient and of its square:
///
/// ```text
/// mean   = β₁·mean   + (1 − β₁)·grad
/// square = β₂·square + (1 − β₂)·grad²
/// value -= rate · (mean / (1 − β₁ᵗ)) / (√(square / (1 − β₂ᵗ)) + eps)
/// ```
///
/// Weight decay, 0 by default, is added to the gradient. [`AdamW`](super::AdamW) keeps the two apart.
///
/// The lesson is "Momentum and Adam", in the repository's `examples/course/PART2.md`.
#[derive(Debug)]
#[must_use]
pub struct Adam<T: Float = f32> {
    trained: Vec<Trained<T>>,
    rate: f64,
    betas: [f64; 2],
    eps: f64,
    decay: f64,
    /// Whether this is the inside of an [`AdamW`](super::AdamW).
    pub(super) decoupled: bool,
}

/// One parameter, and what the optimizer remembers of it between steps.
#[derive(Debug)]
struct Trained<T: Float> {
    name: String,
    parameter: Parameter<T>,
    mean: Parameter<T>,
    square: Parameter<T>,
    /// A parameter that had no gradient was skipped, so each counts its own.
    steps: Counter,
    /// Whether weight decay applies to this parameter.
    decays: bool,
}

/// Step `t`, counted from 1, for one parameter. AdamW's decay is the factor `shrink`.
fn adam_step<T: Float>(
    [value, mean, square]: [&mut Array<T>; 3],
    grad: &Array<T>,
    t: f64,
    settings: [f64; 6],
) {
    if let Some(done) = fast::adam_step([value, mean, square], grad, t, settings) {
        return done;
    }
    let [rate, beta1, beta2, eps, decay, shrink] = settings;
    // No decay must mean no change, and 0·∞ is NaN.
    let grad = if decay == 0.0 { grad.clone() } else { grad + &*value * decay };
    *mean = &*mean * beta1 + &grad * (1.0 - beta1);
    *square = &*square * beta2 + &grad * (1.0 - beta2) * &grad;
    let corrected_mean = &*mean / (1.0 - beta1.powf(t));
    let corrected_root = square.sqrt() / (1.0 - beta2.powf(t)).sqrt();
    *value = &*value * shrink - corrected_mean * rate / (corrected_root + eps);
}

impl<T: Float> Adam<T> {
    /// An optimizer with PyTorch's defaults, for `model.parameters()` or a list such as `[&a, &b]`.
    ///
    /// # Panics
    /// If `rate` is negative or not finite. The other settings are checked likewise.
    #[track_caller]
    pub fn new(parameters: impl Into<Parameters<T>>, rate: f64) -> Self {
        let start = |(name, parameter)| {
            let (mean, square) = (zeros_like(&parameter), zeros_like(&parameter));
            Trained { name, parameter, mean, square, steps: Counter::default(), decays: true }
        };
        let trained = parameters.into().iter().map(start).collect();
        let rate = checked("learning rate", rate);
        Self { trained, rate, betas: [0.9, 0.999], eps: 1e-8, decay: 0.0, decoupled: false }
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
        Self { decay: checked("weight decay", decay), ..self }
    }

    /// Limits the weight decay to the parameters for which `decays(name, value)` is true.
    pub fn decay_only(mut self, decays: impl Fn(&str, &Array<T>) -> bool) -> Self {
        for trained in &mut self.trained {
            trained.decays = decays(&trained.name, &trained.parameter.array());
        }
        self
    }
}

impl<T: Float> Optimizer<T> for Adam<T> {
    fn step(&mut self) {
        let Self { rate, betas: [beta1, beta2], eps, .. } = *self;
        for Trained { parameter, mean, square, steps, decays, .. } in &self.trained {
            let Some(grad) = parameter.grad() else { continue };
            // `fetch_add` gives the count from before it added.
            let t = steps.fetch_add(1, Relaxed) as f64 + 1.0;
            let (decay, shrink) = match (decays, self.decoupled) {
                (false, _) => (0.0, 1.0),
                (true, false) => (self.decay, 1.0),
                (true, true) => (0.0, 1.0 - rate * self.decay),
            };
            let settings = [rate, beta1, beta2, eps, decay, shrink];
            Parameter::update_together([parameter, mean, square], |arrays| {
                adam_step(arrays, &grad, t, settings)
            });
        }
    }

    fn zero_grad(&self) {
        self.trained.iter().for_each(|trained| trained.parameter.zero_grad());
    }

    fn learning_rate(&self) -> f64 {
        self.rate
    }

    #[track_caller]
    fn set_learning_rate(&mut self, rate: f64) {
        self.rate = checked("learning rate", rate);
    }

    fn state(&self) -> Parameters<T> {
        self.trained.iter().fold(Parameters::new(), |state, trained| {
            let Trained { name, mean, square, steps, .. } = trained;
            state
                .entry(&format!("{name}.step"), Entry::Counter(steps.clone()))
                .buffer(&format!("{name}.exp_avg"), mean)
                .buffer(&format!("{name}.exp_avg_sq"), square)
        })
    }
}
