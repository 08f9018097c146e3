//! Reading a checkpoint.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::Relaxed;

use super::fit::{self, NewValues, Shapes};
use super::rules::Rules;
use super::{FORMAT, FORMAT_KEY, FRAMEWORK_AUTHOR_KEY, FRAMEWORK_KEY, LAYER_GENERATOR, RESERVED};
use super::{generator_key, optimizer_prefix};
use crate::io::error::quoted;
use crate::io::safetensors::Reader;
use crate::io::{Error, Result, Storable};
use crate::nn::{Entry, Module, Parameters};
use crate::number::{Float, Rng};
use crate::optim::Optimizer;

/// Loads a model's parameters and buffers. Floats of another width are converted, and an
/// optimizer's state in the file is ignored. A shared parameter needs only one of its names, and
/// batch norm's `num_batches_tracked` may be missing. For anything looser, use a [`Loader`]. To
/// halve the memory that it takes, see [large models](super#large-models).
///
/// # Errors
/// If the file is unreadable or does not fit the model. The error names the first few entries that
/// are missing, unexpected or of the wrong shape, and counts the rest. The model is left as it was.
pub fn load<T: Float + Storable, Input>(
    path: impl AsRef<Path>,
    model: &(impl Module<T, Input> + ?Sized),
) -> Result<()> {
    Loader::new(model.parameters()).load(path)
}

/// Reads the text that [`Saver::metadata`](super::Saver::metadata) stored, and no tensor. So it can say what model to build.
/// Of a file that another program wrote, it gives all the metadata.
///
/// # Errors
/// If the file is unreadable, or its format is newer than this release.
pub fn metadata(path: impl AsRef<Path>) -> Result<BTreeMap<String, String>> {
    users_metadata(&Reader::open(path)?)
}

/// As [`metadata`], for a checkpoint in memory.
///
/// # Errors
/// As for [`metadata`]. The error's path is `<bytes>`.
pub fn metadata_from_bytes(bytes: &[u8]) -> Result<BTreeMap<String, String>> {
    users_metadata(&Reader::from_bytes(bytes)?)
}

fn users_metadata(file: &Reader) -> Result<BTreeMap<String, String>> {
    check_format(file)?;
    let mut metadata = file.metadata().clone();
    if metadata.get(FRAMEWORK_AUTHOR_KEY).is_some_and(|author| author == "ndgrad") {
        metadata.remove(FRAMEWORK_KEY);
    }
    metadata.retain(|key, _| !key.starts_with(RESERVED));
    Ok(metadata)
}

fn check_format(file: &Reader) -> Result<()> {
    if let Some(format) = file.metadata().get(FORMAT_KEY).filter(|&format| format != FORMAT) {
        let format = quoted(format);
        return Err(fault(file, format!("checkpoint format {format} needs a newer ndgrad")));
    }
    Ok(())
}

/// Loads what a [`Saver`](super::Saver) saved: all that is asked for, or nothing. The optimizers and generators
/// of the file that are not asked for are ignored.
///
/// It also loads [other people's checkpoints](super#other-peoples-checkpoints). Renaming, skipping
/// and transposing apply to the model, and never to an optimizer's state.
#[derive(Debug)]
#[must_use]
pub struct Loader<'a, T: Float = f32> {
    entries: Vec<(String, Entry<T>)>,
    optimizer_prefixes: Vec<String>,
    generators: Vec<&'a mut Rng>,
    rules: Rules,
}

impl<'a, T: Float + Storable> Loader<'a, T> {
    /// Starts with `model.parameters()`, or with a list such as `[&a, &b]`.
    pub fn new(parameters: impl Into<Parameters<T>>) -> Self {
        let (entries, rules) = (parameters.into().entries(), Rules::default());
        Self { entries, optimizer_prefixes: Vec::new(), generators: Vec::new(), rules }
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

    /// Gives each entry of the file the name that `rename` returns. Several renames apply in turn.
    pub fn rename(mut self, rename: impl Fn(&str) -> String + Send + Sync + 'static) -> Self {
        self.rules.renames.push(Box::new(rename));
        self
    }

    /// [Renames](Self::rename) the entries of the file that start with `prefix`, by removing it.
    pub fn strip_prefix(self, prefix: &str) -> Self {
        let prefix = prefix.to_owned();
        self.rename(move |name| name.strip_prefix(&prefix).unwrap_or(name).into())
    }

    /// Leaves out the entries that `which` picks, on both sides: those of the file are not read,
    /// and those of the model keep their values. It sees the names after every rename.
    pub fn skip(mut self, which: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        self.rules.skips.push(Box::new(which));
        self
    }

    /// Transposes the entries that `which` picks, each of which must be a matrix. It sees the
    /// names after every rename. Take care with a square one: no shape can show that it was missed.
    pub fn transpose(mut self, which: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        self.rules.transposes.push(Box::new(which));
        self
    }

    /// Reads the file.
    ///
    /// # Errors
    /// As for [`load`]; also if renaming gives two entries one name, if one that is to be
    /// transposed is no matrix, or if a weight that was [never drawn](super#large-models) is skipped.
    /// Nothing is changed, in the model or in any other part.
    pub fn load(self, path: impl AsRef<Path>) -> Result<()> {
        self.load_and_report(path).map(drop)
    }

    /// Reads the file, and says what was left out.
    ///
    /// # Errors
    /// As for [`load`](Self::load).
    pub fn load_and_report(self, path: impl AsRef<Path>) -> Result<LeftOut> {
        self.load_from(&Reader::open(path)?)
    }

    /// Reads a checkpoint in memory, and says what was left out. With
    /// `include_bytes!("model.safetensors")`, a program carries its weights inside it.
    /// The bytes are copied for as long as this takes.
    ///
    /// # Errors
    /// As for [`load`](Self::load). The error's path is `<bytes>`.
    pub fn load_bytes(self, bytes: &[u8]) -> Result<LeftOut> {
        self.load_from(&Reader::from_bytes(bytes)?)
    }

    fn load_from(self, file: &Reader) -> Result<LeftOut> {
        check_format(file)?;
        let (sources, of_file) = self.sources(file)?;
        let of_model = self.check_fit(file, &sources)?;
        self.read(file, &sources)?;
        Ok(LeftOut { of_file, of_model })
    }

    /// Sorts the tensors of the file into those to read and those to skip.
    fn sources<'f>(&self, file: &'f Reader) -> Result<(Sources<'f>, Vec<String>)> {
        let (mut sources, mut skipped) = (Sources::new(), Vec::new());
        for source in file.names() {
            if source.starts_with(RESERVED) {
                if self.optimizer_prefixes.iter().any(|prefix| source.starts_with(prefix)) {
                    sources.insert(source.into(), source);
                }
                continue;
            }
            let name = self.rules.renamed(source);
            if self.rules.skips(&name) {
                skipped.push(source.into());
            } else if let Some(other) = sources.insert(name.clone(), source) {
                let [a, b, name] = [other, source, &name].map(quoted);
                return Err(fault(file, format!("{a} and {b} would both be named {name}")));
            }
        }
        Ok((sources, skipped))
    }

    /// Compares names and shapes. Returns the entries of the model that will keep their values.
    fn check_fit(&self, file: &Reader, sources: &Sources) -> Result<Vec<String>> {
        let mut shapes = Shapes::new();
        for (name, source) in sources {
            let mut shape = file.shape(source).unwrap_or_default().to_vec();
            if self.rules.transposes(name) {
                if shape.len() != 2 {
                    let cause = format!("cannot transpose {} of shape {shape:?}", quoted(source));
                    return Err(fault(file, cause));
                }
                shape.reverse();
            }
            shapes.insert(name, shape);
        }
        let absent = fit::absent(&self.entries, &shapes);
        let tensors = absent.iter().filter(|name| !self.rules.skips(name)).cloned();
        let generators = (0..self.generators.len()).map(generator_key);
        let missing = generators.filter(|key| !file.metadata().contains_key(key)).chain(tensors);
        fit::check(&self.entries, &shapes, &Vec::from_iter(missing))
            .map_err(|faults| fault(file, format!("the checkpoint {faults}")))?;
        let undrawn = self.entries.iter().filter(|(name, entry)| {
            entry.value().is_some_and(|value| value.array().is_undrawn()) && absent.contains(name)
        });
        if let Some(names) = fit::few(undrawn.map(|(name, _)| quoted(name)).collect()) {
            let advice = "set them first, or leave them out of the Loader";
            return Err(fault(file, format!("skipped, but never drawn: {names}; {advice}")));
        }
        Ok(absent)
    }

    /// Whatever can fail comes first. The changes are only listed, to be made at the end.
    fn read(mut self, file: &Reader, sources: &Sources) -> Result<()> {
        // A weight that is transposed, or is there under two names, is in memory twice for a moment.
        // So the largest go first, while there is room.
        let size = |entry: &Entry<T>| entry.value().map_or(0, |own| own.array().len());
        self.entries.sort_by_cached_key(|(_, entry)| Reverse(size(entry)));
        let mut values = NewValues::default();
        let mut changes: Vec<Box<dyn FnOnce() + '_>> = Vec::new();
        let layer_generators: BTreeMap<_, _> = (file.metadata().keys())
            .filter_map(|key| Some((self.rules.renamed(key.strip_prefix(LAYER_GENERATOR)?), key)))
            .filter(|(name, _)| !self.rules.skips(name))
            .collect();
        for (name, entry) in &self.entries {
            match (entry, sources.get(name)) {
                (Entry::Generator(shared), _) => {
                    // A file from PyTorch has none, and the layer then keeps its own.
                    let Some(key) = layer_generators.get(name) else { continue };
                    let rng = read_generator(file, key)?;
                    let lock = || shared.lock().unwrap_or_else(PoisonError::into_inner);
                    changes.push(Box::new(move || *lock() = rng));
                }
                (_, None) => {} // It is left out, or is there under another name.
                (Entry::Counter(counter), Some(source)) => {
                    let count = file.tensor::<u64>(source)?.item();
                    if count > i64::MAX as u64 {
                        let cause = format!("{} is too large a count", quoted(source));
                        return Err(fault(file, cause));
                    }
                    changes.push(Box::new(move || counter.store(count, Relaxed)));
                }
                (Entry::Parameter(parameter) | Entry::Buffer(parameter), Some(source)) => {
                    let mut value = file.tensor::<T>(source)?;
                    if self.rules.transposes(name) {
                        value = value.t().contiguous();
                    }
                    values.add(name, parameter, value).map_err(|cause| fault(file, cause))?;
                }
            }
        }
        for (index, target) in self.generators.into_iter().enumerate() {
            let rng = read_generator(file, &generator_key(index))?;
            changes.push(Box::new(move || *target = rng));
        }
        values.set();
        changes.into_iter().for_each(|change| change());
        Ok(())
    }
}

/// The file's name for each tensor to read, under the model's name for it.
type Sources<'f> = BTreeMap<String, &'f str>;

/// What [`Loader::load_and_report`] left out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LeftOut {
    /// The entries of the file that were skipped, as the file names them, sorted.
    pub of_file: Vec<String>,
    /// The entries of the model that kept their values, in the model's order.
    pub of_model: Vec<String>,
}

fn fault(file: &Reader, cause: String) -> Error {
    Error::invalid(file.path(), cause)
}

fn read_generator(file: &Reader, key: &str) -> Result<Rng> {
    let parse = |text: &String| {
        let words: Option<Vec<u64>> = text.splitn(4, ' ').map(|word| word.parse().ok()).collect();
        Rng::from_state(words?.try_into().ok()?)
    };
    let rng = file.metadata().get(key).and_then(parse);
    rng.ok_or_else(|| fault(file, format!("{} is not the state of a generator", quoted(key))))
}
