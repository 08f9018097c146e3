//! The forms that an argument may take, such as `0`, `-1` or `[0, 1]` for axes, and the checks on
//! them. This is Rust's stand-in for optional and untyped arguments: a port needs only the rule
//! that a negative axis or index counts from the end.

mod axes;
mod indices;
mod ints;
mod operand;
mod resolve;
mod room;
mod span;

pub use axes::{Axes, Keepdim, keepdim, resolve_choice};
pub use indices::{Index, Indices};
pub use ints::{Int, Ints};
pub use operand::Operand;
pub use resolve::*;
pub use room::{checked_len, room_for};
pub use span::Span;

use super::{Array, Reduction, broadcasts_to};
pub use crate::fast::Buffer;
use crate::fast::SmallVec;

/// A shape, strides, or a list of axes. Read it as a `Vec<usize>`.
pub type Dims = SmallVec<usize>;

/// Keeps other crates from implementing the argument traits, so that those are free to grow.
pub trait Sealed {}

impl<T> Sealed for Array<T> {}
impl<T: Sealed + ?Sized> Sealed for &T {}
impl<T> Sealed for [T] {}
impl<T, const N: usize> Sealed for [T; N] {}
impl<A, B> Sealed for (A, B) {}
impl<A, B, C> Sealed for (A, B, C) {}
impl Sealed for i128 {}
