//! What holds for the ops at large. Each op's own numbers are in `hand_gradients/` and `cases/`.

mod derivatives;
mod extremes;
mod formulas;

use ndgrad::prelude::*;

/// Numbers of either sign that keep away from 0, where so many ops have a kink or a pole.
fn point(shape: &[usize], rng: &mut Rng) -> Array<f64> {
    Array::from_fn(shape, |_| (0.5 + rng.uniform()) * [-1.0, 1.0][rng.below(2)])
}
