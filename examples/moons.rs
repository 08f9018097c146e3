//! A whole classifier on one page: two interlocking half-moons, which no straight line separates,
//! and the boundary that a small network bends between them.
//!
//! ```text
//! cargo run --release --example moons
//! ```

mod common;

use std::f64::consts::PI;
use std::process::ExitCode;

use ndgrad::prelude::*;

use common::terminal::{Colour, Ink, say};

/// Noisy points, `[count, 2]`, and the moon that each belongs to, `[count]`.
fn moons(count: usize, rng: &mut Rng) -> (Array, Array<usize>) {
    let labels: Array<usize> = (0..count).map(|i| i % 2).collect();
    let angle = Array::uniform(count, 0.0, PI, rng);
    let arc = Array::stack([angle.cos(), angle.sin()], 1) - Array::new([0.5, 0.25]);
    // One moon is the other, turned half a circle about the origin.
    let turn = 1.0 - 2.0 * labels.cast::<f32>().unsqueeze(1);
    (arc * turn + 0.1 * Array::randn([count, 2], rng), labels)
}

/// The moon that the model picks for each point, `[…, 2]`.
fn classify(model: &Mlp, points: &Array) -> Array<usize> {
    no_grad(|| model.forward(&points.into()).argmax(-1))
}

/// Trains a new model on all the points at once, over and over.
fn train(points: &Array, labels: &Array<usize>, rng: &mut Rng) -> Mlp {
    let model = Mlp::new([2, 16, 16, 2], rng);
    let mut adam = Adam::new(model.parameters(), 0.01);
    let inputs = Tensor::from(points);
    for step in 0..=200 {
        let loss = cross_entropy(&model.forward(&inputs), labels).mean();
        adam.zero_grad();
        loss.backward();
        adam.step();
        if step % 40 == 0 {
            say(format!("step {step:3}: loss {:.4}", loss.item()));
        }
    }
    model
}

/// The points, over a background that is dotted wherever the model picks the first moon.
fn draw(model: &Mlp, points: &Array, labels: &Array<usize>, colour: Colour) -> String {
    // The origin is in the middle. A character is about twice as tall as it is wide.
    let (columns, rows) = (78, 22);
    let (middle, cell) = (Array::new([38.5, 10.5]), Array::new([0.05, -0.1]));

    let grid = Array::from_fn([rows, columns, 2], |at| [at[1], at[0]][at[2]] as f32);
    let regions = classify(model, &((grid - &middle) * &cell));
    let mut picture: Vec<_> = regions.iter().map(|moon| (moon, ["·", " "][moon])).collect();

    let places = (points / &cell + &middle).map(f32::round);
    for (i, moon) in labels.iter().enumerate() {
        let (column, row) = (places.get([i, 0]), places.get([i, 1]));
        if (0.0..columns as f32).contains(&column) && (0.0..rows as f32).contains(&row) {
            picture[row as usize * columns + column as usize] = (moon, ["o", "x"][moon]);
        }
    }

    let paint = |&(moon, mark): &(usize, &str)| colour.paint([Ink::Cyan, Ink::Yellow][moon], mark);
    let line = |row: &[_]| format!("│{}│\n", row.iter().map(paint).collect::<String>());
    let (lines, edge) = (picture.chunks(columns).map(line), "─".repeat(columns));
    format!("┌{edge}┐\n{}└{edge}┘", lines.collect::<String>())
}

/// Trains, draws, and tests on points that the model has not seen.
pub fn main() -> ExitCode {
    let mut rng = Rng::new(0);
    let (points, labels) = moons(200, &mut rng);
    let model = train(&points, &labels, &mut rng);
    say(draw(&model, &points, &labels, Colour::detect()));

    let (fresh, answers) = moons(1000, &mut rng);
    let right = classify(&model, &fresh).eq(&answers).count_nonzero();
    say(format!("The model picks o where it is dotted. It gets {right} of 1000 new points right."));
    common::finish(Ok(()))
}
