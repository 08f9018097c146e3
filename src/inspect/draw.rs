//! Pictures of a graph: first as boxes and arrows, then in Graphviz's or Mermaid's language.

use std::collections::{BTreeSet, HashMap};

use super::graph::{Graph, settings};
use super::record::Key;
use super::text::{clipped, is_summarised, norm, rows};
use crate::array::Array;
use crate::autograd::{Event, Recipe, Tensor};
use crate::escape::printable;
use crate::float::Float;

// The colours of the boxes.
const OP: &str = "#dbeafe";
const LEAF: &str = "#dcfce7";
const CONSTANT: &str = "#f1f5f9";
const LEFT_OUT: &str = "#fef9c3";

struct Picture {
    /// The colour and the lines of text of each.
    boxes: Vec<(&'static str, Vec<String>)>,
    /// From a box, to a box, and as which argument, if that is worth saying.
    arrows: BTreeSet<(usize, usize, Option<usize>)>,
}

impl<T: Float> Graph<T> {
    /// The graph in Graphviz's DOT language: render it with `dot -Tsvg`.
    ///
    /// Results of ops are blue, leaves green and constants grey. Arrows follow the forward pass,
    /// and carry their argument's position where an op has two, three or four.
    #[doc(alias = "graphviz", alias = "make_dot")]
    pub fn to_dot(&self) -> String {
        let Picture { boxes, arrows } = self.picture();
        let mut text = String::from("digraph {\n");
        text += "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica];\n";
        text += "  edge [fontname=Helvetica, fontsize=10];\n";
        for (i, (colour, lines)) in boxes.iter().enumerate() {
            let label = Vec::from_iter(lines.iter().map(|line| for_dot(line))).join("\\n");
            text += &format!("  n{i} [label=\"{label}\", fillcolor=\"{colour}\"];\n");
        }
        for (from, to, position) in arrows {
            let label = position.map(|position| format!(" [label=\" {position}\"]"));
            text += &format!("  n{from} -> n{to}{};\n", label.unwrap_or_default());
        }
        text + "}\n"
    }

    /// The same picture as [`to_dot`](Self::to_dot), as a Mermaid flowchart. GitHub draws one that
    /// stands in a `mermaid` code block.
    pub fn to_mermaid(&self) -> String {
        let Picture { boxes, arrows } = self.picture();
        let mut text = String::from("flowchart TD\n");
        for (i, (colour, lines)) in boxes.iter().enumerate() {
            let label = Vec::from_iter(lines.iter().map(|line| for_mermaid(line))).join("<br>");
            text += &format!("  n{i}(\"{label}\")\n  style n{i} fill:{colour},color:#000\n");
        }
        for (from, to, position) in arrows {
            let label = position.map(|position| format!("|{position}|"));
            text += &format!("  n{from} -->{} n{to}\n", label.unwrap_or_default());
        }
        text
    }

    fn picture(&self) -> Picture {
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

        let mut grads = HashMap::new();
        for event in if self.grads { self.backward_events() } else { Vec::new() } {
            if let Event::Backward { tensor, grad_out } = event {
                grads.insert(tensor.id(), grad_out);
            }
        }
        let drawn = tensors[..middle.start].iter().chain(&tensors[middle.end..]);
        let mut boxes =
            Vec::from_iter(drawn.map(|tensor| self.describe(tensor, grads.get(&tensor.id()))));
        if left_out > 0 {
            boxes.push((LEFT_OUT, vec![format!("{left_out} more")]));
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
        Picture { boxes, arrows }
    }

    fn describe(&self, tensor: &Tensor<T>, grad: Option<&Array<T>>) -> (&'static str, Vec<String>) {
        let (colour, kind) = match tensor.recipe() {
            Some(recipe) => (OP, clipped(&printable(recipe.func()))),
            None if tensor.needs_grad() => (LEAF, "leaf".into()),
            None => (CONSTANT, "constant".into()),
        };
        let mut lines = vec![match self.name_of(tensor) {
            Some(name) if !tensor.is_leaf() => format!("{name} = {kind}"),
            Some(name) if !name.trim().is_empty() => name.into(),
            _ => kind,
        }];
        lines.extend(tensor.recipe().into_iter().flat_map(settings));
        if self.shapes {
            lines.push(format!("shape {:?}", tensor.shape()));
        }
        for (title, array) in [("value", self.values.then(|| tensor.array())), ("grad", grad)] {
            let Some(array) = array else { continue };
            // A box needs the shape once at most, and a matrix gets a line for each row.
            let rows = if is_summarised(array) { vec![norm(array)] } else { rows(array) };
            match &rows[..] {
                [row] => lines.push(format!("{title} {row}")),
                _ => lines.extend([title.into()].into_iter().chain(rows)),
            }
        }
        (colour, lines)
    }
}

fn args<T: Float>(tensor: &Tensor<T>) -> &[Tensor<T>] {
    tensor.recipe().map_or(&[], Recipe::args)
}

/// Every tensor behind `end`, constants too, with the nearest first; and the place of each.
fn breadth_first<T: Float>(end: &Tensor<T>) -> (Vec<&Tensor<T>>, HashMap<Key, usize>) {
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

/// Within quotes, Graphviz still reads backslash codes and HTML entities.
fn for_dot(line: &str) -> String {
    line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

/// Within quotes, Mermaid still reads HTML, Markdown, maths and icons. So all but the plainest
/// characters go by their numbers, as `#60;` for `<`.
fn for_mermaid(line: &str) -> String {
    let mut text = String::new();
    for (i, c) in line.char_indices() {
        let (before, after) = (&line[..i], &line[i + c.len_utf8()..]);
        let plain = match c {
            '.' | '-' => after.starts_with(|next: char| next.is_ascii_digit()),
            // An indent starts a code block, and `direction LR` is a command wherever it stands.
            ' ' => !before.is_empty() && !before.ends_with("direction"),
            _ => c.is_alphanumeric() || "[],=".contains(c),
        };
        text += &if plain { c.to_string() } else { format!("#{};", u32::from(c)) };
        // Mermaid's own stand-ins for `&` and `;` start with these. An invisible joiner spoils them.
        if c == 'ﬂ' || c == '¶' {
            text += "#8288;";
        }
    }
    text
}
