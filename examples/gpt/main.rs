//! Train a transformer to predict the next character of a text, and let it write more.
//!
//! ```text
//! cargo run --release --example gpt
//! cargo run --release --example gpt -- --text book.txt --steps 2000 --save book.safetensors
//! cargo run --release --example gpt -- --load book.safetensors --prompt "Once upon"
//! ```
//!
//! The network is in `model.rs`. The training settings are those of nanoGPT's run for a CPU.

#[path = "../common/mod.rs"]
pub mod common;
pub mod flags;
pub mod model;
pub mod text;
pub mod training;
pub mod vocabulary;

use std::process::ExitCode;
use std::time::Instant;

use ndgrad::prelude::*;

use common::Stop;
use common::terminal::{commas, escape_lines, output_error, progress, say};
use flags::Flags;
use model::{CONTEXT, Gpt};
use text::Corpus;
use training::Training;

const WARM_UP: usize = 100;
/// Below 1, it favours the likelier characters.
const TEMPERATURE: f32 = 0.8;

/// Trains for `--steps` more steps, with ten reports along the way and a save before each.
fn train(training: &mut Training, corpus: &Corpus, flags: &Flags) -> Result<(), Stop> {
    let parameters = training.model.parameters();
    let steps = training.steps + flags.steps;
    let schedule = Schedule::cosine(1e-3, 1e-4, steps.saturating_sub(WARM_UP)).warm_up(WARM_UP);

    let (start, stretch) = (Instant::now(), flags.steps.div_ceil(10).max(1));
    for first in (training.steps..steps).step_by(stretch) {
        let Training { model, optimizer, rng, .. } = training;
        let end = steps.min(first + stretch);
        let mut total = 0.0;
        for step in progress(first..end, end - first) {
            let (tokens, next) = corpus.random_batch(rng);
            let loss = cross_entropy(&model.forward(&tokens), &next).mean();
            total += finite(loss.item())?;
            optimizer.zero_grad();
            loss.backward();
            clip_grad_norm(&parameters, 1.0);
            optimizer.set_learning_rate(schedule.at(step));
            optimizer.step();
        }
        training.steps = end;
        if let Some(path) = &flags.save {
            // The last step may have ruined the weights, and they must not replace sound ones.
            let (tokens, _) = corpus.random_batch(&mut Rng::new(0));
            finite(no_grad(|| training.model.forward(&tokens)).mean().item())?;
            training.save(path)?;
        }
        let (loss, seconds) = (total / (end - first) as f64, start.elapsed().as_secs_f64());
        say(format!("step {end}/{steps}: training loss {loss:.3}, training seconds {seconds:.2}"));
        if output_error().is_some() && flags.save.is_none() {
            break; // Nobody is reading, and there is nothing to keep.
        }
    }
    Ok(())
}

/// The mean of −ln(the probability given to the true next character), over the held-out text.
fn validation_loss(model: &Gpt, corpus: &Corpus) -> Result<f64, Stop> {
    let batches = corpus.validation_batches();
    let (mut total, mut count) = (0.0, 0);
    for (tokens, next) in progress(batches.iter(), batches.len()) {
        total += finite(no_grad(|| cross_entropy(&model.forward(tokens), next)).sum().item())?;
        count += next.len();
    }
    Ok(total / count as f64)
}

/// Draws `length` tokens to follow `prompt`, each from the model's odds given those before it.
fn sample(model: &Gpt, prompt: &[usize], length: usize, rng: &mut Rng) -> Result<Vec<usize>, Stop> {
    let mut tokens = prompt.to_vec();
    for _ in progress(0..length, length) {
        let recent = Array::from(&tokens[tokens.len().saturating_sub(CONTEXT)..]).unsqueeze(0);
        let logits = no_grad(|| model.forward(&recent)).array().getitem([0, -1]);
        let odds = (logits / TEMPERATURE).softmax(-1);
        finite(odds.sum().item())?;
        tokens.push(odds.sample_categorical(rng).item());
    }
    Ok(tokens.split_off(prompt.len()))
}

fn finite(output: f32) -> Result<f64, Stop> {
    let advice = "its weights are ruined; try another --seed, or another file to --load";
    let failure = || Stop::Failed(format!("the model's output became {output}: {advice}"));
    output.is_finite().then_some(output.into()).ok_or_else(failure)
}

/// Everything that the command line asks for.
pub fn run(flags: Flags) -> Result<(), Stop> {
    if let Some(path) = &flags.save {
        common::check_save(path, flags.text.as_slice())?;
        ndgrad::io::check_writable(path)?;
    }
    let (vocabulary, corpus) = text::prepare(&flags)?;
    let prompt = vocabulary.encode(&flags.prompt).map_err(|c| {
        Stop::BadFlag(format!("--prompt has {c:?}, which is not in the model's vocabulary"))
    })?;

    let mut training = Training::new(vocabulary, flags.seed);
    flags.load.iter().try_for_each(|path| training.load(path))?;
    let [parameters, size] =
        [training.model.parameters().count(), training.vocabulary.size()].map(commas);
    say(format!("Gpt: {parameters} parameters, for a vocabulary of {size}"));

    if let Some(corpus) = &corpus {
        say(format!("{}: {corpus}\n", if flags.text.is_some() { "Text" } else { "Built-in text" }));
        train(&mut training, corpus, &flags)?;
        say(format!("validation loss {:.3}", validation_loss(&training.model, corpus)?));
    }
    if flags.steps == 0 {
        flags.save.iter().try_for_each(|path| training.save(path))?;
    }
    let Training { model, vocabulary, .. } = training;

    // The model needs something to go on: with no prompt, the end of a line if it knows one.
    let start = if prompt.is_empty() { vocabulary.encode("\n").unwrap_or(vec![0]) } else { prompt };
    // With a generator of its own, the same weights write the same sample after --load.
    let more = sample(&model, &start, flags.length, &mut Rng::new(flags.seed))?;
    say(escape_lines(&format!("\n{}{}", flags.prompt, vocabulary.decode(&more))));
    Ok(())
}

fn main() -> ExitCode {
    common::finish(Flags::parse(std::env::args_os().skip(1)).and_then(run))
}
