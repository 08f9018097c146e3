//! The tokens that a text starts from.

use super::common::Stop;
use super::tokenizer::Tokenizer;

/// The tokens of `prompt`: at least one, and no more than `context`.
pub fn tokens(prompt: &str, tokenizer: &Tokenizer, context: usize) -> Result<Vec<usize>, Stop> {
    let tokens = tokenizer.encode(prompt);
    match tokens.len() {
        0 => Ok(vec![tokenizer.end()]), // In training, each text came after the end of another.
        count if count > context => Err(Stop::BadFlag(format!(
            "--prompt has {count} tokens; this model reads at most {context}"
        ))),
        _ => Ok(tokens),
    }
}
