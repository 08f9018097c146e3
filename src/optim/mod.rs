//! Optimizers, which turn gradients into changes of the parameters, and learning-rate schedules.
//!
//! ```
//! # use ndgrad::prelude::*;
//! let w = Parameter::new(Array::new(0.0));
//! let mut sgd = Sgd::new([&w], 0.25);
//! for _ in 0..30 {
//!     sgd.zero_grad();
//!     (w.tensor() - 3.0).powf(2.0).backward();
//!     sgd.step();
//! }
//! assert!(w.array().allclose(3.0, 0.0, 1e-6));
//! ```

mod adam;
mod adamw;
mod clip;
mod schedule;
mod sgd;
mod sgd_settings;

pub use adam::Adam;
pub use adamw::AdamW;
pub use clip::clip_grad_norm;
pub use schedule::Schedule;
pub use sgd::Sgd;

use crate::nn::{Parameter, Parameters};
use crate::number::Float;

/// What every optimizer does. Each steps a shared parameter once, and skips one without a gradient.
pub trait Optimizer<T: Float = f32> {
    /// Moves each parameter against its gradient.
    fn step(&mut self);

    /// Forgets the gradients. Without this, the next backward pass adds to the last.
    fn zero_grad(&self);

    /// The current learning rate.
    fn learning_rate(&self) -> f64;

    /// Changes the learning rate, usually to that of a [`Schedule`].
    fn set_learning_rate(&mut self, rate: f64);

    /// What the optimizer remembers between steps, as named buffers, for a
    /// [`checkpoint`](crate::checkpoint). Its settings are not part of it.
    #[doc(alias = "state_dict")]
    fn state(&self) -> Parameters<T>;
}

#[track_caller]
fn checked(setting: &str, value: f64) -> f64 {
    assert!(
        value >= 0.0 && value.is_finite(),
        "optim: the {setting} must be finite and not negative, but is {value}"
    );
    value
}

/// State that starts as zeros, of the shape of `parameter`.
fn zeros_like<T: Float>(parameter: &Parameter<T>) -> Parameter<T> {
    Parameter::frozen(parameter.array().zeros_like())
}
