//! Data sets, and the loader that cuts them into batches.

mod loader;
mod mnist;
mod split;

pub use loader::DataLoader;
pub use mnist::{Mnist, Split};
pub use split::split_rows;
