//! Reading an answer, and comparing two.

use super::stages::{Question, command_of};

/// A value passes within ABSOLUTE + RELATIVE × |expected|, which leaves room for 32-bit floats.
const ABSOLUTE: f64 = 2e-4;
const RELATIVE: f64 = 2e-4;
/// The most that a value is changed, as a share of itself, by printing six digits and by an op or two.
const SIX_DIGITS: f64 = 6e-6;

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
    /// This answer, to six significant digits however small it is. Only a test says this.
    Precisely(Box<Reply>),
}

impl Question {
    /// The right answer.
    pub fn right(&self) -> Reply {
        let read = |text| self.read(text).expect("an expected answer is well formed");
        match self.expected.split_once(' ') {
            Some((">=", bound)) => Reply::AtLeast(bound.parse().expect("a bound is a number")),
            Some(("==", answer)) => Reply::Precisely(Box::new(read(answer))),
            _ => read(self.expected),
        }
    }

    /// `text` as an answer to this question, or why it is not one.
    pub fn read(&self, text: &str) -> Result<Reply, String> {
        Reply::read(command_of(self.line), text)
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

/// Why a line that was meant as an answer cannot be read, if its look gives that away.
pub fn misprint(line: &str) -> Option<&'static str> {
    let words = Vec::from_iter(line.split_whitespace());
    let are_numbers =
        |text: String| text.split_whitespace().all(|word| word.parse::<f64>().is_ok());
    if words.is_empty() || are_numbers(line.into()) {
        None
    } else if words.iter().all(|word| !word.ends_with(',')) && are_numbers(line.replace(',', ".")) {
        Some(
            "Your numbers are printed with a comma, as some locales have it. Print them with a \
                decimal point and no other mark, in the C, root or invariant locale.",
        )
    } else if are_numbers(line.replace(['[', ']', '(', ')', ','], " ")) {
        Some(
            "Your answer is printed with brackets or commas. Print only numbers, with a space \
                between them.",
        )
    } else if are_numbers(line.replace('-', " -")) {
        Some(
            "Two numbers have run together. Either no space was printed between them, or they \
                were kept as text, which + joins. Turn each word into a number when you read it.",
        )
    } else if ["true", "false"].contains(&line.to_lowercase().as_str()) {
        Some("`needs_grad` answers 1 or 0, and not a word.")
    } else if ["none", "null", "nil", "undefined"].contains(&line.to_lowercase().as_str()) {
        Some(
            "Your program printed its language's word for a missing value. Only `grad` may have \
                nothing to give, and it then answers `none`, in small letters.",
        )
    } else {
        None
    }
}

impl Reply {
    /// `text` as an answer to `command`, or why it is not one.
    pub fn read(command: &str, text: &str) -> Result<Self, String> {
        match &text.split_whitespace().collect::<Vec<_>>()[..] {
            [] => Err("The line is empty.".into()),
            ["none"] if command == "grad" => Ok(Self::None),
            words if matches!(command, "print" | "grad") => read_array(words).map_err(|why| {
                format!("{why} An array is its number of axes, each size, and then each value.")
            }),
            words => match numbers(words)?[..] {
                [number] => Ok(Self::Number(number)),
                _ => Err(format!("The answer to `{command}` is one number.")),
            },
        }
    }

    fn values(&self) -> &[f64] {
        match self {
            Self::Number(value) => std::slice::from_ref(value),
            Self::Array(_, values) => values,
            _ => &[],
        }
    }

    /// Whether `yours` is this answer, but for rounding.
    pub fn accepts(&self, yours: &Self) -> bool {
        match (self, yours) {
            (Self::None, Self::None) => true,
            (Self::Number(a), Self::Number(b)) => is_close(*a, *b),
            (Self::AtLeast(bound), Self::Number(b)) => {
                (*bound..=1.0).contains(b) && is_share_of_tests(*b)
            }
            (Self::Precisely(right), _) => {
                let mut pairs = right.values().iter().zip(yours.values());
                right.accepts(yours) && pairs.all(|(a, b)| (a - b).abs() <= SIX_DIGITS * a.abs())
            }
            (Self::Array(shape, a), Self::Array(yours, b)) => {
                shape == yours && first_difference(a, b).is_none()
            }
            _ => false,
        }
    }
}

/// Whether some count of MNIST's 10,000 test images gives this accuracy, but for rounding.
pub fn is_share_of_tests(share: f64) -> bool {
    (share * 1e4 - (share * 1e4).round()).abs() < 0.06
}

/// The position of the first value that is off by more than rounding.
pub fn first_difference(expected: &[f64], yours: &[f64]) -> Option<usize> {
    expected.iter().zip(yours).position(|(&a, &b)| !is_close(a, b))
}

fn is_close(expected: f64, yours: f64) -> bool {
    if expected.is_finite() {
        (expected - yours).abs() <= ABSOLUTE + RELATIVE * expected.abs()
    } else {
        // Whether an overflow ends as inf or as nan is chance, and an f64 may not have overflowed yet.
        !(yours as f32).is_finite()
    }
}
