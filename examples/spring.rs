//! A physics-informed network. It learns how a damped spring moves with no data at all: its loss is
//! how badly its own derivatives fit the equation of motion and the starting conditions.
//!
//! ```text
//! cargo run --release --example spring
//! ```

pub mod common;

use std::process::ExitCode;

use ndgrad::grad;
use ndgrad::prelude::*;

use common::Stop;
use common::args::Args;
use common::plot::dots;
use common::terminal::{Colour, Ink, say};

const HELP: &str = "\
Trains a network to follow a damped spring, from its equation alone.

Usage: cargo run --release --example spring -- [FLAGS]

  --seed N  decides the first weights (default 0)
  --help    show this";

/// The spring obeys u″ + FRICTION·u′ + u = 0. It is let go from rest at u = 1.
const FRICTION: f64 = 0.3;
/// The time at which we stop watching.
const END: f64 = 15.0;

/// The position at each of the times, `[count, 1]`.
pub type Motion<'a> = &'a dyn Fn(&Tensor) -> Tensor;

/// The solution from the textbook, which training never sees.
pub fn exact(t: &Tensor) -> Tensor {
    let decay = FRICTION / 2.0;
    let frequency = (1.0 - decay * decay).sqrt();
    let angle = frequency * t;
    (-decay * t).exp() * (angle.cos() + decay / frequency * angle.sin())
}

/// Evenly spaced times from 0 to the end, `[count, 1]`.
fn times(count: usize) -> Tensor {
    Tensor::linspace(0.0, END, count).unsqueeze(1)
}

/// Zero only for a motion that starts as the spring does, and obeys its equation.
pub fn loss(motion: Motion) -> Tensor {
    let t = times(64).requires_grad();
    let u = motion(&t);
    // Each position depends only on its own time, so the gradient of their sum holds every slope.
    let velocity = grad(&u.sum(), &t);
    let acceleration = grad(&velocity.sum(), &t);

    let equation = (acceleration + FRICTION * &velocity + &u).powf(2.0).mean();
    let start = (u.getitem([0, 0]) - 1.0).powf(2.0) + velocity.getitem([0, 0]).powf(2.0);
    equation + 0.1 * start
}

/// Trains a new network, and returns the motion that it has learnt.
pub fn train(steps: usize, rng: &mut Rng) -> impl Fn(&Tensor) -> Tensor + use<> {
    // Not ReLU: its second derivative is 0, so the network could have no acceleration.
    let model = Sequential::new(Linear::new(1, 32, rng))
        .then(Tanh)
        .then(Linear::new(32, 32, rng))
        .then(Tanh)
        .then(Linear::new(32, 1, rng));
    let mut adam = Adam::new(model.parameters(), 0.01).betas(0.9, 0.99);
    let schedule = Schedule::cosine(0.01, 0.0, steps);
    // A tanh bends only near 0, so the times are moved to lie from −3 to 3.
    let motion = move |t: &Tensor| model.forward(&(t * (6.0 / END) - 3.0));
    for step in 0..steps {
        let loss = loss(&motion);
        adam.set_learning_rate(schedule.at(step));
        adam.zero_grad();
        loss.backward();
        adam.step();
        if step % 1000 == 0 {
            say(format!("step {step:4}: loss {:.2e}", loss.item()));
        }
    }
    motion
}

/// The two motions side by side, on the same scales.
pub fn draw(learnt: Motion, colour: Colour) -> String {
    const COLUMNS: usize = 36;
    const ROWS: usize = 13;
    let panel = |motion: Motion, ink| {
        // Four dots to a row, with u = 1 in the middle of the top row and −1 in that of the last.
        let depths = (1.5 + (1.0 - motion(&times(2 * COLUMNS))) * (2 * ROWS - 2) as f64).to_vec();
        let lines = dots(COLUMNS, ROWS, |x, y| {
            let (here, before) = (depths[x].round(), depths[x.saturating_sub(1)].round());
            let y = y as f32;
            y == here || (here.min(before) < y && y < here.max(before))
        });
        Vec::from_iter(lines.iter().map(|line| colour.paint(ink, line)))
    };
    let (left, right) = (panel(learnt, Ink::Cyan), panel(&exact, Ink::Yellow));

    let titles = format!("    {:COLUMNS$}  The exact solution", "The network's u(t)");
    let mut lines = vec![colour.paint(Ink::Bold, titles)];
    for row in 0..ROWS {
        let u = 1.0 - 2.0 * row as f64 / (ROWS - 1) as f64;
        let (label, axis) =
            if u.fract() == 0.0 { (u.to_string(), '┤') } else { (String::new(), '│') };
        lines.push(format!("{label:>2} {axis}{} {axis}{}", left[row], right[row]));
    }
    let (edge, scale) = ("─".repeat(COLUMNS), format!("t = 0{END:>room$}", room = COLUMNS - 5));
    lines.push(format!("   └{edge} └{edge}\n    {scale}  {scale}"));
    lines.join("\n")
}

fn run() -> Result<(), Stop> {
    let args = Args::parse(std::env::args_os().skip(1), &["--seed"], HELP)?;
    let seed = args.whole("--seed", 0..=u64::MAX)?.unwrap_or(0);
    say(format!("Learning u″ + {FRICTION}u′ + u = 0, with u(0) = 1 and u′(0) = 0."));
    let learnt = train(6000, &mut Rng::new(seed));
    say(draw(&learnt, Colour::detect()));

    // Nearly all of these times lie between those of training.
    let t = times(1000);
    let error = (learnt(&t) - exact(&t)).abs().max().item();
    say(format!("The largest error is {error:.4}."));
    Ok(())
}

/// Trains, draws, and compares with the exact solution.
pub fn main() -> ExitCode {
    common::finish(run())
}
