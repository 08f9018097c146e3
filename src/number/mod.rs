//! What an array asks of the numbers that it holds, and where random ones come from.

mod dual;
mod element;
mod float;
mod rng;

pub use dual::Dual;
pub use element::{Cast, Element};
pub(crate) use element::{Number, Widening, is_nan, larger, smaller};
pub use float::Float;
pub(crate) use float::{pow_slope0, pow_slope1, sign};
pub use rng::Rng;
