//! `gpt2`: the learner's engine runs a real GPT-2, and ndgrad checks each layer and each token.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ndgrad::nn::layer_norm;
use ndgrad::prelude::*;

use super::super::answer::part_two::block;
use super::super::common::Stop;
use super::Screen;
use super::example::folder::{self, how_to_download};
use super::example::model::{Cache, Gpt2, HEAD_WIDTH};
use super::example::prompt;
use super::example::stream::Stream;
use super::example::tokenizer::Tokenizer;
use super::talk::{Result, Talk, spaced, wrong};
use super::weights;

/// The most tokens to write.
const LENGTH: usize = 20;
/// A value may be out by this share of its own size plus the typical size in its row. GPT-2's
/// values run from hundredths to thousands, and a small one may be the difference of large ones.
const TOLERANCE: f64 = 2e-4;
/// What each line of the model's text starts with, so that none can pass for the grader's.
const MARGIN: &str = "     > ";

/// A model, and a prompt for it.
pub struct Task {
    tokenizer: Tokenizer,
    model: Gpt2,
    files: Vec<PathBuf>,
    text: String,
    prompt: Vec<usize>,
}

/// One step of writing.
struct Step {
    /// The tokens that were new in it.
    unread: Vec<usize>,
    /// ndgrad's logits after them.
    logits: Array,
}

impl Task {
    /// Reads the model in `download`, and unpacks it for the learner.
    pub fn load(download: Option<&Path>, text: &str) -> std::result::Result<Self, Stop> {
        let no_model = || Stop::BadFlag(format!("--model is needed; {}", how_to_download()));
        let download = download.ok_or_else(no_model)?;
        let (tokenizer, model) = folder::load(download)?;
        let prompt = prompt::tokens(text, &tokenizer, model.sizes.context)?;
        if !model.read(&prompt, &mut Cache::new(model.sizes)).sum().item().is_finite() {
            return Err(Stop::file(download, "these weights give logits that are not finite"));
        }
        let files = weights::unpack(&model, download)?;
        Ok(Self { tokenizer, model, files, text: text.into(), prompt })
    }

    /// Checks the layers, writes the text to `out` as it comes, and then checks the cache.
    pub fn run(&self, talk: &mut Talk, screen: &mut Screen, out: impl Write) -> Result<String> {
        // Plain Python needs minutes for each token of distilgpt2.
        talk.limit = talk.patience * (150 + 15 * self.prompt.len() as u32);
        self.load_weights(talk)?;
        self.check_layers(talk)?;
        let depth = self.model.sizes.depth;
        screen.say(&format!(
            "The embedding, all {depth} blocks and the last norm agree with ndgrad."
        ));

        let mut stream = Stream::new(out);
        // If nobody is reading, the checklist's next line will find that out.
        _ = stream.show(MARGIN.as_bytes());
        let written = self.write(talk, |bytes| {
            let lines = Vec::from_iter(bytes.split(|&byte| byte == b'\n'));
            _ = stream.show(&lines.join(format!("\n{MARGIN}").as_bytes()));
        });
        _ = stream.show(b"\n");
        let (steps, plain) = written?;

        let rate = |time: Duration| steps.len() as f64 / time.as_secs_f64();
        screen.lines(&format!("without the cache  {:6.2} tokens a second", rate(plain)));
        let cached = self.check_cache(talk, &steps)?;
        screen.lines(&format!("with the cache     {:6.2} tokens a second", rate(cached)));
        Ok(format!("{} tokens agree with ndgrad", steps.len()))
    }

    /// The HEADS and LIST of a command, for the weights at these positions.
    fn arguments(&self, weights: std::ops::Range<usize>) -> String {
        let heads = self.model.sizes.width / HEAD_WIDTH;
        format!("{heads} {} {}", weights.len(), spaced(weights.map(|i| format!("w{i}"))))
    }

    fn load_weights(&self, talk: &mut Talk) -> Result<()> {
        // A short file first, whose every value is looked at.
        let last = self.files.len() - 1;
        talk.time(&format!("load_floats w{last} {}", self.files[last].display()))?;
        let bias = self.model.parameters().get("ln_f.bias").expect("the model has it").array();
        if let Some(difference) = compare(talk, &format!("w{last}"), &bias)? {
            return wrong(
                format!("`load_floats` misreads {}: {difference}", self.files[last].display()),
                "Each element is four bytes, high byte first, taken as the bits of a 32-bit float. \
                 Open the file as binary, and read each byte as a number from 0 to 255.",
            );
        }
        for (i, file) in self.files[..last].iter().enumerate() {
            talk.time(&format!("load_floats w{i} {}", file.display()))?;
        }
        Ok(())
    }

    /// For the prompt, the output of the embedding, of each block, and of the last norm.
    fn layers(&self) -> Vec<Tensor> {
        let (_no_grad, parameters) = (NoGrad::new(), self.model.parameters());
        let weight = |name: &String| parameters.get(name).expect("the model has it").tensor();
        let weights = Vec::from_iter(weights::names(self.model.sizes.depth).iter().map(weight));
        let (blocks, norm) = weights[2..].split_at(weights.len() - 4);
        let tokens = weights[0].take(0, Array::from(&self.prompt[..]));
        let mut x = (tokens + weights[1].slice(0, ..self.prompt.len())).unsqueeze(0);
        let mut layers = vec![x.clone()];
        for weights in blocks.chunks(12) {
            x = block(&x, self.model.sizes.width / HEAD_WIDTH, weights).expect("the sizes fit");
            layers.push(x.clone());
        }
        layers.push(layer_norm(&x, &norm[0], &norm[1], 1e-5));
        layers
    }

    fn check_layers(&self, talk: &mut Talk) -> Result<()> {
        talk.tell_rows("tokens", &[&self.prompt]);
        talk.tell_rows("positions", &[Vec::from_iter(0..self.prompt.len())]);
        talk.tell("embedding x w0 tokens");
        talk.tell("embedding p w1 positions");
        let (depth, count) = (self.model.sizes.depth, self.files.len());
        for (layer, right) in self.layers().iter().enumerate() {
            let (name, line, advice) = if layer == 0 {
                ("the embedding".into(), "add x x p".into(), EMBEDDING)
            } else if layer <= depth {
                let weights = self.arguments(12 * layer - 10..12 * layer + 2);
                (format!("block {layer} of {depth}"), format!("block x x {weights}"), BLOCK)
            } else {
                let line = format!("layer_norm x x w{} w{}", count - 2, count - 1);
                ("the last norm".into(), line, NORM)
            };
            talk.tell(line);
            if let Some(difference) = compare(talk, "x", right.array())? {
                let happened =
                    format!("The first layer whose output is wrong is {name}: {difference}");
                return wrong(happened, advice);
            }
        }
        Ok(())
    }

    /// Writes greedily with `gpt_next`. Returns the steps, and the engine's time for them all.
    fn write(&self, talk: &mut Talk, mut show: impl FnMut(&[u8])) -> Result<(Vec<Step>, Duration)> {
        show(self.text.as_bytes());
        let command = format!("gpt_next logits tokens {}", self.arguments(0..self.files.len()));
        let (mut tokens, mut cache) = (self.prompt.clone(), Cache::new(self.model.sizes));
        let (mut steps, mut time) = (Vec::new(), Duration::ZERO);
        while steps.len() < LENGTH && tokens.len() <= self.model.sizes.context {
            let unread = tokens[cache.time()..].to_vec();
            let logits = self.model.read(&unread, &mut cache);
            talk.tell_rows("tokens", &[&tokens]);
            time += talk.time(&command)?;
            let yours = talk.print_large("logits", logits.shape())?;
            if let Some(difference) = difference(&logits, &yours) {
                let count = tokens.len();
                let happened =
                    format!("`gpt_next` is wrong for a text of {count} token(s): {difference}");
                return wrong(happened, if steps.is_empty() { FIRST_LOGITS } else { LATER_LOGITS });
            }
            // The engine's own choice. It is ndgrad's too, unless two logits tie but for rounding.
            let token: usize = Array::from(yours).argmax(0).item();
            steps.push(Step { unread, logits });
            if token == self.tokenizer.end() {
                break;
            }
            show(self.tokenizer.decode(token));
            tokens.push(token);
        }
        Ok((steps, time))
    }

    /// Takes the same steps with `gpt_cached`. Returns the engine's time for them all.
    fn check_cache(&self, talk: &mut Talk, steps: &[Step]) -> Result<Duration> {
        let command = format!("gpt_cached logits tokens {}", self.arguments(0..self.files.len()));
        let (mut past, mut cache, mut time) = (0, Cache::new(self.model.sizes), Duration::ZERO);
        // The prompt goes in two halves, so that several new tokens meet some that are kept.
        let (first, rest) = self.prompt.split_at(self.prompt.len() / 2);
        let half = (!first.is_empty()).then(|| (first, self.model.read(first, &mut cache)));
        let later = steps[1..].iter().map(|step| (&step.unread[..], step.logits.clone()));
        for (new, logits) in half.into_iter().chain([(rest, steps[0].logits.clone())]).chain(later)
        {
            talk.tell_rows("tokens", &[new]);
            time += talk.time(&command)?;
            if let Some(difference) = compare(talk, "logits", &logits)? {
                let happened = format!(
                    "`gpt_cached` is wrong for {} new token(s) after {past} in the cache: {difference}",
                    new.len()
                );
                return wrong(happened, if past == 0 { EMPTY_CACHE } else { FULL_CACHE });
            }
            past += new.len();
        }
        Ok(time)
    }
}

fn compare(talk: &mut Talk, name: &str, right: &Array) -> Result<Option<String>> {
    Ok(difference(right, &talk.print_large(name, right.shape())?))
}

/// The first of `yours` that is not `right` but for rounding, in words.
fn difference(right: &Array, yours: &[f64]) -> Option<String> {
    let (width, values) = (right.size(-1), right.cast::<f64>().to_vec());
    values.chunks(width).zip(yours.chunks(width)).enumerate().find_map(|(row, (ours, yours))| {
        let typical = (ours.iter().map(|x| x * x).sum::<f64>() / width as f64).sqrt();
        let is_close =
            |i: usize| (ours[i] - yours[i]).abs() <= TOLERANCE * (ours[i].abs() + typical);
        let i = (0..width).find(|&i| !is_close(i))?;
        let place = if right.ndim() > 1 { format!(" at position {row}") } else { String::new() };
        Some(format!(
            "element {i}{place} is {:?}, and should be {:?}.",
            yours[i] as f32, ours[i] as f32
        ))
    })
}

const EMBEDDING: &str = "That is `embedding` of the tokens plus `embedding` of the positions. A real \
    token table has more than 16,777,216 elements, and an f32 cannot count that far, so work out \
    where a row starts in whole numbers. See too that `load_floats` reads the whole of a large file.";
const BLOCK: &str = "Its input was right. Real weights give far larger values than the small tests \
    do, so look for an exp that overflows in `tanh` or `softmax`, and a mask that is not low enough. \
    Then look at any fast path of `matmul` or `linear` that only large sizes reach.";
const NORM: &str = "Its input was right, and holds large values. Take the mean away before you \
    square, and add eps = 1e-5 under the root.";
const FIRST_LOGITS: &str = "Each layer was right by itself, so look at how `gpt_next` joins them: the \
    positions from 0, every block in order, the last position alone, the last norm, and then the \
    token table as the head, with no bias.";
const LATER_LOGITS: &str = "It was right for the prompt. See that it keeps nothing from one call to \
    the next, and changes no weight. Then look at the edges of your matmul's tiles, which a new \
    length moves.";
const EMPTY_CACHE: &str = "With nothing in the cache it should do just what `gpt_next` does, which \
    was right. See that the cache starts empty, that `gpt_next` leaves it alone, and that each block \
    has its own.";
const FULL_CACHE: &str = "It was right while the cache was empty. The new tokens' positions start \
    after those in the cache, the new keys and values go after the kept ones, and the mask must \
    shift, so that each new token sees all that are kept.";
