//! The `moons` example.

use std::path::Path;

use crate::process::output;

#[test]
fn the_moons_are_told_apart() {
    let out = output(Path::new("."), "moons");
    // No straight line gets more than about nine in ten.
    let right: usize =
        out.split("It gets ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    assert!(right >= 980, "{out}");
    assert!(out.lines().all(|line| line.chars().count() <= 80), "{out}");
}
