//! A program as data, so that it can be edited.

use std::fmt;

use ndgrad::prelude::*;

use super::ops::{self, Op};

/// One line of a program.
#[derive(Clone)]
pub struct Command {
    /// What it does.
    pub op: &'static Op,
    /// The name that it gives to its result, if it has one.
    pub result: Option<String>,
    /// The names that it reads.
    pub args: Vec<String>,
    /// Its numbers, as they stand on the line.
    pub settings: Vec<f64>,
}

impl Command {
    /// `line` as a command, if the table of ops has a row for it.
    pub fn parse(line: &str) -> Option<Self> {
        let mut words = line.split(' ');
        let op = ops::find(words.next()?)?;
        let mut command = Self { op, result: None, args: Vec::new(), settings: Vec::new() };
        for part in op.form.split_whitespace() {
            let word = words.next()?;
            match part {
                "=" => command.result = Some(word.into()),
                "#" => command.settings.push(word.parse().ok()?),
                _ if part.starts_with('*') => {
                    command.args.extend(words.by_ref().take(word.parse().ok()?).map(String::from));
                }
                _ => command.args.push(word.into()),
            }
        }
        for word in words {
            command.settings.push(word.parse().ok()?);
        }
        Some(command)
    }

    /// A line that the grader wrote itself.
    pub fn of(line: impl AsRef<str>) -> Self {
        Self::parse(line.as_ref()).expect("the grader's own lines are well formed")
    }

    /// The `array` command that makes these values.
    pub fn array(name: &str, array: &Array) -> Self {
        Self::of(format!("array {name} {}", spell(array)))
    }

    /// Whether this is the command of that name, for tensors or for the scalar engine.
    pub fn is(&self, name: &str) -> bool {
        self.op.name.strip_prefix("scalar_").unwrap_or(self.op.name) == name
    }

    /// Whether this starts a backward pass, and does nothing else.
    pub fn is_backward(&self) -> bool {
        self.is("backward") || self.is("backward_with")
    }
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (mut args, mut settings) = (self.args.iter(), self.settings.iter());
        write!(f, "{}", self.op.name)?;
        for part in self.op.form.split_whitespace() {
            match part {
                "=" => self.result.iter().try_for_each(|name| write!(f, " {name}"))?,
                "#" => settings.next().into_iter().try_for_each(|number| write!(f, " {number}"))?,
                _ if part.starts_with('*') => {
                    write!(f, " {}", args.len())?;
                    args.by_ref().try_for_each(|name| write!(f, " {name}"))?;
                }
                _ => args.next().into_iter().try_for_each(|name| write!(f, " {name}"))?,
            }
        }
        settings.try_for_each(|number| write!(f, " {number}"))
    }
}

/// An array as the grader's language writes it.
pub fn spell(array: &Array) -> String {
    let shape = list(array.shape()).into_iter().map(|size| size.to_string());
    shape.chain(array.iter().map(|value| (value + 0.0).to_string())).collect::<Vec<_>>().join(" ")
}

/// A count, and then the items.
pub fn list(items: &[usize]) -> Vec<f64> {
    [items.len()].iter().chain(items).map(|&item| item as f64).collect()
}

/// The items of the list with which `settings` start.
pub fn items(settings: &[f64]) -> &[f64] {
    &settings[1..=settings[0] as usize]
}

/// The same, as sizes.
pub fn sizes(settings: &[f64]) -> Vec<usize> {
    items(settings).iter().map(|&size| size as usize).collect()
}

/// How many characters it takes to write `program`.
pub fn length(program: &[Command]) -> usize {
    program.iter().map(|command| command.to_string().len()).sum()
}
