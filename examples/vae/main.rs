//! Train a variational autoencoder on handwritten digits, and draw digits that nobody wrote.
//!
//! ```text
//! cargo run --release --example vae
//! cargo run --release --example vae -- --help
//! ```
//!
//! The network and its loss are in `model.rs`.

#[path = "../common/mod.rs"]
pub mod common;
pub mod digits;
#[path = "../common/find_digits.rs"]
pub mod find_digits;
pub mod flags;
pub mod model;
pub mod png;

use std::process::ExitCode;
use std::time::Instant;

use ndgrad::data::Split;
use ndgrad::prelude::*;

use common::Stop;
use common::terminal::{commas, escape, progress, say};
use digits::{SIDE, to_input};
use flags::Flags;
use model::{LATENT, Vae};

const BATCH_SIZE: usize = 64;
const RATE: f64 = 3e-3;
/// The digits in a row of each half of the picture.
const COLUMNS: usize = 10;

/// Trains for every epoch. The labels go unused: an image is its own target.
fn train(model: &Vae, split: &Split, epochs: usize, rng: &mut Rng) -> Result<(), Stop> {
    let batches = DataLoader::new(split.images.clone(), split.labels.clone(), BATCH_SIZE);
    let mut optimizer = Adam::new(model.parameters(), RATE);
    let schedule = Schedule::cosine(RATE, 0.0, epochs * batches.len());
    let mut noise = Rng::new(rng.next_u64());

    let start = Instant::now();
    for epoch in 0..epochs {
        let mut totals = [0.0; 2];
        for (step, (pixels, _)) in progress(batches.shuffled(rng), batches.len()).enumerate() {
            let (error, divergence) = model.losses(&to_input(&pixels), &mut noise);
            totals = [totals[0] + error.item(), totals[1] + divergence.item()];
            optimizer.zero_grad();
            (error + divergence).backward();
            optimizer.set_learning_rate(schedule.at(epoch * batches.len() + step));
            optimizer.step();
        }
        let [error, divergence] = totals.map(|total| total / batches.len() as f32);
        if !(error + divergence).is_finite() {
            return Err(Stop::Failed("the loss is no longer finite; try another --seed".into()));
        }
        let scores = format!("reconstruction {error:.1}, KL divergence {divergence:.1}");
        let seconds = start.elapsed().as_secs_f64();
        say(format!("epoch {}: {scores}, training seconds {seconds:.2}", epoch + 1));
    }
    Ok(())
}

/// From codes, `[stops, LATENT]`, to `[stops, COLUMNS, LATENT]`: each row goes in a straight line
/// from one code to the next, and the last row back to the first.
pub fn walk(stops: &Tensor) -> Tensor {
    let from = stops.unsqueeze(1);
    let to = Tensor::concat([from.slice(0, 1..), from.slice(0, ..1)], 0);
    &from + (to - &from) * Tensor::linspace(0.0, 1.0, COLUMNS).unsqueeze(1)
}

/// Decodes a grid of codes, `[rows, COLUMNS, LATENT]`, and sets the images side by side.
fn sheet(model: &Vae, codes: &Tensor) -> Array {
    let rows = codes.size(0);
    let images = model.decode(&codes.flatten(0, 1)).sigmoid();
    let grid = images.array().reshape([rows, COLUMNS, SIDE, SIDE]);
    grid.transpose(1, 2).reshape([rows * SIDE, COLUMNS * SIDE])
}

/// Random codes on the left, and on the right a walk from each class's mean code to the next.
fn picture(model: &Vae, test: &Split, rng: &mut Rng) -> Array<u8> {
    let mean_code = |pixels| model.encode(&to_input(&pixels)).0.mean_over(0);
    let walk = walk(&Tensor::stack(digits::by_class(test).map(mean_code), 0));
    let samples = Tensor::randn([walk.size(0), COLUMNS, LATENT], rng);
    let gap = Array::full([walk.size(0) * SIDE, SIDE / 4], 0.5);
    let brightness = Array::concat([sheet(model, &samples), gap, sheet(model, &walk)], 1);
    brightness.map(|x| (255.0 * x).round() as u8)
}

/// Everything that the command line asks for.
pub fn run(flags: Flags) -> Result<(), Stop> {
    png::check(&flags.out)?;
    let mnist = digits::load(flags.data.as_deref())?;
    let mut rng = Rng::new(flags.seed);
    let model = Vae::new(&mut rng);
    let [parameters, images] = [model.parameters().count(), mnist.train.labels.len()].map(commas);
    say(format!("Training {parameters} parameters on {images} images"));

    train(&model, &mnist.train, flags.epochs, &mut rng)?;
    png::save(&flags.out, &no_grad(|| picture(&model, &mnist.test, &mut rng)))?;
    let out = escape(&flags.out.to_string_lossy());
    say(format!("Wrote \"{out}\": samples on the left, a walk on the right"));
    Ok(())
}

fn main() -> ExitCode {
    common::finish(Flags::parse(std::env::args_os().skip(1)).and_then(run))
}
