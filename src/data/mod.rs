//! Data sets, and the loader that cuts them into batches.

mod loader;

pub use loader::DataLoader;
