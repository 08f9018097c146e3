//! A graph as boxes and arrows, which every kind of drawing starts from.

use std::collections::{BTreeSet, HashMap};

use super::graph::{Graph, settings};
use super::record::Key;
use super::steps::steps;
use super::text::{clipped, is_summarised, norm};
use crate::autograd::{Recipe, Tensor};
use crate::escape::printable;
use crate::{Array, Float};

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
        let (tensors, places) = breadth_first(&self.end);
        // Keep the tensors nearest to the end, and a few of the farthest. One box takes the middle.
        let kept = tensors.len().min(self.max_tensors);
        let (near, left_out) = (kept - kept / 4, tensors.len() - kept);
        let middle = near..near + left_out;
        let box_of = |place: usize| match place {
            _ if place < middle.start => place,
            _ if place < middle.end => kept,
            _ => place - left_out,
        };

        let steps = if self.grads { steps(&self.end, self.end_grad.clone()) } else { Vec::new() };
        let grads: HashMap<_, _> = steps.into_iter().map(|s| (s.tensor.id(), s.grad)).collect();
        let describe = |tensor: &&Tensor<T>| self.describe(tensor, grads.get(&tensor.id()), rows);
        let drawn = tensors[..middle.start].iter().chain(&tensors[middle.end..]);
        let mut boxes = Vec::from_iter(drawn.clone().map(describe));
        if left_out > 0 {
            let about = vec![format!("{left_out} more")];
            boxes.push(Block { colour: LEFT_OUT, about, ..Block::default() });
        }

        let mut arrows = BTreeSet::new();
        for (place, tensor) in tensors.iter().enumerate() {
            for (position, arg) in args(tensor).iter().enumerate() {
                let (from, to) = (box_of(places[&Key::of(arg)]), box_of(place));
                let numbered = to != kept && (2..=4).contains(&args(tensor).len());
                if from != to {
                    arrows.insert((from, to, numbered.then_some(position)));
                }
            }
        }
        Picture { boxes, arrows, drawn: drawn.map(|tensor| Key::of(tensor)).zip(0..).collect() }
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
        about.extend(tensor.recipe().into_iter().flat_map(settings));
        if self.shapes {
            about.push(format!("shape {:?}", tensor.shape()));
        }
        let value = if self.values { titled("value", tensor.array(), rows) } else { Vec::new() };
        let grad = grad.map_or(Vec::new(), |grad| titled("grad", grad, rows));
        Block { colour, about, value, grad }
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

pub fn args<T: Float>(tensor: &Tensor<T>) -> &[Tensor<T>] {
    tensor.recipe().map_or(&[], Recipe::args)
}

/// Every tensor behind `end`, constants too, with the nearest first; and the place of each.
pub fn breadth_first<T: Float>(end: &Tensor<T>) -> (Vec<&Tensor<T>>, HashMap<Key, usize>) {
    let (mut tensors, mut places) = (vec![end], HashMap::from([(Key::of(end), 0)]));
    let mut next = 0;
    while let Some(&tensor) = tensors.get(next) {
        for arg in args(tensor) {
            places.entry(Key::of(arg)).or_insert_with(|| {
                tensors.push(arg);
                tensors.len() - 1
            });
        }
        next += 1;
    }
    (tensors, places)
}
