//! The tools of `ndgrad::inspect`.

/// The value of an expression, and the start of the location of any op in it, such as `main.rs:7:`.
macro_rules! located {
    ($value:expr) => {
        ($value, format!("{}:{}:", file!(), line!()))
    };
}

mod draw;
mod finite;
mod gradcheck;
mod page;
mod second;
mod trace;
mod unreached;

use ndgrad::prelude::*;

#[track_caller]
fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// The number of ops in a deep graph.
const DEPTH: usize = 20_000;

fn deep<T: Float>(x: &Tensor<T>) -> Tensor<T> {
    (0..DEPTH).fold(x.clone(), |x, _| -x)
}

/// Runs `test` with less than 14 bytes of stack for each op of a deep graph, so recursion fails.
fn on_a_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(256 << 10).spawn(test).unwrap().join().unwrap();
}
