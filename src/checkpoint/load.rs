//! Reading a checkpoint, and checking that it fits.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::Relaxed;

use super::{FORMAT, FORMAT_KEY, RESERVED, generator_key, layer_generator_key, optimizer_prefix};
use crate::float::Float;
use crate::io::error::{invalid, quoted};
use crate::io::safetensors::Reader;
use crate::io::{Error, Result, Storable};
use crate::nn::{Entry, Module, Parameters};
use crate::optim::Optimizer;
use crate::rng::Rng;

/// Loads a model's parameters and buffers. Floats of another width are converted, and an
/// optimizer's state in the file is ignored. A shared parameter needs only one of its names.
///
/// # Errors
/// If the file is unreadable or does not fit the model. The error lists every entry that is
/// missing, unexpected or of the wrong shape, and the model is left as it was.
pub fn load<T: Float + Storable, Input>(
    path: impl AsRef<Path>,
    model: &(impl Module<T, Input> + ?Sized),
) -> Result<()> {
    Loader::new(model.parameters()).load(path)
}

/// Reads the text that [`Saver::metadata`](super::Saver::metadata) stored, and no tensor. So it can say what model to build.
///
/// # Errors
/// If the file is unreadable, or its format is newer than this release.
pub fn metadata(path: impl AsRef<Path>) -> Result<BTreeMap<String, String>> {
    let mut metadata = open(path.as_ref())?.metadata().clone();
    metadata.retain(|key, _| !key.starts_with(RESERVED));
    Ok(metadata)
}

fn open(path: &Path) -> Result<Reader> {
    let file = Reader::open(path)?;
    match file.metadata().get(FORMAT_KEY) {
        Some(format) if format != FORMAT => {
            let cause = format!("checkpoint format {} needs a newer ndgrad", quoted(format));
            Err(Error::new(path, invalid(cause)))
        }
        _ => Ok(file),
    }
}

/// Loads what a [`Saver`](super::Saver) saved: all that is asked for, or nothing. The optimizers and generators
/// of the file that are not asked for are ignored.
#[derive(Debug)]
#[must_use]
pub struct Loader<'a, T: Float = f32> {
    entries: Vec<(String, Entry<T>)>,
    optimizer_prefixes: Vec<String>,
    generators: Vec<&'a mut Rng>,
}

impl<'a, T: Float + Storable> Loader<'a, T> {
    /// Starts with `model.parameters()`, or with a list such as `[&a, &b]`.
    pub fn new(parameters: impl Into<Parameters<T>>) -> Self {
        let entries = parameters.into().entries();
        Self { entries, optimizer_prefixes: Vec::new(), generators: Vec::new() }
    }

    /// Asks for an optimizer's state. Give the optimizer all its settings first.
    pub fn optimizer(mut self, optimizer: &(impl Optimizer<T> + ?Sized)) -> Self {
        let prefix = optimizer_prefix(self.optimizer_prefixes.len());
        let entries = optimizer.state().entries().into_iter();
        self.entries.extend(entries.map(|(name, entry)| (format!("{prefix}{name}"), entry)));
        self.optimizer_prefixes.push(prefix);
        self
    }

    /// Asks for a generator's state.
    pub fn generator(mut self, rng: &'a mut Rng) -> Self {
        self.generators.push(rng);
        self
    }

    /// Reads the file.
    ///
    /// # Errors
    /// As for [`load`]. Nothing is changed, in the model or in any other part.
    pub fn load(self, path: impl AsRef<Path>) -> Result<()> {
        let file = open(path.as_ref())?;
        self.check_fit(&file)?;

        // Whatever can fail comes first. The changes are only listed, to be made at the end.
        let mut changes: Vec<Box<dyn FnOnce() + '_>> = Vec::new();
        let mut first_copies = HashMap::new();
        for (name, entry) in &self.entries {
            match entry {
                Entry::Generator(shared) => {
                    // A file from PyTorch has none, and the layer then keeps its own.
                    let key = layer_generator_key(name);
                    if file.metadata().contains_key(&key) {
                        let rng = read_generator(&file, &key)?;
                        let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
                        changes.push(Box::new(move || *lock() = rng));
                    }
                }
                _ if file.shape(name).is_none() => {} // It is there under another name.
                Entry::Counter(counter) => {
                    let count = file.tensor::<u64>(name)?.item();
                    if count > i64::MAX as u64 {
                        return Err(fault(&file, format!("{} is too large a count", quoted(name))));
                    }
                    changes.push(Box::new(move || counter.store(count, Relaxed)));
                }
                Entry::Parameter(parameter) | Entry::Buffer(parameter) => {
                    let value = file.tensor::<T>(name)?;
                    let (first, first_value) =
                        first_copies.entry(parameter.id()).or_insert((name, value.clone()));
                    let same = |(a, b): (T, T)| a == b || a.is_nan() && b.is_nan();
                    if *first != name && !value.iter().zip(first_value.iter()).all(same) {
                        let (a, b) = (quoted(first), quoted(name));
                        return Err(fault(
                            &file,
                            format!("{a} and {b} differ, but the model shares them"),
                        ));
                    }
                    changes.push(Box::new(move || parameter.set(value)));
                }
            }
        }
        for (index, target) in self.generators.into_iter().enumerate() {
            let rng = read_generator(&file, &generator_key(index))?;
            changes.push(Box::new(move || *target = rng));
        }
        changes.into_iter().for_each(|change| change());
        Ok(())
    }

    /// Compares names and shapes, and lists every difference.
    fn check_fit(&self, file: &Reader) -> Result<()> {
        // For each tensor: its name, its shape, and an identity that its other names share.
        let describe = |entry: &Entry<T>| match entry {
            Entry::Parameter(value) | Entry::Buffer(value) => Some((value.shape(), value.id())),
            Entry::Counter(counter) => Some((Vec::new(), counter.as_ptr().addr())),
            Entry::Generator(_) => None,
        };
        let wanted: Vec<_> = self
            .entries
            .iter()
            .filter_map(|(name, entry)| Some((&**name, describe(entry)?)))
            .collect();
        let found = wanted.iter().filter(|(name, _)| file.shape(name).is_some());
        let found: HashSet<usize> = found.map(|(_, (_, id))| *id).collect();

        let (mut missing, mut misshapen) = (Vec::new(), Vec::new());
        for (name, (shape, id)) in &wanted {
            match file.shape(name) {
                None if !found.contains(id) => missing.push(quoted(name)),
                Some(saved) if saved != shape => {
                    misshapen
                        .push(format!("{} is {saved:?} but should be {shape:?}", quoted(name)));
                }
                _ => {}
            }
        }
        let generators = (0..self.generators.len()).map(generator_key);
        missing.extend(
            generators.filter(|key| !file.metadata().contains_key(key)).map(|key| quoted(&key)),
        );

        let names: HashSet<&str> = wanted.iter().map(|&(name, _)| name).collect();
        let concerns_us = |name: &&str| {
            !name.starts_with(RESERVED)
                || self.optimizer_prefixes.iter().any(|p| name.starts_with(p))
        };
        let unexpected = file.names().filter(concerns_us).filter(|name| !names.contains(name));

        let lists = [
            ("missing", missing),
            ("unexpected", unexpected.map(quoted).collect()),
            ("misshapen", misshapen),
        ];
        let lists = lists.iter().filter(|(_, list)| !list.is_empty());
        let faults: Vec<_> =
            lists.map(|(kind, list)| format!("{kind}: {}", list.join(", "))).collect();
        if faults.is_empty() {
            return Ok(());
        }
        Err(fault(file, format!("the checkpoint does not fit; {}", faults.join("; "))))
    }
}

fn fault(file: &Reader, cause: String) -> Error {
    Error::new(file.path(), invalid(cause))
}

fn read_generator(file: &Reader, key: &str) -> Result<Rng> {
    let parse = |text: &String| {
        let words: Option<Vec<u64>> = text.splitn(4, ' ').map(|word| word.parse().ok()).collect();
        Rng::from_state(words?.try_into().ok()?)
    };
    let rng = file.metadata().get(key).and_then(parse);
    rng.ok_or_else(|| fault(file, format!("{} is not the state of a generator", quoted(key))))
}
