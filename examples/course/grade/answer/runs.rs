//! The commands of `cnn-run`, `gpt-run` and `gpt2`, for `--answer`.

use std::env;
use std::path::Path;

use ndgrad::io::idx;
use ndgrad::nn::{conv2d, max_pool2d};
use ndgrad::prelude::*;

use super::part_two::{Histories, gpt};
use super::{MOST_VALUES, Names, Result, Value, Words, last, linear};

/// The commands that [`Runs::obey`] carries out.
pub const COMMANDS: [&str; 9] = [
    "cnn_start",
    "cnn_train",
    "cnn_guess",
    "gpt_start",
    "gpt_train",
    "gpt_write",
    "load_floats",
    "gpt_next",
    "gpt_cached",
];
const BATCH: usize = 64;

/// What these commands keep until `reset`.
#[derive(Default)]
pub struct Runs {
    cnn: Option<Cnn>,
    gpt: Option<Gpt>,
    /// The tokens given to `gpt_cached`. A reference should not share a cache's mistakes, so it
    /// keeps these and not their keys and values, and runs the whole text again.
    past: Vec<usize>,
}

impl Runs {
    /// Carries out one of [`COMMANDS`], and gives its answer if it has one.
    pub(super) fn obey(
        &mut self,
        op: &str,
        names: &mut Names,
        words: &mut Words,
    ) -> Result<Option<String>> {
        match op {
            "cnn_start" => self.cnn = Some(Cnn::new(Path::new(words.path()?))?),
            "cnn_train" => {
                let (steps, rate) = (words.read("a count")?, last(words.read("a rate"), words)?);
                return Ok(Some(self.cnn()?.train(steps, rate).to_string()));
            }
            "gpt_start" => {
                let mut size = || words.read::<u16>("a size").map(usize::from);
                let sizes = [size()?, size()?, size()?, size()?, size()?];
                self.gpt = Some(last(Gpt::new(sizes), words)?);
            }
            "gpt_train" => {
                let (rate, tokens) = (words.read("a rate")?, last(names.indices(words), words)?);
                let Gpt { heads, leaves, histories, .. } = self.gpt()?;
                return Ok(Some(histories.gpt_step(rate, &tokens, *heads, leaves)?.to_string()));
            }
            _ => {
                let (name, _no_grad) = (words.word("a name")?, NoGrad::new());
                let array = self.make(op, names, words)?;
                names.0.insert(name.into(), Value::Other(array.into()));
            }
        }
        Ok(None)
    }

    fn make(&mut self, op: &str, names: &Names, words: &mut Words) -> Result<Array> {
        match op {
            "load_floats" => idx::load(words.path()?).map_err(|error| error.to_string()),
            "cnn_guess" => Ok(self.cnn()?.guess(&last(names.array(words), words)?)),
            "gpt_write" => {
                let (tokens, count) = (names.indices(words)?, words.read::<u16>("a count")?);
                let temperature = last(words.read("a temperature"), words)?;
                self.gpt()?.write(tokens, count, temperature)
            }
            _ => {
                let (tokens, heads) = (names.indices(words)?, words.read("a count of heads")?);
                let weights = last(names.several(words, Names::tensor), words)?;
                let [1, _] = tokens.shape() else {
                    return Err("the tokens must be one row".into());
                };
                let past = if op == "gpt_cached" { &mut self.past } else { &mut Vec::new() };
                let text = [&past[..], &tokens.to_vec()].concat();
                let logits = gpt(&Array::from(&text[..]).unsqueeze(0), heads, &weights)?;
                *past = text;
                Ok(logits.array().select(0, 0).select(0, -1))
            }
        }
    }

    fn cnn(&mut self) -> Result<&mut Cnn> {
        self.cnn.as_mut().ok_or("`cnn_start` must come first".into())
    }

    fn gpt(&mut self) -> Result<&mut Gpt> {
        self.gpt.as_mut().ok_or("`gpt_start` must come first".into())
    }
}

/// The generator of a new model. The pass marks were set by varying `NDGRAD_ANSWER_SEED`.
fn seeded() -> Result<Rng> {
    let seed = env::var("NDGRAD_ANSWER_SEED").map_or(Ok(0), |text| text.parse());
    seed.map(Rng::new).map_err(|_| "NDGRAD_ANSWER_SEED is not a whole number".into())
}

/// A leaf that is uniform within ±1/√inputs.
fn uniform(shape: &[usize], inputs: usize, rng: &mut Rng) -> Parameter {
    let bound = (inputs as f64).sqrt().recip();
    Parameter::new(Array::uniform(shape, -bound, bound, rng))
}

/// A weight of shape `[outputs, …]`, and its bias.
fn layer(shape: &[usize], rng: &mut Rng) -> [Parameter; 2] {
    [shape, &shape[..1]].map(|own| uniform(own, shape[1..].iter().product(), rng))
}

struct Cnn {
    images: Array<u8>,
    labels: Array<usize>,
    /// The examples that this epoch has yet to use.
    unseen: Vec<usize>,
    leaves: Vec<Parameter>,
    adam: Adam,
    rng: Rng,
}

impl Cnn {
    fn new(folder: &Path) -> Result<Self> {
        let images =
            idx::load(folder.join("train-images-idx3-ubyte")).map_err(|e| e.to_string())?;
        let labels =
            idx::load(folder.join("train-labels-idx1-ubyte")).map_err(|e| e.to_string())?;
        let mut rng = seeded()?;
        let shapes = [&[8, 1, 5, 5][..], &[16, 8, 5, 5], &[10, 256]];
        let leaves = Vec::from_iter(shapes.into_iter().flat_map(|shape| layer(shape, &mut rng)));
        let adam = Adam::new(&leaves[..], 0.001);
        Ok(Self { images, labels, unseen: Vec::new(), leaves, adam, rng })
    }

    fn logits(&self, pixels: &Array) -> Tensor {
        let weights = Vec::from_iter(self.leaves.iter().map(Parameter::tensor));
        let mut x = Tensor::from(pixels.reshape([-1, 1, 28, 28]) / 255.0);
        for pair in weights[..4].chunks(2) {
            x = max_pool2d(&conv2d(&x, &pair[0], Some(&pair[1]), 1, 0).relu(), 2, 2, 0);
        }
        linear(&x.reshape([-1, 256]), &weights[4], &weights[5])
    }

    /// Gives the mean of the steps' losses.
    fn train(&mut self, steps: usize, rate: f64) -> f32 {
        self.adam.set_learning_rate(rate);
        let mut total = 0.0;
        for _ in 0..steps {
            if self.unseen.len() < BATCH {
                self.unseen = Array::randperm(self.labels.len(), &mut self.rng).to_vec();
            }
            let rows = self.unseen.split_off(self.unseen.len().saturating_sub(BATCH));
            let rows = Array::from(&rows[..]);
            let logits = self.logits(&self.images.take(0, &rows).cast());
            let loss = cross_entropy(&logits, &self.labels.take(0, &rows)).mean();
            self.adam.zero_grad();
            loss.backward();
            self.adam.step();
            total += loss.item();
        }
        total / steps as f32
    }

    fn guess(&self, images: &Array) -> Array {
        let count = images.size(0);
        let stretches = (0..count).step_by(BATCH).map(|i| images.slice(0, i..count.min(i + BATCH)));
        Array::concat(stretches.map(|pixels| self.logits(&pixels).argmax(1).cast::<f32>()), 0)
    }
}

struct Gpt {
    heads: usize,
    leaves: Vec<Parameter>,
    histories: Histories,
    rng: Rng,
}

impl Gpt {
    fn new(sizes: [usize; 5]) -> Result<Self> {
        let [vocabulary, context, width, heads, blocks] = sizes;
        if sizes[..4].contains(&0) || width % heads != 0 {
            return Err("the sizes must be above 0, and HEADS must divide WIDTH".into());
        } else if (vocabulary + context + 12 * width * blocks).saturating_mul(width) > MOST_VALUES {
            return Err("that model is too big".into());
        }
        let mut rng = seeded()?;
        let norm = || [Array::ones([width]), Array::zeros([width])].map(Parameter::new);
        let mut leaves =
            Vec::from([vocabulary, context].map(|n| uniform(&[n, width], width, &mut rng)));
        for _ in 0..blocks {
            let [qkv, proj, up, down] = [[3, 1], [1, 1], [4, 1], [1, 4]]
                .map(|shape| layer(&shape.map(|times| times * width), &mut rng));
            leaves.extend([norm(), qkv, proj, norm(), up, down].into_iter().flatten());
        }
        leaves.extend(norm());
        Ok(Self { heads, leaves, histories: Histories::default(), rng })
    }

    fn write(&mut self, mut tokens: Array<usize>, count: u16, temperature: f32) -> Result<Array> {
        let weights = Vec::from_iter(self.leaves.iter().map(Parameter::tensor));
        for _ in 0..count {
            let recent = tokens.slice(1, tokens.size(1).saturating_sub(weights[1].size(0))..);
            let logits = gpt(&recent, self.heads, &weights)?.array().select(1, -1);
            let next = if temperature == 0.0 {
                logits.argmax(1)
            } else {
                (logits / temperature).softmax(1).sample_categorical(&mut self.rng)
            };
            tokens = Array::concat([tokens, next.unsqueeze(1)], 1);
        }
        Ok(tokens.cast())
    }
}
