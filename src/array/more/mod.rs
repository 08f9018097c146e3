//! The methods of [`Array`] that the course does not teach. All are built on those that it does.

// Making arrays.
mod create;
mod random;

// Elementwise ops.
mod arithmetic;
mod compare;
mod math;

mod activations;

// Along axes.
mod reduce;
mod rows;

// Moving elements.
pub mod arrange;
mod assign;
mod gather;
mod join;

// Subjects of their own.
mod display;
pub mod einsum;
mod window;

pub use activations::{GELU_CUBIC, gelu_cubic, gelu_of, gelu_slope};
pub use window::{Window, pair};

// What each file here gets by `use super::*`.
use super::{odometer::Odometer, *};
use crate::fast;
use crate::number::{Cast, Float, Rng, Widening, is_nan, sign, smaller};
