//! The command line.

use std::env::consts::OS;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::LazyLock;

use super::common::Stop;
use super::common::args::Args;
use super::folder::{download_command, how_to_download};

static HELP: LazyLock<String> =
    LazyLock::new(|| USAGE.replace("{download}", &download_command(OS)));

const USAGE: &str = "\
Continues a text with a pretrained GPT-2.

Usage: cargo run --release --example gpt2 -- --model DIR [FLAGS]

  --model DIR      a folder with model.safetensors and merges.txt
  --prompt TEXT    the start of the text (default: the model starts its own)
  --length N       the most tokens to add (default 100)
  --temperature T  below 1 favours the likelier tokens, and 0 always takes the
                   likeliest (default 0.8)
  --top-k N        draw only among the N likeliest tokens (default 40)
  --seed N         decides the draws (default 0)
  --help           show this

To download distilgpt2 (350 MB) into a folder of that name:

  {download}

GPT-2 itself (550 MB) is openai-community/gpt2.";

/// The settings of a run.
#[derive(Debug)]
pub struct Flags {
    /// The folder with the weights and the merges.
    pub model: PathBuf,
    /// The start of the text, which may be empty.
    pub prompt: String,
    /// The most tokens to add.
    pub length: usize,
    /// What the logits are divided by.
    pub temperature: f32,
    /// How many of the likeliest tokens to draw among.
    pub top_k: usize,
    /// For the draws.
    pub seed: u64,
}

impl Flags {
    /// Reads the words after the program's name.
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Self, Stop> {
        let names = ["--model", "--prompt", "--length", "--temperature", "--top-k", "--seed"];
        let args = Args::parse(words, &names, &HELP)?;
        let no_model = || Stop::BadFlag(format!("--model is needed; {}", how_to_download()));
        let from_zero = |text: &str| text.parse().ok().filter(|&x: &f32| x >= 0.0 && x.is_finite());
        let temperature = args.value("--temperature", "a finite number from 0 up", from_zero)?;
        Ok(Self {
            prompt: args.value("--prompt", "UTF-8", |text| Some(text.into()))?.unwrap_or_default(),
            length: args.whole("--length", 0..=1_000_000)?.unwrap_or(100),
            temperature: temperature.unwrap_or(0.8),
            top_k: args.whole("--top-k", 1..=1_000_000)?.unwrap_or(40),
            seed: args.whole("--seed", 0..=u64::MAX)?.unwrap_or(0),
            model: args.path("--model")?.ok_or_else(no_model)?,
        })
    }
}
