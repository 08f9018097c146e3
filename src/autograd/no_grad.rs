//! Step 11: turning the recording off, for work that needs no gradients.

use std::cell::Cell;

use super::extras;

thread_local! {
    /// How many guards are alive on this thread. With a count and not a flag, they may end in any order.
    /// Only `inspect` and forward mode can take it below 0, so a port tests for 0.
    pub(super) static GUARDS: Cell<isize> = const { Cell::new(0) };
}

/// Whether ops on this thread record their recipes.
pub fn is_grad_enabled() -> bool {
    GUARDS.get() <= 0
}

/// While one of these lives, every op on this thread gives a constant. Guards may nest.
///
/// ```
/// # use ndgrad::prelude::*;
/// let x = Tensor::new(1.0).requires_grad();
/// {
///     let _guard = NoGrad::new(); // A bare `_` would drop it at once.
///     assert!(!x.exp().needs_grad());
/// }
/// assert!(x.exp().needs_grad());
/// ```
#[derive(Debug)]
#[must_use = "recording resumes as soon as the guard is dropped"]
pub struct NoGrad {
    _extras: extras::OfGuard,
}

impl NoGrad {
    /// Stops the recording until this guard is dropped, as it also is by a panic.
    #[allow(clippy::new_without_default)] // A default should have no side effect.
    #[track_caller]
    pub fn new() -> Self {
        GUARDS.set(GUARDS.get() + 1);
        Self { _extras: extras::OfGuard::here() }
    }
}

impl Drop for NoGrad {
    fn drop(&mut self) {
        GUARDS.set(GUARDS.get() - 1);
    }
}

/// Runs `work` under a [`NoGrad`].
#[track_caller]
pub fn no_grad<R>(work: impl FnOnce() -> R) -> R {
    let _guard = NoGrad::new();
    work()
}
