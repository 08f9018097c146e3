//! Where each living `NoGrad` was made, so that a diagnosis can name the line. The engine never asks.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::panic::Location;

type Line = &'static Location<'static>;

thread_local!(static LINES: RefCell<Vec<Line>> = const { RefCell::new(Vec::new()) });

/// Keeps a line on this thread's list while it lives, and so cannot leave the thread.
#[derive(Debug)]
pub struct GuardLine(Line, PhantomData<*const ()>);

impl GuardLine {
    #[track_caller]
    pub fn here() -> Self {
        let line = Location::caller();
        _ = LINES.try_with(|lines| lines.borrow_mut().push(line));
        Self(line, PhantomData)
    }

    /// The line of the outermost among the last `guards` guards.
    pub fn outermost_of(guards: usize) -> Option<Line> {
        LINES.with_borrow(|lines| lines.get(lines.len().checked_sub(guards)?).copied())
    }
}

impl Drop for GuardLine {
    fn drop(&mut self) {
        // As a thread ends, the list may be gone already.
        _ = LINES.try_with(|lines| {
            let at = lines.borrow().iter().rposition(|&line| line == self.0);
            at.map(|at| lines.borrow_mut().remove(at))
        });
    }
}
