//! How a test of the lab fails: with "expected", "yours" and a hint, which the driver reads.
//! Nothing here computes with arrays, since those may be the student's too.

use std::panic::{self, UnwindSafe};

use ndgrad::prelude::*;

/// `assert_eq!(yours, expected, advice…)`, in the lab's words.
macro_rules! expect {
    ($yours:expr, $expected:expr, $($advice:tt)+) => {
        match (&$yours, &$expected) {
            (yours, expected) if *yours == *expected => {}
            (yours, expected) => $crate::checks::fail(
                &format!("{expected:?}"),
                &format!("{yours:?}"),
                &format!($($advice)+),
            ),
        }
    };
}

#[track_caller]
pub fn fail(expected: &str, yours: &str, advice: &str) -> ! {
    panic!("expected  {expected}\nyours     {yours}\nhint: {advice}")
}

/// The shape, and a few values from the one at `first` on.
fn describe(array: &Array, first: usize) -> String {
    const MOST: usize = 8;
    let values = array.to_vec();
    let shown = Vec::from_iter(values.iter().skip(first).take(MOST).map(f32::to_string)).join(" ");
    let from = if first > 0 { format!(" from number {first}:") } else { String::new() };
    let more = if values.len() > first + MOST { " …" } else { "" };
    format!("shape {:?}, values{from} {shown}{more}", array.shape())
}

/// Fails, with `advice`, unless `yours` has the shape and the values of `expected`.
#[track_caller]
pub fn check(yours: &Array, expected: impl Into<Array>, advice: &str) {
    let expected = expected.into();
    let close = |(a, b): (f32, f32)| (a - b).abs() <= 1e-6 + 1e-5 * b.abs();
    let wrong = yours.to_vec().into_iter().zip(expected.to_vec()).position(|pair| !close(pair));
    if yours.shape() != expected.shape() || wrong.is_some() {
        let first = wrong.filter(|&position| position >= 8).unwrap_or(0);
        fail(&describe(&expected, first), &describe(yours, first), advice);
    }
}

/// [`check`] for the gradient that a tensor holds.
#[track_caller]
pub fn check_grad(tensor: &Tensor, expected: impl Into<Array>, advice: &str) {
    match tensor.grad() {
        Some(grad) => check(&grad, expected, advice),
        None => fail(&describe(&expected.into(), 0), "no gradient at all", advice),
    }
}

/// Fails, with `advice`, unless `work` panics with these `words`.
#[track_caller]
pub fn check_refuses(work: impl FnOnce() + UnwindSafe, words: &str, advice: &str) {
    let Err(panic) = panic::catch_unwind(work) else {
        fail(&format!("a panic that says \"{words}\""), "no panic", advice)
    };
    if !panic.downcast_ref::<String>().is_some_and(|message| message.contains(words)) {
        panic::resume_unwind(panic);
    }
}
