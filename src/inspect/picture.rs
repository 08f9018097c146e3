//! A graph as boxes and arrows, which every kind of drawing starts from.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::graph::{Graph, settings};
use super::record::Key;
use super::steps::steps;
use super::text::{clipped, is_summarised, norm};
use crate::escape::printable;
use crate::higher_order::args_of;
use crate::{Array, Float, Tensor};

// The colours of the boxes.
const OP: &str = "#dbeafe";
const LEAF: &str = "#dcfce7";
const CONSTANT: &str = "#f1f5f9";
const LEFT_OUT: &str = "#fef9c3";

/// From a box, to a box, and as which argument, if that is worth saying.
pub type Arrow = (usize, usize, Option<usize>);

/// A way to write an array, with a line for each row.
type Rows<T> = fn(&Array<T>) -> Vec<String>;

pub struct Picture {
    /// The end of the graph comes first.
    pub boxes: Vec<Block>,
    pub arrows: BTreeSet<Arrow>,
    /// The box of each tensor that has one to itself.
    pub drawn: HashMap<Key, usize>,
}

/// One box: its colour and its lines of text.
#[derive(Default)]
pub struct Block {
    pub colour: &'static str,
    /// When its tensor was made, or the last of its tensors. An argument is older than its op.
    pub birth: u64,
    /// The name and the op, then any settings and the shape.
    pub about: Vec<String>,
    pub value: Vec<String>,
    pub grad: Vec<String>,
}

impl Block {
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.about.iter().chain(&self.value).chain(&self.grad).map(String::as_str)
    }
}

impl<T: Float> Graph<T> {
    pub(super) fn picture(&self, rows: Rows<T>) -> Picture {
        let found = breadth_first(&self.end);
        let (tensors, chosen) = (found.iter().map(|&(tensor, _)| tensor), self.choose(&found));
        let (kept, rest): (Vec<_>, _) = tensors.clone().partition(|x| chosen.contains(&Key::of(x)));
        let drawn: HashMap<_, _> = kept.iter().map(|tensor| Key::of(tensor)).zip(0..).collect();
        let box_of = |tensor| drawn.get(&Key::of(tensor)).copied().unwrap_or(drawn.len());

        let steps = if self.grads { steps(&self.end, self.end_grad.clone()) } else { Vec::new() };
        let grads: HashMap<_, _> = steps.into_iter().map(|s| (s.tensor.id(), s.grad)).collect();
        let describe = |tensor: &Tensor<T>| self.describe(tensor, grads.get(&tensor.id()), rows);
        let mut boxes = Vec::from_iter(kept.into_iter().map(describe));
        if let Some(birth) = rest.iter().map(|tensor| tensor.birth()).max() {
            let mut about = vec![format!("{} more", rest.len())];
            let named = rest.iter().filter_map(|tensor| self.name_of(tensor)).count();
            about.extend((named > 0).then(|| format!("{named} of them named")));
            boxes.push(Block { colour: LEFT_OUT, birth, about, ..Block::default() });
        }

        let mut arrows = BTreeSet::new();
        for tensor in tensors {
            for (position, arg) in args_of(tensor).iter().enumerate() {
                let (from, to) = (box_of(arg), box_of(tensor));
                let numbered = to < drawn.len() && (2..=4).contains(&args_of(tensor).len());
                if from != to {
                    arrows.insert((from, to, numbered.then_some(position)));
                }
            }
        }
        Picture { boxes, arrows, drawn }
    }

    /// Who gets a box first: the end, the named leaves, the other named tensors, and then three
    /// of the latest for each of the earliest.
    fn choose(&self, found: &[(&Tensor<T>, u64)]) -> HashSet<Key> {
        let mut latest = found.to_vec();
        latest.sort_by_key(|&(_, time)| std::cmp::Reverse(time));
        let mut ranked = Vec::from_iter(latest.iter().map(|&(tensor, _)| tensor).enumerate());
        ranked.sort_by_cached_key(|&(i, tensor)| {
            let is_named = self.name_of(tensor).is_some();
            (i > 0, !(is_named && tensor.is_leaf()), !is_named, i.min(3 * (found.len() - i)))
        });
        ranked.iter().take(self.max_tensors).map(|(_, tensor)| Key::of(tensor)).collect()
    }

    fn describe(&self, tensor: &Tensor<T>, grad: Option<&Array<T>>, rows: Rows<T>) -> Block {
        let (colour, kind) = match tensor.recipe() {
            Some(recipe) => (OP, clipped(&printable(recipe.func()))),
            None if tensor.needs_grad() => (LEAF, "leaf".into()),
            None => (CONSTANT, "constant".into()),
        };
        let mut about = vec![match self.name_of(tensor) {
            Some(name) if !tensor.is_leaf() => format!("{name} = {kind}"),
            Some(name) if !name.trim().is_empty() => name.into(),
            _ => kind,
        }];
        about.extend(tensor.recipe().into_iter().flat_map(settings).map(|s| clipped(&s)));
        if self.shapes {
            about.push(format!("shape {:?}", tensor.shape()));
        }
        let value = if self.values { titled("value", tensor.array(), rows) } else { Vec::new() };
        let grad = grad.map_or(Vec::new(), |grad| titled("grad", grad, rows));
        Block { colour, birth: tensor.birth(), about, value, grad }
    }
}

/// A box needs the shape once at most, and a matrix gets a line for each row.
pub fn titled<T: Float>(title: &str, array: &Array<T>, rows: Rows<T>) -> Vec<String> {
    let rows = if is_summarised(array) { vec![norm(array)] } else { rows(array) };
    match &rows[..] {
        [row] => vec![format!("{title} {row}")],
        _ => [title.into()].into_iter().chain(rows).collect(),
    }
}

/// Every tensor behind `end`, constants too, with the nearest first; and when each came into the
/// graph. For a leaf, that is the birth of an op that uses it.
fn breadth_first<T: Float>(end: &Tensor<T>) -> Vec<(&Tensor<T>, u64)> {
    let (mut found, mut seen, mut next) = (vec![(end, end.birth())], HashSet::new(), 0);
    while let Some(&(op, time)) = found.get(next) {
        let new = args_of(op).iter().filter(|arg| seen.insert(Key::of(arg)));
        found.extend(new.map(|arg| (arg, if arg.is_leaf() { time } else { arg.birth() })));
        next += 1;
    }
    found
}
