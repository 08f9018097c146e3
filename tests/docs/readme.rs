//! The trace that the README quotes.

use ndgrad::inspect::Graph;
use ndgrad::prelude::*;

fn without_locations(trace: &str) -> Vec<&str> {
    trace.lines().map(|line| line.rsplit_once(") at ").map_or(line, |(call, _)| call)).collect()
}

#[test]
fn the_readme_quotes_the_real_trace() {
    let x = Tensor::new(3.0).requires_grad();
    let h = 2.0 * &x;
    let y = &h * &h + &h;
    y.backward();
    let trace = Graph::new(&y).name("x", &x).name("h", &h).name("y", &y).trace();

    let readme = include_str!("../../README.md");
    let quoted = readme.split("```").find_map(|block| block.strip_prefix("text")).unwrap();
    assert_eq!(without_locations(quoted.trim()), without_locations(&trace));
}
