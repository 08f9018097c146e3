//! Checking that saved values fit a model, whether they come from a file or from memory.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::io::error::quoted;
use crate::nn::{Entry, Parameter};
use crate::{Array, Float};

/// The shape of each saved tensor, under the name that the model should have for it.
pub(super) type Shapes<'a> = BTreeMap<&'a str, Vec<usize>>;

/// A tensor's shape, and an identity that its other names share.
fn describe<T: Float>(entry: &Entry<T>) -> Option<(Vec<usize>, usize)> {
    match entry {
        Entry::Parameter(value) | Entry::Buffer(value) => Some((value.shape(), value.id())),
        Entry::Counter(counter) => Some((Vec::new(), counter.as_ptr().addr())),
        Entry::Generator(_) => None,
    }
}

/// The names of the tensors that were saved under none of their names.
pub(super) fn absent<T: Float>(entries: &[(String, Entry<T>)], saved: &Shapes) -> Vec<String> {
    let ids = || entries.iter().filter_map(|(name, entry)| Some((name, describe(entry)?.1)));
    let found = ids().filter(|(name, _)| saved.contains_key(name.as_str()));
    let found: HashSet<usize> = found.map(|(_, id)| id).collect();
    ids().filter(|(_, id)| !found.contains(id)).map(|(name, _)| name.clone()).collect()
}

/// Compares names and shapes, and lists every difference, starting with what is `missing`.
pub(super) fn check<T: Float>(
    entries: &[(String, Entry<T>)],
    saved: &Shapes,
    missing: &[String],
) -> Result<(), String> {
    let (mut unexpected, mut misshapen) = (saved.clone(), Vec::new());
    for (name, entry) in entries {
        let Some((shape, _)) = describe(entry) else { continue };
        if let Some(saved) = unexpected.remove(name.as_str()).filter(|saved| *saved != shape) {
            misshapen.push(format!("{} is {saved:?} but should be {shape:?}", quoted(name)));
        }
    }
    // Older files lack batch norm's count, which changes no result. PyTorch lets it go too.
    let is_needed = |name: &&String| name.rsplit('.').next() != Some("num_batches_tracked");
    let lists = [
        ("missing", missing.iter().filter(is_needed).map(|name| quoted(name)).collect()),
        ("unexpected", unexpected.into_keys().map(quoted).collect()),
        ("misshapen", misshapen),
    ];
    let lists = lists.iter().filter(|(_, list)| !list.is_empty());
    let faults: Vec<_> = lists.map(|(kind, list)| format!("{kind}: {}", list.join(", "))).collect();
    if faults.is_empty() { Ok(()) } else { Err(format!("does not fit; {}", faults.join("; "))) }
}

/// New values, one for each parameter however many names it has, held back until all are there.
pub(super) struct NewValues<'a, T>(HashMap<usize, (&'a str, &'a Parameter<T>, Array<T>)>);

impl<'a, T: Float> NewValues<'a, T> {
    pub fn new() -> Self {
        Self(HashMap::new())
    }

    /// Fails if the parameter already has a different value, from another of its names.
    pub fn add(
        &mut self,
        name: &'a str,
        to: &'a Parameter<T>,
        new: Array<T>,
    ) -> Result<(), String> {
        let (first, _, value) = self.0.entry(to.id()).or_insert((name, to, new.clone()));
        let same = |(a, b): (T, T)| a == b || a.is_nan() && b.is_nan();
        if *first == name || new.iter().zip(value.iter()).all(same) {
            return Ok(());
        }
        Err(format!("{} and {} differ, but the model shares them", quoted(first), quoted(name)))
    }

    pub fn set(self) {
        self.0.into_values().for_each(|(_, parameter, value)| parameter.set(value));
    }
}
