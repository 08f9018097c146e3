//! A value that several owners may change.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A `Mutex` that stays usable after a panic. What we keep in one is never left half written.
pub struct Lock<V>(Mutex<V>);

impl<V> Lock<V> {
    pub fn new(value: V) -> Self {
        Self(Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, V> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
