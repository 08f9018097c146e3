//! The conveniences of [`Linear`] and [`Mlp`].

use std::collections::HashMap;

use crate::nn::common::*;
use crate::nn::{Linear, Mlp};

impl<T: Float> Linear<T> {
    /// Removes the bias.
    #[must_use]
    pub fn without_bias(self) -> Self {
        Self { bias: None, ..self }
    }

    /// A separate copy in another float type.
    pub fn cast<U: Float>(&self) -> Linear<U> {
        Linear { weight: self.weight.cast(), bias: self.bias.as_ref().map(Parameter::cast) }
    }
}

impl<T: Float> Mlp<T> {
    /// A separate copy in another float type. Layers that share a parameter here share one there.
    pub fn cast<U: Float>(&self) -> Mlp<U> {
        let mut copies = HashMap::new();
        let mut copy =
            |own: &Parameter<T>| copies.entry(own.id()).or_insert_with(|| own.cast()).clone();
        let layer = |own: &Linear<T>| Linear {
            weight: copy(&own.weight),
            bias: own.bias.as_ref().map(&mut copy),
        };
        Mlp { layers: self.layers.iter().map(layer).collect() }
    }
}
