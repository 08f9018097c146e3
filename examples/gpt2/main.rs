//! Continue a text with the real GPT-2, from weights that you have downloaded.
//!
//! ```text
//! cargo run --release --example gpt2 -- --help
//! cargo run --release --example gpt2 -- --model distilgpt2 --prompt "The gradient of"
//! ```
//!
//! The network is in `model.rs`. To train a small one of the same design, see the `gpt` example.

#[path = "../common/mod.rs"]
pub mod common;
pub mod flags;
pub mod folder;
pub mod letters;
pub mod model;
pub mod prompt;
pub mod stream;
pub mod tokenizer;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;
use std::time::Instant;

use ndgrad::prelude::*;

use common::Stop;
use flags::Flags;
use model::Cache;
use stream::Stream;

/// Draws one of the `top_k` likeliest tokens, with odds of exp(logit / temperature).
pub fn draw(logits: &Array, temperature: f32, top_k: usize, rng: &mut Rng) -> usize {
    if temperature == 0.0 {
        return logits.argmax(0).item();
    }
    let (best, tokens) = logits.topk(top_k.min(logits.len()), 0);
    // With the best logit at 0, no temperature is so low that the division overflows upwards.
    let odds = ((&best - best.max()) / temperature).softmax(0);
    tokens.get(odds.sample_categorical(rng).item())
}

/// Writes the prompt and what follows it to `out`. Returns a note on how that ended, unless the
/// reader has left.
pub fn run(flags: &Flags, out: impl Write) -> Result<Option<String>, Stop> {
    let (tokenizer, model) = folder::load(&flags.model)?;
    let context = model.sizes.context;
    let mut unread = prompt::tokens(&flags.prompt, &tokenizer, context)?;

    let (mut cache, mut rng) = (Cache::new(model.sizes), Rng::new(flags.seed));
    let (mut stream, start, mut count) = (Stream::new(out), Instant::now(), 0);
    let mut shown = stream.show(flags.prompt.as_bytes());
    let reason = loop {
        if count == flags.length || shown.is_err() {
            break "--length reached";
        } else if cache.time() == context {
            break "the model's context is full";
        }
        let logits = model.read(&unread, &mut cache);
        if !logits.sum().item().is_finite() {
            return Err(Stop::file(&flags.model, "these weights give logits that are not finite"));
        }
        let token = draw(&logits, flags.temperature, flags.top_k, &mut rng);
        if token == tokenizer.end() {
            break "the model ended its text";
        }
        shown = stream.show(tokenizer.decode(token));
        (unread, count) = (vec![token], count + 1);
    };

    match shown.and_then(|()| stream.show(b"\n")) {
        Ok(()) => {
            Ok(Some(format!("{count} tokens in {:.3} s; {reason}", start.elapsed().as_secs_f64())))
        }
        // A reader such as `head` may leave when it likes.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(None),
        Err(error) => Err(Stop::Failed(format!("cannot write to standard output: {error}"))),
    }
}

fn main() -> ExitCode {
    let flags = Flags::parse(std::env::args_os().skip(1));
    let outcome = flags.and_then(|flags| run(&flags, io::stdout()));
    if let Ok(Some(note)) = &outcome {
        let _ = writeln!(io::stderr(), "[{note}]");
    }
    common::finish(outcome.map(drop))
}
