//! The spring's loss, training and picture.

use ndgrad::prelude::*;

use crate::programs::spring::common::terminal::{Colour, WIDTH};
use crate::programs::spring::{draw, exact, loss, train};

#[test]
fn the_loss_is_zero_for_the_exact_solution_only() {
    assert!(loss(&exact).item() < 1e-10);
    // Twice the solution obeys the equation too, but starts 1 too high: 0.1·1².
    assert!(loss(&|t| 2.0 * exact(t)).allclose(0.1, 1e-5, 0.0));
    // Staying at 1 starts well, and leaves 0 + 0 + 1 in the equation.
    assert_eq!(loss(&|t| 0.0 * t + 1.0).item(), 1.0);
}

#[test]
fn a_short_training_beats_every_motion_that_stands_still() {
    // Staying at c costs c² + 0.1(c − 1)², which is at least 1/11.
    let loss = loss(&train(200, &mut Rng::new(0))).item();
    assert!(loss < 0.5 / 11.0, "{loss}");
}

#[test]
fn the_picture_has_the_network_on_the_left() {
    let picture = draw(&|t| 0.0 * t - 1.0, Colour(false));
    assert!(picture.lines().all(|line| line.chars().count() <= WIDTH));
    let panels = |label| {
        let line = picture.lines().find_map(|line| line.strip_prefix(label)).unwrap();
        line.split('┤').map(|panel| panel.trim().chars().count()).collect::<Vec<_>>()
    };
    // Only the spring is ever at 1, and it never swings as far as −1.
    assert!(matches!(panels(" 1 ┤")[..], [0, 1..=3]), "{picture}");
    assert_eq!(panels("-1 ┤"), [36, 0], "{picture}");
}
