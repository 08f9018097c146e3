//! Starting values that keep a signal's variance steady from layer to layer.
//!
//! A unit adds up `fan_in` terms, so its variance is `fan_in` times that of one. For a weight of
//! shape `[outputs, inputs, …]`, `fan_in` is inputs × the rest, and `fan_out` is outputs × the rest.
//! Each function here overwrites a weight, and panics if it has fewer than two axes.
//!
//! ```
//! # use ndgrad::{nn::init, prelude::*};
//! let mut rng = Rng::new(0);
//! let layer = Linear::new(200, 100, &mut rng);
//! init::kaiming_normal(&layer.weight, &mut rng);
//! assert!(layer.weight.array().var(0).allclose(2.0 / 200.0, 0.05, 0.0));
//! ```

use crate::nn::common::*;

/// He's initialisation, for ReLU layers: normal, with variance 2 / fan_in. The 2 makes up for the
/// half that the ReLU removes.
#[track_caller]
pub fn kaiming_normal<T: Float>(weight: &Parameter<T>, rng: &mut Rng) {
    normal(weight, 2.0 / fans(weight).0, rng);
}

/// [`kaiming_normal`]'s variance, from a uniform distribution.
#[track_caller]
pub fn kaiming_uniform<T: Float>(weight: &Parameter<T>, rng: &mut Rng) {
    uniform(weight, 2.0 / fans(weight).0, rng);
}

/// Glorot's initialisation: normal, with variance 2 / (fan_in + fan_out), halfway between what
/// the forward and the backward pass would like.
#[track_caller]
pub fn xavier_normal<T: Float>(weight: &Parameter<T>, rng: &mut Rng) {
    let (fan_in, fan_out) = fans(weight);
    normal(weight, 2.0 / (fan_in + fan_out), rng);
}

/// [`xavier_normal`]'s variance, from a uniform distribution.
#[track_caller]
pub fn xavier_uniform<T: Float>(weight: &Parameter<T>, rng: &mut Rng) {
    let (fan_in, fan_out) = fans(weight);
    uniform(weight, 2.0 / (fan_in + fan_out), rng);
}

#[track_caller]
fn fans<T: Float>(weight: &Parameter<T>) -> (f64, f64) {
    let shape = weight.shape();
    let [outputs, inputs, window @ ..] = &shape[..] else {
        panic!("init: a weight of shape {shape:?} must be [outputs, inputs, …]")
    };
    let area: usize = window.iter().product();
    ((inputs * area) as f64, (outputs * area) as f64)
}

fn normal<T: Float>(weight: &Parameter<T>, variance: f64, rng: &mut Rng) {
    weight.set(Array::normal(weight.shape(), 0.0, variance.sqrt(), rng));
}

/// A uniform distribution within ±b has variance b²/3.
fn uniform<T: Float>(weight: &Parameter<T>, variance: f64, rng: &mut Rng) {
    let bound = (3.0 * variance).sqrt();
    weight.set(Array::uniform(weight.shape(), -bound, bound, rng));
}
