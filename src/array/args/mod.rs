//! The forms that an argument may take, such as `0`, `-1` or `[0, 1]` for axes, and the checks on
//! them. This is Rust's stand-in for optional and untyped arguments: a port needs only the rule
//! that a negative axis or index counts from the end.

mod axes;
mod indices;
mod ints;
mod operand;
mod resolve;
mod sealed;
mod span;

pub use axes::{Axes, Keepdim, Reduction, keepdim};
pub use indices::{Index, Indices};
pub use ints::{Int, Ints};
pub use operand::Operand;
pub use resolve::*;
pub use sealed::Sealed;
pub use span::Span;
