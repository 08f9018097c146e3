//! The kinds of thing that a model or an optimizer stores, and that a checkpoint saves.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use crate::nn::common::*;

/// A count of steps or batches, which a checkpoint stores as a 0-d i64.
pub type Counter = Arc<AtomicU64>;

/// One named thing that a model or an optimizer stores.
#[derive(Clone, Debug)]
pub enum Entry<T: Float> {
    /// A value that is trained.
    Parameter(Parameter<T>),
    /// A value that is kept but not trained, such as a running mean.
    Buffer(Parameter<T>),
    /// How often something has happened.
    Counter(Counter),
    /// A layer's own source of random numbers.
    Generator(Arc<Mutex<Rng>>),
}

impl<T: Float> Entry<T> {
    /// The parameter or the buffer, if this is one.
    pub fn value(&self) -> Option<&Parameter<T>> {
        if let Self::Parameter(value) | Self::Buffer(value) = self { Some(value) } else { None }
    }
}
