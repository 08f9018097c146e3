//! The lab's stages: seven for the array, and then the twelve steps.

use std::fmt;

/// The name of each of the array's stages, its chapter, and the file that holds that.
pub const ARRAY: [(&str, &str, &str); 7] = [
    ("strides", "Storage and strides", "NOTES.md"),
    ("views", "Storage and strides", "NOTES.md"),
    ("odometer", "Storage and strides", "NOTES.md"),
    ("zip", "Broadcasting", "NOTES.md"),
    ("reduce", "Reductions and indexing", "NOTES.md"),
    ("naive-matmul", "The matrix product", "NOTES.md"),
    ("blocked-matmul", "Why the fast matmul is fast", "examples/course/PART2.md"),
];

/// How many of the array's stages there are, up to the one that `word` names. A count will do too.
pub fn array_stages_through(word: &str) -> Option<usize> {
    let named = ARRAY.iter().position(|(name, ..)| *name == word).map(|position| position + 1);
    named.or(word.parse().ok().filter(|&count| count <= ARRAY.len()))
}

/// The name of each step.
pub const STEPS: [&str; 12] = [
    "backward",
    "by hand",
    "recipe",
    "back funcs",
    "tensor",
    "longhand",
    "wrapper",
    "backprop",
    "other ops",
    "modules",
    "training",
    "mnist",
];

/// A group of exercises with one module of tests. Both kinds count from 1.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
#[allow(missing_docs)]
pub enum Stage {
    Array(usize),
    Step(usize),
}

impl Stage {
    /// The stages of a lab, in order.
    pub fn all(with_array: bool) -> Vec<Self> {
        let array = (1..=ARRAY.len()).filter(|_| with_array).map(Self::Array);
        array.chain((1..=STEPS.len()).map(Self::Step)).collect()
    }

    /// For the checklist: its number, which only a step has, and its name.
    pub fn label(self) -> (String, &'static str) {
        match self {
            Self::Array(number) => (String::new(), ARRAY[number - 1].0),
            Self::Step(number) => (number.to_string(), STEPS[number - 1]),
        }
    }

    /// Its module in tests/steps.rs.
    pub fn module(self) -> String {
        match self {
            Self::Array(number) => format!("array{number:02}"),
            Self::Step(number) => format!("step{number:02}"),
        }
    }

    /// Where to read about it.
    pub fn chapter(self) -> String {
        match self {
            Self::Array(number) => {
                let (_, chapter, file) = ARRAY[number - 1];
                format!("\"{chapter}\" in {file}")
            }
            Self::Step(number) => format!("\"Step {number}\" in NOTES.md"),
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Array(number) => write!(f, "stage {}", ARRAY[number - 1].0),
            Self::Step(number) => write!(f, "step {number}"),
        }
    }
}

/// How many stages of each kind a new copy leaves filled in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Solved {
    /// `None` if the array is no part of this lab.
    pub array: Option<usize>,
    /// Of the twelve steps.
    pub steps: usize,
}

impl Solved {
    /// Whether `stage` stays filled in.
    pub fn includes(self, stage: Stage) -> bool {
        match stage {
            Stage::Array(number) => self.array.is_none_or(|solved| number <= solved),
            Stage::Step(number) => number <= self.steps,
        }
    }
}
