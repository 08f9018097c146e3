//! Train a network to read handwritten digits, and test it on digits it has never seen.
//!
//! ```text
//! cargo run --release --example mnist
//! cargo run --release --example mnist -- --help
//! ```
//!
//! The training loop, which is step 12, is in `train.rs`.

#[path = "../common/mod.rs"]
pub mod common;
pub mod digits;
pub mod draw;
#[path = "../common/find_digits.rs"]
pub mod find_digits;
pub mod flags;
pub mod lenet;
pub mod shift;
pub mod train;

use std::process::ExitCode;
use std::time::Instant;

use ndgrad::checkpoint;
use ndgrad::prelude::*;

use common::Stop;
use common::terminal::{output_error, progress, say};
use digits::Digits;
use draw::Answer;
use flags::{Flags, Preset};
use train::{accuracy, train_epoch};

/// A network from images to logits, `[batch, classes]`: a score for each class.
pub fn model(recipe: Preset, size: [usize; 2], classes: usize, rng: &mut Rng) -> Sequential {
    let pixels = size[0] * size[1];
    match recipe {
        Preset::Mlp => Sequential::new(Flatten).then(Mlp::new([pixels, 256, 128, classes], rng)),
        Preset::Classic => Sequential::new(Flatten).then(Mlp::new([pixels, 64, 64, classes], rng)),
        Preset::Lenet => lenet::lenet(size, classes, rng),
    }
}

/// Trains for every epoch, with a test and a save after each. Returns the loss of each step.
fn train(
    model: &Sequential,
    digits: &Digits,
    flags: &Flags,
    rng: &mut Rng,
) -> Result<Vec<f32>, Stop> {
    let mut sgd = Sgd::new(model.parameters(), flags.rate)
        .momentum(flags.momentum)
        .weight_decay(flags.weight_decay);
    let schedule = match flags.recipe {
        Preset::Classic => Schedule::constant(flags.rate),
        _ => Schedule::cosine(flags.rate, 0.0, flags.epochs * digits.steps()),
    };
    let mut rates = (0..).map(|step| schedule.at(step));

    let (mut history, mut seconds) = (Vec::new(), 0.0);
    for epoch in 1..=flags.epochs {
        let start = Instant::now();
        let batches = progress(digits.train(rng), digits.steps());
        let losses = train_epoch(model, &mut sgd, batches, &mut rates);
        seconds += start.elapsed().as_secs_f64();

        let loss = Array::from(&losses[..]).mean().item();
        if !loss.is_finite() {
            return Err(flags.diverged(loss, history.len() + losses.len() - 1));
        }
        history.extend(losses);
        if let Some(path) = &flags.save {
            sound_answers(model, digits, flags, history.len())?;
            checkpoint::save(path, model)?;
        }
        let percent = 100.0 * accuracy(model, digits.test());
        let scores = format!("loss {loss:.4}, test accuracy {percent:.2}%");
        say(format!("epoch {epoch}: {scores}, training seconds {seconds:.2}"));
        if output_error().is_some() && flags.save.is_none() {
            break; // Nobody is reading, and there is nothing to keep.
        }
    }
    Ok(history)
}

/// The answers to the test, unless the last of so many steps has ruined the weights.
fn sound_answers(
    model: &Sequential,
    digits: &Digits,
    flags: &Flags,
    steps: usize,
) -> Result<Vec<Answer>, Stop> {
    let answers = draw::answers(model, digits.test());
    match answers.iter().find(|answer| !answer.loss.is_finite()) {
        Some(answer) => Err(flags.diverged(answer.loss, steps)),
        None => Ok(answers),
    }
}

/// Everything that the command line asks for.
pub fn run(flags: Flags) -> Result<(), Stop> {
    let digits = Digits::load(&flags)?;
    if let Some(path) = &flags.save {
        common::check_save(path, digits.files())?;
        ndgrad::io::check_writable(path)?;
    }
    let mut rng = Rng::new(flags.seed);
    let model = model(flags.recipe, digits.size(), digits.classes(), &mut rng);
    if let Some(path) = &flags.load {
        checkpoint::load(path, &model).map_err(|error| flags.unloadable(error))?;
    }
    say(format!("{digits}\n{model}\n"));

    let losses = train(&model, &digits, &flags, &mut rng)?;
    let answers = sound_answers(&model, &digits, &flags, losses.len())?;
    if flags.epochs == 0 {
        flags.save.iter().try_for_each(|path| checkpoint::save(path, &model))?;
        say(format!("test accuracy {:.2}%", 100.0 * accuracy(&model, digits.test())));
    }
    draw::all(&losses, &answers, &digits);
    Ok(())
}

fn main() -> ExitCode {
    common::finish(Flags::parse(std::env::args_os().skip(1)).and_then(run))
}
