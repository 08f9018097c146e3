//! Characters to token numbers, and back.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use ndgrad::checkpoint;

use super::common::Stop;

/// The logits grow with the vocabulary, so beyond this size the rarest characters share a token.
const LARGEST: usize = 10_000;
const RARE: char = char::REPLACEMENT_CHARACTER;

/// The characters that a model knows, in order. A character's place is its token.
pub struct Vocabulary {
    characters: Vec<char>,
    /// Whether CRLF is two tokens rather than LF, as it is to a model that ndgrad 0.1.0 trained on it.
    pub keeps_crlf: bool,
}

impl Vocabulary {
    /// The name under which a checkpoint holds the [`characters`](Self::characters).
    pub const KEY: &str = "vocabulary";
    /// The name under which a checkpoint holds [`keeps_crlf`](Self::keeps_crlf).
    pub const CRLF_KEY: &str = "keeps_crlf";

    /// The characters of `text`.
    pub fn of(text: &str) -> Self {
        let mut counts = BTreeMap::new();
        text.chars().for_each(|c| *counts.entry(c).or_insert(0usize) += 1);
        if counts.len() > LARGEST {
            counts.insert(RARE, usize::MAX);
        }
        let mut characters: Vec<char> = counts.keys().copied().collect();
        characters.sort_by_key(|c| Reverse(counts[c]));
        characters.truncate(LARGEST);
        characters.sort();
        Self { characters, keeps_crlf: false }
    }

    /// The vocabulary that was saved with a model.
    pub fn load(path: &Path) -> Result<Self, Stop> {
        let mut metadata = checkpoint::metadata(path)?;
        let saved = metadata.remove(Self::KEY).unwrap_or_default();
        let vocabulary = Self::of(&saved);
        if saved.is_empty() || vocabulary.characters() != saved {
            return Err(Stop::file(path, "no usable vocabulary; it was not written by gpt --save"));
        }
        let keeps_crlf = metadata.get(Self::CRLF_KEY).map_or(saved.contains('\r'), |v| v == "true");
        Ok(Self { keeps_crlf, ..vocabulary })
    }

    /// Every character, in the order of the tokens.
    pub fn characters(&self) -> String {
        self.characters.iter().collect()
    }

    /// The number of different tokens.
    pub fn size(&self) -> usize {
        self.characters.len()
    }

    /// The token of each character, or else the first character that has none.
    pub fn encode(&self, text: &str) -> Result<Vec<usize>, char> {
        let find = |c| self.characters.binary_search(&c).ok();
        text.chars().map(|c| find(c).or_else(|| find(RARE)).ok_or(c)).collect()
    }

    /// The text that `tokens` stand for.
    pub fn decode(&self, tokens: &[usize]) -> String {
        tokens.iter().map(|&token| self.characters[token]).collect()
    }
}
