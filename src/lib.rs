//! N-d arrays, autograd and a small nn layer, written from scratch to be read.

mod kernel;

pub use kernel::{simd_name, thread_count};
