//! Attention: each token takes a weighted mean of what the others offer.

mod functions;
mod multihead;
mod op;

pub(crate) use op::Visible;
pub use {functions::*, multihead::*};
