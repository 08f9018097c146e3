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

/// Compares names and shapes, and sums up the differences, starting with what is `missing`.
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
    let missing = Vec::from_iter(missing.iter().filter(is_needed).map(String::as_str));
    let faults = [
        ("missing", few(missing.iter().copied().map(quoted).collect())),
        ("unexpected", few(unexpected.keys().copied().map(quoted).collect())),
        ("misshapen", few(misshapen)),
        ("saved under another prefix", other_prefix(missing, &unexpected)),
    ];
    let faults = faults.into_iter().filter_map(|(kind, text)| Some(format!("; {kind}: {}", text?)));
    let faults = String::from_iter(faults);
    if faults.is_empty() { Ok(()) } else { Err(format!("does not fit{faults}")) }
}

/// The first few items of a list, and a count of the rest.
pub(super) fn few(items: Vec<String>) -> Option<String> {
    let (shown, rest) = items.split_at(items.len().min(4));
    let more = if rest.is_empty() { String::new() } else { format!(", and {} more", rest.len()) };
    (!items.is_empty()).then(|| shown.join(", ") + &more)
}

/// Says so if most of the missing and the unexpected names are the same but for a prefix.
fn other_prefix(mut missing: Vec<&str>, unexpected: &Shapes) -> Option<String> {
    missing.retain(|name| !name.starts_with(super::RESERVED));
    // Pair the longest missing name with the unexpected one that ends most like it.
    let own = missing.iter().max_by_key(|name| name.len())?;
    let pairs = unexpected.keys().filter_map(|saved| prefixes(saved, own));
    let (theirs, ours) = pairs.min_by_key(|(theirs, ours)| (ours.len(), theirs.len()))?;
    let ends = missing.iter().filter_map(|name| name.strip_prefix(ours));
    let count = ends.filter(|end| unexpected.contains_key(&*format!("{theirs}{end}"))).count();
    let cure = if ours.is_empty() { "strip_prefix" } else { "rename" };
    let [theirs, ours] = [theirs, ours].map(quoted);
    let text = format!("{theirs} in place of {ours}, in {count} name(s); see `Loader::{cure}`");
    (2 * count > missing.len().max(unexpected.len())).then_some(text)
}

/// What is left of two dotted names without the parts that both end in, if there are any.
fn prefixes<'a>(a: &'a str, b: &'a str) -> Option<(&'a str, &'a str)> {
    let shared = a.rsplit('.').zip(b.rsplit('.')).take_while(|(a, b)| a == b);
    let end = shared.map(|(part, _)| part.len() + 1).sum::<usize>().checked_sub(1)?;
    Some((&a[..a.len() - end], &b[..b.len() - end]))
}

/// New values, one for each parameter however many names it has, held back until all are there.
#[derive(Default)]
pub(super) struct NewValues<T>(HashMap<usize, (String, Parameter<T>, Array<T>)>);

impl<T: Float> NewValues<T> {
    /// Fails if the parameter already has a different value, from another of its names.
    pub fn add(&mut self, name: &str, to: &Parameter<T>, new: Array<T>) -> Result<(), String> {
        let (first, _, value) =
            self.0.entry(to.id()).or_insert((name.into(), to.clone(), new.clone()));
        let same = |(a, b): (T, T)| a == b || a.is_nan() && b.is_nan();
        if first == name || new.iter().zip(value.iter()).all(same) {
            return Ok(());
        }
        Err(format!("{} and {} differ, but the model shares them", quoted(first), quoted(name)))
    }

    pub fn set(self) {
        self.0.into_values().for_each(|(_, parameter, value)| parameter.set(value));
    }
}
