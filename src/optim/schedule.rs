//! Learning rates that change as training goes on.

use std::f64::consts::PI;

/// A learning rate for each step. It keeps no count of its own, so there is nothing to save.
///
/// ```
/// # use ndgrad::prelude::*;
/// let schedule = Schedule::cosine(1.0, 0.0, 100).warm_up(4);
/// assert_eq!([0, 3, 4, 104].map(|step| schedule.at(step)), [0.25, 1.0, 1.0, 0.0]);
/// // In a training loop: optimizer.set_learning_rate(schedule.at(step));
/// ```
#[doc(alias = "lr_scheduler")]
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Schedule {
    start: f64,
    decay: Decay,
    warm_up: usize,
}

#[derive(Clone, Copy, Debug)]
enum Decay {
    Cosine { end: f64, steps: usize },
    Step { every: usize, factor: f64 },
}

impl Schedule {
    /// Always `rate`.
    pub fn constant(rate: f64) -> Self {
        Self::step(rate, 1, 1.0)
    }

    /// Half a cosine wave from `start` down to `end`, which it reaches after `steps` and then keeps.
    pub fn cosine(start: f64, end: f64, steps: usize) -> Self {
        Self { start, decay: Decay::Cosine { end, steps }, warm_up: 0 }
    }

    /// `start`, multiplied by `factor` after every `every` steps.
    ///
    /// # Panics
    /// If `every` is 0.
    #[track_caller]
    pub fn step(start: f64, every: usize, factor: f64) -> Self {
        assert!(every > 0, "Schedule: the rate cannot change every 0 steps");
        Self { start, decay: Decay::Step { every, factor }, warm_up: 0 }
    }

    /// Puts `steps` more steps in front, over which the rate climbs evenly to its starting value.
    pub fn warm_up(self, steps: usize) -> Self {
        Self { warm_up: steps, ..self }
    }

    /// The rate for `step`, counted from 0.
    pub fn at(&self, step: usize) -> f64 {
        let Some(step) = step.checked_sub(self.warm_up) else {
            return self.start * (step + 1) as f64 / self.warm_up as f64;
        };
        match self.decay {
            Decay::Cosine { end, steps } if step >= steps => end,
            Decay::Cosine { end, steps } => {
                end + (self.start - end) * (1.0 + (PI * step as f64 / steps as f64).cos()) / 2.0
            }
            Decay::Step { every, factor } => self.start * factor.powf((step / every) as f64),
        }
    }
}
