//! Step 11: turning the recording off, for work that needs no gradients.

use std::cell::Cell;

use super::guard_line::GuardLine;

thread_local! {
    /// How many guards are alive on this thread. With a count and not a flag, they may end in any order.
    static GUARDS: Cell<isize> = const { Cell::new(0) };
}

/// Whether ops on this thread record their recipes.
pub fn is_grad_enabled() -> bool {
    GUARDS.get() <= 0
}

/// How many guards are in force on this thread.
pub fn guards() -> usize {
    GUARDS.get().max(0) as usize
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
    _line: GuardLine,
}

impl NoGrad {
    /// Stops the recording until this guard is dropped, as it also is by a panic.
    #[allow(clippy::new_without_default)] // A default should have no side effect.
    #[track_caller]
    pub fn new() -> Self {
        GUARDS.set(GUARDS.get() + 1);
        Self { _line: GuardLine::here() }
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

/// Runs `work` with recording on, for tools that need a graph whatever their caller has set.
pub fn with_grad<R>(work: impl FnOnce() -> R) -> R {
    struct Restore(isize);
    impl Drop for Restore {
        fn drop(&mut self) {
            GUARDS.set(GUARDS.get() + self.0);
        }
    }
    // The guards are set aside. If one of them ends meanwhile, the count dips below 0 until then.
    let _restore = Restore(GUARDS.take());
    work()
}
