//! N-d arrays, autograd and a small nn layer, written from scratch to be read.

pub mod array;
mod dual;
mod element;
mod float;
mod kernel;
mod rng;

pub use array::{Array, keepdim};
pub use dual::Dual;
pub use element::{Cast, Element};
pub use float::Float;
pub use kernel::{simd_name, thread_count};
pub use rng::Rng;

/// Everything that most programs need: `use ndgrad::prelude::*;`.
pub mod prelude {
    pub use crate::{Array, Dual, Float, Rng, keepdim};
}
