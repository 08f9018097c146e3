//! The layers that need no room of their own, and the conveniences of parameters and modules.

mod activation;
pub(super) mod common;
mod dropout;
mod embedding;
mod entry;
pub mod init;
mod linear;
mod mode;
mod parameter;
mod parameters;
mod record;
mod sequential;
pub(super) mod summary;

pub(crate) use entry::{Counter, Entry};
pub use {activation::*, dropout::*, embedding::*, mode::*, parameters::*, sequential::*};
