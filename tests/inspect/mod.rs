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

use ndgrad::inspect::Graph;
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

/// 400 steps of a mass on a spring, with three named leaves and one named result.
fn spring() -> Graph {
    let [p0, v0, k] = [1.0, 0.0, 2.0].map(|x| Tensor::new(x).requires_grad());
    let (mut p, mut v, mut halfway) = (p0.clone(), v0.clone(), p0.clone());
    for round in 0..400 {
        v = &v - &k * &p * 0.01;
        p = &p + &v * 0.01;
        if round == 200 {
            halfway = p.clone();
        }
    }
    Graph::new(&p).name("p", &p0).name("v", &v0).name("k", &k).name("halfway", &halfway)
}

/// Runs `test` with less than 14 bytes of stack for each op of a deep graph, so recursion fails.
fn on_a_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(256 << 10).spawn(test).unwrap().join().unwrap();
}
