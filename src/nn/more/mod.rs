//! The layers that need no room of their own, and the conveniences of parameters and modules.

mod activation;
mod dropout;
mod embedding;
mod entry;
pub mod init;
mod mode;
mod parameters;
pub(super) mod record;
mod sequential;
pub(super) mod summary;

pub(crate) use entry::{Counter, Entry};
pub use {activation::*, dropout::*, embedding::*, mode::*, parameters::*, sequential::*};
