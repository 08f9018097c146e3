//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use super::common::Stop;
use super::common::args::Args;

const HELP: &str = "\
Trains a variational autoencoder on handwritten digits, and draws new ones:
random samples, and a walk through the latent space from each digit to the next.

Usage: cargo run --release --example vae -- [FLAGS]

  --data DIR  a folder with MNIST, or other 28x28 images, as IDX or CSV
  --epochs N  passes over the training set (default 4)
  --seed N    decides the first weights, the shuffling and the samples
              (default 0)
  --out FILE  where to write the PNG (default vae.png); it may replace a picture
              from an earlier run, but no other file
  --help      show this";

/// The settings of a run.
#[derive(Debug)]
pub struct Flags {
    /// Where the data set is, if not in the usual place.
    pub data: Option<PathBuf>,
    /// Passes over the training set.
    pub epochs: usize,
    /// For the first weights, the shuffling and the samples.
    pub seed: u64,
    /// Where to write the picture.
    pub out: PathBuf,
}

impl Flags {
    /// Reads the words after the program's name.
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Self, Stop> {
        let args = Args::parse(words, &["--data", "--epochs", "--seed", "--out"], HELP)?;
        Ok(Self {
            data: args.path("--data")?,
            epochs: args.whole("--epochs", 1..=1_000_000)?.unwrap_or(4),
            seed: args.whole("--seed", 0..=u64::MAX)?.unwrap_or(0),
            out: args.path("--out")?.unwrap_or("vae.png".into()),
        })
    }
}
