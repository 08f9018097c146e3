//! Byte-level byte-pair encoding (BPE): from text to token numbers, and back.
//!
//! The first 256 tokens are the bytes, so any text can be spelled. Each line of `merges.txt` joins
//! two earlier tokens into the next new one, the commonest pairs first. One last token ends a text.

use std::collections::HashMap;

use super::letters::is_letter;

/// How a text spells the token that ends it.
const END: &str = "<|endoftext|>";

/// A vocabulary, and the merges that made it.
pub struct Tokenizer {
    /// The bytes that each token stands for.
    spellings: Vec<Vec<u8>>,
    /// The token of each byte.
    singles: HashMap<u8, usize>,
    /// The token that a pair of tokens becomes.
    merges: HashMap<(usize, usize), usize>,
}

impl Tokenizer {
    /// Reads the text of `merges.txt`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (mut spellings, mut singles, mut merges) = (Vec::new(), HashMap::new(), HashMap::new());
        let mut tokens = HashMap::new();
        for (token, (byte, name)) in alphabet().enumerate() {
            tokens.insert(name.to_string(), token);
            singles.insert(byte, token);
            spellings.push(vec![byte]);
        }
        for (number, line) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            if line.is_empty() || line.starts_with("#version") {
                continue;
            }
            let find = |(left, right)| Some((*tokens.get(left)?, *tokens.get(right)?));
            let Some((left, right)) = line.split_once(' ').and_then(find) else {
                return Err(format!("line {number} is not a pair of earlier tokens"));
            };
            tokens.insert(line.replace(' ', ""), spellings.len());
            merges.insert((left, right), spellings.len());
            spellings.push([&spellings[left][..], &spellings[right]].concat());
        }
        spellings.push(END.into());
        Ok(Self { spellings, singles, merges })
    }

    /// The number of different tokens.
    pub fn size(&self) -> usize {
        self.spellings.len()
    }

    /// The token that stands between one text and the next.
    pub fn end(&self) -> usize {
        self.size() - 1
    }

    /// The bytes of a token, which may begin or end in the middle of a character.
    pub fn decode(&self, token: usize) -> &[u8] {
        &self.spellings[token]
    }

    /// The tokens of a text.
    pub fn encode(&self, text: &str) -> Vec<usize> {
        let mut tokens = Vec::new();
        for mut rest in text.split(END) {
            while !rest.is_empty() {
                let word;
                (word, rest) = rest.split_at(word_length(rest));
                tokens.extend(self.encode_word(word));
            }
            tokens.push(self.end());
        }
        tokens.pop(); // An end goes only between two parts.
        tokens
    }

    /// Starts from the bytes, and makes the earliest merge that applies until none does.
    fn encode_word(&self, word: &str) -> Vec<usize> {
        let mut tokens: Vec<usize> = word.bytes().map(|byte| self.singles[&byte]).collect();
        let merge =
            |pair: &[usize]| Some((*self.merges.get(&(pair[0], pair[1]))?, [pair[0], pair[1]]));
        while let Some((merged, pair)) = tokens.windows(2).filter_map(merge).min() {
            for token in std::mem::take(&mut tokens) {
                tokens.push(token);
                if tokens.ends_with(&pair) {
                    tokens.splice(tokens.len() - 2.., [merged]);
                }
            }
        }
        tokens
    }
}

/// The bytes in the order of their tokens, each with its name in `merges.txt`. A visible Latin-1
/// character is its own name. The others are named from U+0100 on, which makes a space `Ġ`.
fn alphabet() -> impl Iterator<Item = (u8, char)> {
    let is_visible = |byte: &u8| matches!(byte, b'!'..=b'~' | 0xa1..=0xac | 0xae..);
    let visible = (0..=255).filter(is_visible).map(|byte| (byte, char::from(byte)));
    visible.chain((0..=255).filter(move |byte| !is_visible(byte)).zip('\u{100}'..))
}

/// The length in bytes of the first word. No token crosses from one word into the next.
///
/// A word is an English ending such as `'ll`, or a run of one [`Kind`] with up to one space before it.
fn word_length(text: &str) -> usize {
    let endings = ["'s", "'t", "'re", "'ve", "'m", "'ll", "'d"];
    if let Some(ending) = endings.into_iter().find(|&ending| text.starts_with(ending)) {
        return ending.len();
    }
    let body = text.strip_prefix(' ').unwrap_or(text);
    let first = body.chars().next().map_or(Kind::Space, kind);
    let length = text.len() - body.trim_start_matches(|c| kind(c) == first).len();
    if first != Kind::Space || length == text.len() {
        return length;
    }
    // A run of white space leaves its last character to what follows, unless that is all it has.
    text[..length].char_indices().skip(1).last().map_or(length, |(start, _)| start)
}

#[derive(PartialEq)]
enum Kind {
    Space,
    Number,
    Letter,
    Other,
}

fn kind(c: char) -> Kind {
    match c {
        _ if c.is_whitespace() => Kind::Space,
        _ if c.is_numeric() => Kind::Number,
        _ if is_letter(c) => Kind::Letter,
        _ => Kind::Other,
    }
}
