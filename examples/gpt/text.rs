//! Reading the text, and cutting it into examples.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use ndgrad::io::gzip;
use ndgrad::prelude::*;

use super::common::Stop;
use super::common::terminal::commas;
use super::flags::Flags;
use super::model::CONTEXT;
use super::vocabulary::Vocabulary;

/// The default text: the book and some of the source, as they were in ndgrad 0.1.0.
///
/// Never edit it. A saved model knows only the characters that it was trained on, so one new
/// character here would stop every such model from training on. It is gzipped so that no search
/// turns up its old code, or the lab's answers.
const BUILT_IN: &[u8] = include_bytes!("built_in.txt.gz");

/// The windows of text in a batch.
const BATCH: usize = 12;
/// Nine tenths of this hold one window and the character after it.
const FEWEST_CHARACTERS: usize = ((CONTEXT + 1) * 10).div_ceil(9);
/// As tokens, this many bytes take 2 GB. It is also far more than a CPU can train on.
const MOST_BYTES: usize = 250_000_000;
/// Validating on more characters than this would take longer and tell no more.
const MOST_VALIDATED: usize = 120_000;

/// Tokens, `[windows, time]`, and the token that follows each.
pub type Batch = (Array<usize>, Array<usize>);

/// The vocabulary and the text that the flags ask for. A loaded model that is only to write needs
/// no text, so there is none if it does not know the characters of the built-in one.
pub fn prepare(flags: &Flags) -> Result<(Vocabulary, Option<Corpus>), Stop> {
    let loaded = flags.load.as_deref().map(Vocabulary::load).transpose()?;
    let keeps_crlf = loaded.as_ref().is_some_and(|vocabulary| vocabulary.keeps_crlf);
    let text =
        flags.text.as_deref().map_or_else(|| Ok(built_in()), |path| read(path, keeps_crlf))?;
    let vocabulary = loaded.unwrap_or_else(|| Vocabulary::of(&text));
    let unknown = |c| format!("has {c:?}, which is not in the loaded model's vocabulary");
    match (vocabulary.encode(&text), &flags.text) {
        (Ok(tokens), _) => Ok((vocabulary, Some(Corpus::new(tokens)))),
        (Err(_), None) if flags.steps == 0 => Ok((vocabulary, None)),
        (Err(c), None) => {
            Err(Stop::BadFlag(format!("give a --text: the built-in one {}", unknown(c))))
        }
        (Err(c), Some(path)) => Err(Stop::file(path, format!("the text {}", unknown(c)))),
    }
}

/// The default text, unpacked.
pub fn built_in() -> String {
    io::read_to_string(gzip::Reader::new(BUILT_IN)).expect("the built-in text is gzipped UTF-8")
}

/// Reads a UTF-8 file that is long enough to train on. CRLF becomes LF, unless it is kept.
pub fn read(path: &Path, keeps_crlf: bool) -> Result<String, Stop> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| Stop::file(path, error))?;
    if bytes.len() > MOST_BYTES {
        return Err(Stop::file(path, format!("longer than {} bytes", commas(MOST_BYTES))));
    }
    let text = str::from_utf8(&bytes).map_err(|error| {
        Stop::file(path, format!("not UTF-8 text, from byte {} on", error.valid_up_to() + 1))
    })?;
    let text = text.trim_start_matches('\u{feff}'); // A byte-order mark is no part of the text.
    let text = if keeps_crlf { text.into() } else { text.replace("\r\n", "\n") };
    match text.chars().count() {
        count @ ..FEWEST_CHARACTERS => Err(Stop::file(
            path,
            format!("too short: it needs at least {FEWEST_CHARACTERS} characters, and has {count}"),
        )),
        _ => Ok(text),
    }
}

/// A text as tokens. The last tenth is held out: the model is tested on it and never trained on it.
pub struct Corpus {
    tokens: Array<usize>,
    split: usize,
}

impl Corpus {
    /// Splits the tokens of a text that [`read`] accepts.
    pub fn new(tokens: Vec<usize>) -> Self {
        Self { split: tokens.len() * 9 / 10, tokens: tokens.into() }
    }

    /// Windows from random places in the training part.
    pub fn random_batch(&self, rng: &mut Rng) -> Batch {
        self.windows(Array::randint(self.split - CONTEXT, BATCH, rng), CONTEXT)
    }

    /// Windows that have each held-out token as a target once, up to a generous limit.
    pub fn validation_batches(&self) -> Vec<Batch> {
        let count = (self.tokens.len() - self.split).min(MOST_VALIDATED);
        let start = |window: usize| self.split - 1 + window * CONTEXT;
        let (whole, rest) = (count / CONTEXT, count % CONTEXT);
        let starts: Vec<usize> = (0..whole).map(start).collect();
        let batches = starts.chunks(BATCH).map(|starts| self.windows(starts.into(), CONTEXT));
        batches.chain((rest > 0).then(|| self.windows([start(whole)].into(), rest))).collect()
    }

    fn windows(&self, starts: Array<usize>, length: usize) -> Batch {
        let positions = starts.unsqueeze(1) + Array::from(0..length + 1);
        let tokens = self.tokens.getitem(&positions);
        (tokens.slice(1, ..length), tokens.slice(1, 1..))
    }
}

impl fmt::Display for Corpus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [train, held_out] = [self.split, self.tokens.len() - self.split].map(commas);
        write!(f, "{train} characters to train on, {held_out} held out")
    }
}
