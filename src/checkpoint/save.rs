//! Writing a checkpoint.

use std::path::Path;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::Relaxed;

use super::{FORMAT, FORMAT_KEY, FRAMEWORK_AUTHOR_KEY, FRAMEWORK_KEY, LAYER_GENERATOR, RESERVED};
use super::{generator_key, optimizer_prefix};
use crate::io::error::quoted;
use crate::io::{Error, Result, Storable, safetensors};
use crate::nn::{Entry, Module, Parameters};
use crate::optim::Optimizer;
use crate::{Array, Float, Rng};

/// Saves a model's parameters and buffers, [atomically](crate::io#saving). Before a long run, try
/// the path with [`check_writable`](crate::io::check_writable).
///
/// # Errors
/// If the file cannot be written. Whatever was at `path` is then still there.
pub fn save<T: Float + Storable, Input>(
    path: impl AsRef<Path>,
    model: &(impl Module<T, Input> + ?Sized),
) -> Result<()> {
    Saver::new(model.parameters()).save(path)
}

/// Saves a model with whatever else it takes to resume training. Each part is recorded as it is
/// at the moment when it is added.
///
/// An optimizer's settings, the learning rate among them, come from your code and are not saved.
/// Nor is train or eval mode. To follow a schedule, keep the step as metadata.
///
/// ```
/// # use ndgrad::prelude::*;
/// use ndgrad::checkpoint::{self, Loader, Saver};
///
/// let path = std::env::temp_dir().join("ndgrad-example-run.safetensors");
/// let mut rng = Rng::new(0);
/// let model = Mlp::new([4, 8, 2], &mut rng);
/// let adam = Adam::new(model.parameters(), 1e-3);
/// Saver::new(model.parameters()).optimizer(&adam).generator(&rng).metadata("step", 100).save(&path)?;
///
/// // Later, with a model and an optimizer built in the same way:
/// Loader::new(model.parameters()).optimizer(&adam).generator(&mut rng).load(&path)?;
/// assert_eq!(checkpoint::metadata(&path)?["step"], "100");
/// # std::fs::remove_file(path)?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
#[must_use]
pub struct Saver {
    file: safetensors::Writer,
    optimizers: usize,
    generators: usize,
    /// A name of the user's that is ours to give.
    clash: Option<String>,
}

impl Saver {
    /// Starts with `model.parameters()`, or with a list such as `[&a, &b]`.
    pub fn new<T: Float + Storable>(parameters: impl Into<Parameters<T>>) -> Self {
        let (file, entries) = (safetensors::Writer::new(), parameters.into().entries());
        let mut saver = Self { file, optimizers: 0, generators: 0, clash: None };
        saver.file.metadata(FORMAT_KEY, FORMAT);
        saver.file.metadata(FRAMEWORK_KEY, "pt").metadata(FRAMEWORK_AUTHOR_KEY, "ndgrad");
        entries.iter().for_each(|(name, _)| saver.note_clash(name));
        saver.add("", entries)
    }

    /// Adds an optimizer's state. With several, give them to the [`Loader`](super::Loader) in the same order.
    pub fn optimizer<T: Float + Storable>(
        mut self,
        optimizer: &(impl Optimizer<T> + ?Sized),
    ) -> Self {
        let prefix = optimizer_prefix(self.optimizers);
        self.optimizers += 1;
        self.add(&prefix, optimizer.state().entries())
    }

    /// Adds a generator's state. With several, give them to the [`Loader`](super::Loader) in the same order.
    pub fn generator(mut self, rng: &Rng) -> Self {
        self.file.metadata(generator_key(self.generators), write_generator(rng));
        self.generators += 1;
        self
    }

    /// Adds text of your own, such as a step or a vocabulary, for [`metadata`](super::metadata) to read.
    /// Under the key `format`, it replaces the `pt` that transformers looks for.
    pub fn metadata(mut self, key: &str, value: impl ToString) -> Self {
        self.note_clash(key);
        if key == FRAMEWORK_KEY {
            self.file.metadata(FRAMEWORK_AUTHOR_KEY, "user");
        }
        self.file.metadata(key, value.to_string());
        self
    }

    /// Writes the file, [atomically](crate::io#saving).
    ///
    /// # Errors
    /// If the file cannot be written, or if a parameter's name or a key starts with `ndgrad.`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let Some(name) = &self.clash else { return self.file.save(path) };
        let cause = format!("cannot save {}: the prefix `{RESERVED}` is reserved", quoted(name));
        Err(Error::invalid(path.as_ref(), cause))
    }

    fn note_clash(&mut self, name: &str) {
        if name.starts_with(RESERVED) {
            self.clash = Some(name.to_owned());
        }
    }

    fn add<T: Float + Storable>(mut self, prefix: &str, entries: Vec<(String, Entry<T>)>) -> Self {
        for (name, entry) in entries {
            let name = format!("{prefix}{name}");
            match entry {
                Entry::Parameter(value) | Entry::Buffer(value) => {
                    self.file.tensor(name, &value.array())
                }
                Entry::Counter(count) => {
                    self.file.tensor(name, &Array::from_vec(vec![count.load(Relaxed) as i64], []))
                }
                Entry::Generator(rng) => {
                    let rng = rng.lock().unwrap_or_else(PoisonError::into_inner);
                    self.file.metadata(format!("{LAYER_GENERATOR}{name}"), write_generator(&rng))
                }
            };
        }
        self
    }
}

fn write_generator(rng: &Rng) -> String {
    rng.state().map(|word| word.to_string()).join(" ")
}
