//! Step 11: stochastic gradient descent.

use super::{Optimizer, checked};
use crate::nn::{Parameter, Parameters};
use crate::{Array, Float, fast};

/// Stochastic gradient descent, with PyTorch's form of momentum and weight decay:
///
/// ```text
/// velocity = momentum·velocity + grad + decay·value
/// value   -= rate·velocity
/// ```
#[derive(Debug)]
#[must_use]
pub struct Sgd<T: Float = f32> {
    pub(super) trained: Vec<Trained<T>>,
    pub(super) rate: f64,
    pub(super) momentum: f64,
    pub(super) decay: f64,
}

/// One parameter, and what the optimizer remembers of it between steps.
#[derive(Debug)]
pub(super) struct Trained<T: Float> {
    pub name: String,
    pub parameter: Parameter<T>,
    /// There only with momentum. It is a shared handle too, so that a saved one can be restored.
    pub velocity: Option<Parameter<T>>,
    /// Whether weight decay applies to this parameter.
    pub decays: bool,
}

/// One step for one parameter.
fn sgd_step<T: Float>(
    value: &mut Array<T>,
    mut velocity: Option<&mut Array<T>>,
    grad: &Array<T>,
    [rate, momentum, decay]: [f64; 3],
) {
    if let Some(done) = fast::sgd_step(value, &mut velocity, grad, [rate, momentum, decay]) {
        return done;
    }
    // No decay must mean no change, and 0·∞ is NaN.
    let mut direction = if decay == 0.0 { grad.clone() } else { grad + &*value * decay };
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
        let start = |(name, parameter)| Trained { name, parameter, velocity: None, decays: true };
        let trained = parameters.into().iter().map(start).collect();
        Self { trained, rate: checked("learning rate", rate), momentum: 0.0, decay: 0.0 }
    }
}

impl<T: Float> Optimizer<T> for Sgd<T> {
    fn step(&mut self) {
        for Trained { parameter, velocity, decays, .. } in &self.trained {
            let Some(grad) = parameter.grad() else { continue };
            let settings = [self.rate, self.momentum, if *decays { self.decay } else { 0.0 }];
            parameter.update(|value| match velocity {
                None => sgd_step(value, None, &grad, settings),
                Some(kept) => {
                    kept.update(|velocity| sgd_step(value, Some(velocity), &grad, settings))
                }
            });
        }
    }

    fn zero_grad(&self) {
        self.trained.iter().for_each(|trained| trained.parameter.zero_grad());
    }

    // Those two are the whole of step 11. The rest serve a changing rate, and saving.

    fn learning_rate(&self) -> f64 {
        self.rate
    }

    #[track_caller]
    fn set_learning_rate(&mut self, rate: f64) {
        self.rate = checked("learning rate", rate);
    }

    fn state(&self) -> Parameters<T> {
        self.velocities()
    }
}
