//! The list of our ops. [`grad`](crate::grad) matches on it, so an op with no rule does not compile.

use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use crate::array::{Array, Dims, Picks, Reduction};

/// One of our ops, with the settings that its rule needs. A string is the name, where several
/// ops share a rule.
#[derive(Clone)]
pub enum Op {
    Negative,
    Add,
    Subtract,
    Multiply,
    Divide,
    Log,
    Log1p,
    Exp,
    Sqrt,
    Abs,
    Sin,
    Cos,
    Erf,
    Staircase(&'static str),
    Pow,
    Powf(f64),
    Relu,
    LeakyRelu(f64),
    Tanh,
    Sigmoid,
    Gelu,
    Maximum,
    Minimum,
    Clamp { min: f64, max: f64 },
    Where(Arc<Array<bool>>),
    MaskedFill(Arc<Array<bool>>, f64),
    Tril(isize),
    Triu(isize),
    Expand,
    Reshape(&'static str),
    Permute(Dims),
    Flip(usize),
    Slice { axis: usize, range: Range<usize>, step: usize },
    Select { axis: i128, index: i128 },
    Getitem(Arc<Picks>),
    PickAlong(&'static str, i128, Arc<Picks>),
    ScatterAdd(i128, Arc<Picks>),
    Put(Arc<[Op]>),
    Concat(i128, Arc<[Range<usize>]>),
    Stack(i128),
    Sum(Reduction),
    Mean(Reduction),
    Extreme(&'static str, Reduction),
    Prod(Reduction),
    Logsumexp(Reduction),
    Cumsum(usize),
    Softmax(usize),
    LogSoftmax(usize),
    Matmul,
    Linear,
    CrossEntropy(Arc<Array<usize>>),
    BceWithLogits,
}

type Settings<'a> = Vec<(&'static str, &'a dyn Debug)>;

impl Op {
    /// The op's name, and the settings that people want to see.
    pub fn label(&self) -> (&'static str, Settings<'_>) {
        match self {
            Self::Negative => ("negative", vec![]),
            Self::Add => ("add", vec![]),
            Self::Subtract => ("subtract", vec![]),
            Self::Multiply => ("multiply", vec![]),
            Self::Divide => ("divide", vec![]),
            Self::Log => ("log", vec![]),
            Self::Log1p => ("log1p", vec![]),
            Self::Exp => ("exp", vec![]),
            Self::Sqrt => ("sqrt", vec![]),
            Self::Abs => ("abs", vec![]),
            Self::Sin => ("sin", vec![]),
            Self::Cos => ("cos", vec![]),
            Self::Erf => ("erf", vec![]),
            Self::Staircase(name) | Self::Reshape(name) => (name, vec![]),
            Self::Pow => ("pow", vec![]),
            Self::Powf(exponent) => ("powf", vec![("exponent", exponent)]),
            Self::Relu => ("relu", vec![]),
            Self::LeakyRelu(slope) => ("leaky_relu", vec![("slope", slope)]),
            Self::Tanh => ("tanh", vec![]),
            Self::Sigmoid => ("sigmoid", vec![]),
            Self::Gelu => ("gelu", vec![]),
            Self::Maximum => ("maximum", vec![]),
            Self::Minimum => ("minimum", vec![]),
            Self::Clamp { min, max } => ("clamp", vec![("min", min), ("max", max)]),
            Self::Where(_) => ("where", vec![]),
            Self::MaskedFill(_, value) => ("masked_fill", vec![("value", value)]),
            Self::Tril(diagonal) => ("tril", vec![("diagonal", diagonal)]),
            Self::Triu(diagonal) => ("triu", vec![("diagonal", diagonal)]),
            Self::Expand => ("expand", vec![]),
            Self::Permute(axes) => ("permute", vec![("axes", axes)]),
            Self::Flip(axis) => ("flip", vec![("axis", axis)]),
            Self::Slice { axis, range, step } => {
                ("slice", vec![("axis", axis), ("range", range), ("step", step)])
            }
            Self::Select { axis, index } => ("select", vec![("axis", axis), ("index", index)]),
            Self::Getitem(_) => ("getitem", vec![]),
            Self::PickAlong(name, axis, _) => (name, vec![("axis", axis)]),
            Self::ScatterAdd(axis, _) => ("scatter_add", vec![("axis", axis)]),
            Self::Put(_) => ("put", vec![]),
            Self::Concat(axis, _) => ("concat", vec![("axis", axis)]),
            Self::Stack(axis) => ("stack", vec![("axis", axis)]),
            Self::Sum(axes) => ("sum", settings(axes)),
            Self::Mean(axes) => ("mean", settings(axes)),
            Self::Extreme(name, axes) => (name, settings(axes)),
            Self::Prod(axes) => ("prod", settings(axes)),
            Self::Logsumexp(axes) => ("logsumexp", settings(axes)),
            Self::Cumsum(axis) => ("cumsum", vec![("axis", axis)]),
            Self::Softmax(axis) => ("softmax", vec![("axis", axis)]),
            Self::LogSoftmax(axis) => ("log_softmax", vec![("axis", axis)]),
            Self::Matmul => ("matmul", vec![]),
            Self::Linear => ("linear", vec![]),
            Self::CrossEntropy(_) => ("cross_entropy", vec![]),
            Self::BceWithLogits => ("bce_with_logits", vec![]),
        }
    }
}

fn settings(reduction: &Reduction) -> Settings<'_> {
    vec![("axes", &reduction.axes), ("keepdim", &reduction.keepdim)]
}
