//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use super::common::Stop;
use super::common::args::Args;

const HELP: &str = "\
Trains a small transformer to predict the next character, and lets it write.

Usage: cargo run --release --example gpt -- [FLAGS]

  --text FILE    any UTF-8 text (default: a fixed copy of our book and source)
  --steps N      training steps (default 300, or 0 with --load); 2000 suit a
                 megabyte of text
  --seed N       decides the first weights, the batches and the sample
                 (default 0)
  --prompt TEXT  the start of the sample
  --length N     characters to add to it (default 400)
  --save FILE    write the model, its vocabulary and the state of training, as
                 safetensors, at every report
  --load FILE    carry on from a saved model: --steps are added to its own, and
                 the batches follow on from its last, whatever the --seed
  --help         show this";

/// The settings of a run.
#[derive(Debug)]
pub struct Flags {
    /// The text, if not the built-in one.
    pub text: Option<PathBuf>,
    /// How many batches to train on.
    pub steps: usize,
    /// For the first weights, the batches and the sample.
    pub seed: u64,
    /// The start of the sample, which may be empty.
    pub prompt: String,
    /// How many characters to add to the prompt.
    pub length: usize,
    /// Where to write the trained model.
    pub save: Option<PathBuf>,
    /// A model to start from.
    pub load: Option<PathBuf>,
}

impl Flags {
    /// Reads the words after the program's name.
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Self, Stop> {
        let names = ["--text", "--steps", "--seed", "--prompt", "--length", "--save", "--load"];
        let args = Args::parse(words, &names, HELP)?;
        let load = args.path("--load")?;
        let steps = if load.is_some() { 0 } else { 300 };
        Ok(Self {
            text: args.path("--text")?,
            steps: args.whole("--steps", 0..=100_000_000)?.unwrap_or(steps),
            seed: args.whole("--seed", 0..=u64::MAX)?.unwrap_or(0),
            prompt: args.value("--prompt", "UTF-8", |text| Some(text.into()))?.unwrap_or_default(),
            length: args.whole("--length", 0..=1_000_000)?.unwrap_or(400),
            save: args.path("--save")?,
            load,
        })
    }
}
