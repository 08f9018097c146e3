//! A graph's picture in Graphviz's or Mermaid's language.

use super::graph::Graph;
use super::picture::{Block, Picture};
use super::text::rows;
use crate::number::Float;

impl<T: Float> Graph<T> {
    /// The graph in Graphviz's DOT language: render it with `dot -Tsvg`.
    ///
    /// Results of ops are blue, leaves green and constants grey. Arrows follow the forward pass,
    /// and carry their argument's position where an op has two, three or four.
    #[doc(alias = "graphviz", alias = "make_dot")]
    pub fn to_dot(&self) -> String {
        let Picture { boxes, arrows, .. } = self.picture(rows);
        let mut text = String::from("digraph {\n");
        text += "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica];\n";
        text += "  edge [fontname=Helvetica, fontsize=10];\n";
        for (i, block @ Block { colour, .. }) in boxes.iter().enumerate() {
            let label = Vec::from_iter(block.lines().map(for_dot)).join("\\n");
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
        let Picture { boxes, arrows, .. } = self.picture(rows);
        let mut text = String::from("flowchart TD\n");
        for (i, block @ Block { colour, .. }) in boxes.iter().enumerate() {
            let label = Vec::from_iter(block.lines().map(for_mermaid)).join("<br>");
            text += &format!("  n{i}(\"{label}\")\n  style n{i} fill:{colour},color:#000\n");
        }
        for (from, to, position) in arrows {
            let label = position.map(|position| format!("|{position}|"));
            text += &format!("  n{from} -->{} n{to}\n", label.unwrap_or_default());
        }
        text
    }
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
