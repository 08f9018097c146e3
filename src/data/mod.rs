//! Data sets, and the loader that cuts them into batches.

mod loader;
mod mnist;

pub use loader::DataLoader;
pub use mnist::{Mnist, Split};
