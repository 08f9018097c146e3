//! The look of a course: a checklist of its stages, and sections that explain one failure.

use super::common::terminal::{Colour, Ink, WIDTH};

/// How a stage went.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Mark {
    Passed,
    Failed,
    NotRun,
}

/// One line of the checklist.
pub fn row(colour: Colour, mark: Mark, name: &str, note: &str) -> String {
    let (ink, sign) = match mark {
        Mark::Passed => (Ink::Green, '✓'),
        Mark::Failed => (Ink::Red, '✗'),
        Mark::NotRun => (Ink::Faint, '·'),
    };
    colour.paint(ink, format!("{sign} {name:14} {note}").trim_end())
}

/// An empty line, a heading, and `body` indented under it.
pub fn section(colour: Colour, heading: &str, body: &str) -> String {
    let mut text = format!("\n{}", colour.paint(Ink::Bold, heading));
    for line in body.lines() {
        text += format!("\n  {line}").trim_end_matches(' ');
    }
    text
}

/// `text` in lines that fit into a [`section`], each after `indent` spaces.
pub fn wrap(text: &str, indent: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.chars().count() + 1 + word.chars().count() <= WIDTH - 2 => {
                *line += &format!(" {word}");
            }
            _ => lines.push(" ".repeat(indent) + word),
        }
    }
    lines.join("\n")
}
