//! Reading an answer, and comparing two.

use super::stages::{Question, command_of};

/// A value passes within ABSOLUTE + RELATIVE × |expected|, which leaves room for 32-bit floats.
const ABSOLUTE: f64 = 2e-4;
const RELATIVE: f64 = 2e-4;

/// The meaning of a line that answers a question.
pub enum Reply {
    /// The word `none`: there is no gradient.
    None,
    /// One number.
    Number(f64),
    /// A shape, and the values in row-major order.
    Array(Vec<usize>, Vec<f64>),
    /// Any number from this one up. Only a test says this.
    AtLeast(f64),
}

impl Question {
    /// The right answer.
    pub fn right(&self) -> Reply {
        match self.expected.strip_prefix(">= ") {
            Some(bound) => Reply::AtLeast(bound.parse().expect("a bound is a number")),
            None => self.read(self.expected).expect("an expected answer is well formed"),
        }
    }

    /// `text` as an answer to this question, or why it is not one.
    pub fn read(&self, text: &str) -> Result<Reply, String> {
        let command = command_of(self.line);
        match &text.split_whitespace().collect::<Vec<_>>()[..] {
            [] => Err("The line is empty.".into()),
            ["none"] if command == "grad" => Ok(Reply::None),
            words if matches!(command, "print" | "grad") => read_array(words).map_err(|why| {
                format!("{why} An array is its number of axes, each size, and then each value.")
            }),
            words => match numbers(words)?[..] {
                [number] => Ok(Reply::Number(number)),
                _ => Err(format!("The answer to `{command}` is one number.")),
            },
        }
    }

    /// The mistake that is known to lead to `yours`.
    pub fn mistake_behind(&self, yours: &Reply) -> Option<&'static str> {
        let leads_there = |text| self.read(text).is_ok_and(|known| known.accepts(yours));
        self.known.iter().find(|(_, text)| leads_there(text)).map(|&(id, _)| id)
    }
}

fn numbers(words: &[&str]) -> Result<Vec<f64>, String> {
    let read = |word: &&str| word.parse().map_err(|_| "It holds more than numbers.".to_owned());
    words.iter().map(read).collect()
}

fn read_array(words: &[&str]) -> Result<Reply, String> {
    let numbers = numbers(words)?;
    let whole = |&x: &f64| (x >= 0.0 && x.fract() == 0.0).then_some(x as usize);
    let shape = whole(&numbers[0])
        .and_then(|ndim| numbers.get(1..)?.get(..ndim)?.iter().map(whole).collect());
    let shape: Vec<usize> = shape.ok_or("It does not start with a shape.")?;
    let values = numbers[1 + shape.len()..].to_vec();
    let count = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
    if count != values.len() {
        let given = values.len();
        return Err(format!("Its shape calls for {count} value(s), and it gives {given}."));
    }
    Ok(Reply::Array(shape, values))
}

impl Reply {
    /// Whether `yours` is this answer, but for rounding.
    pub fn accepts(&self, yours: &Self) -> bool {
        match (self, yours) {
            (Self::None, Self::None) => true,
            (Self::Number(a), Self::Number(b)) => is_close(*a, *b),
            (Self::AtLeast(bound), Self::Number(b)) => (*bound..=1.0).contains(b),
            (Self::Array(shape, a), Self::Array(yours, b)) => {
                shape == yours && first_difference(a, b).is_none()
            }
            _ => false,
        }
    }
}

/// The position of the first value that is off by more than rounding.
pub fn first_difference(expected: &[f64], yours: &[f64]) -> Option<usize> {
    expected.iter().zip(yours).position(|(&a, &b)| !is_close(a, b))
}

fn is_close(expected: f64, yours: f64) -> bool {
    if expected.is_finite() {
        (expected - yours).abs() <= ABSOLUTE + RELATIVE * expected.abs()
    } else {
        // Only a mistake leads here, and whether an overflow ends as inf or as nan is chance.
        !yours.is_finite()
    }
}
