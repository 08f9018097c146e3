//! What tools need of the `NoGrad` guards: where each was made, and a way to set them aside.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::panic::Location;

use crate::autograd::no_grad::GUARDS;

type Line = &'static Location<'static>;

thread_local!(static LINES: RefCell<Vec<Line>> = const { RefCell::new(Vec::new()) });

/// Keeps a line on this thread's list while it lives, and so cannot leave the thread.
#[derive(Debug)]
pub struct OfGuard(Line, PhantomData<*const ()>);

impl OfGuard {
    #[track_caller]
    pub fn here() -> Self {
        let line = Location::caller();
        _ = LINES.try_with(|lines| lines.borrow_mut().push(line));
        Self(line, PhantomData)
    }

    /// The line of the outermost guard that is in force.
    pub fn outermost() -> Option<Line> {
        let guards = GUARDS.get().max(0) as usize;
        LINES.with_borrow(|lines| lines.get(lines.len().checked_sub(guards)?).copied())
    }
}

impl Drop for OfGuard {
    fn drop(&mut self) {
        // As a thread ends, the list may be gone already.
        _ = LINES.try_with(|lines| {
            let at = lines.borrow().iter().rposition(|&line| line == self.0);
            at.map(|at| lines.borrow_mut().remove(at))
        });
    }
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
