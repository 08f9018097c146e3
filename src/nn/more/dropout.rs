//! Dropping values at random, so that no unit comes to depend on another.

use std::sync::{Arc, Mutex, PoisonError};

use super::{Entry, Mode};
use crate::nn::common::*;

/// In training mode, zeroes each element with a given probability, and scales up the rest so that
/// the expected value is unchanged. In eval mode it does nothing.
#[derive(Clone, Debug)]
pub struct Dropout {
    probability: f64,
    rng: Arc<Mutex<Rng>>,
    mode: Mode,
}

impl Dropout {
    /// A layer with a generator of its own, seeded from `rng`.
    ///
    /// # Panics
    /// If `probability` is not from 0 to 1.
    #[track_caller]
    pub fn new(probability: f64, rng: &mut Rng) -> Self {
        assert!(
            (0.0..=1.0).contains(&probability),
            "Dropout: probability {probability} must be from 0 to 1"
        );
        Self { probability, rng: Arc::new(Mutex::new(Rng::new(rng.next_u64()))), mode: Mode::new() }
    }

    /// [`Module::train`], without a float type to infer.
    pub fn train(&self) {
        self.mode.set_training(true);
    }

    /// [`Module::eval`], likewise.
    pub fn eval(&self) {
        self.mode.set_training(false);
    }
}

impl<T: Float> Module<T> for Dropout {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        if !self.mode.is_training() || self.probability == 0.0 {
            return x.clone();
        }
        let mut rng = self.rng.lock().unwrap_or_else(PoisonError::into_inner);
        let scale = T::from_f64(1.0 / (1.0 - self.probability));
        x * Array::from_fn(x.shape(), |_| {
            if rng.uniform() < self.probability { T::ZERO } else { scale }
        })
    }

    fn parameters(&self) -> Parameters<T> {
        Parameters::new().mode(&self.mode).entry("generator", Entry::Generator(self.rng.clone()))
    }

    fn describe(&self) -> String {
        format!("Dropout({})", self.probability)
    }
}
