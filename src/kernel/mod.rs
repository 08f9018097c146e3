//! The speed: slices in, slices out. A reader who is here for autograd may skip all of it.
//!
//! This is the only module with `unsafe`, and it knows neither `Array` nor `Float`. One rule
//! runs through it: the order of every sum depends on the sizes alone, never on the number of
//! threads or the width of the vector registers, so neither can change a result.
#![allow(unsafe_code)]

mod address_map;
mod buffer;
#[cfg(test)]
pub mod costs;
mod fold;
mod loops;
pub mod math;
pub mod matmul;
mod settings;
mod small_vec;
mod threads;
mod transpose;

pub use address_map::{AddressMap, AddressSet};
#[cfg(test)]
pub use buffer::ASKED_FOR;
pub use buffer::Buffer;
pub use fold::{fold, fold_row};
pub use loops::{fill, fill_rows, for_each, modify, move_rows, update, vectorized};
pub use settings::{enabled, simd_name, thread_count};
pub use small_vec::SmallVec;
pub use transpose::{transpose, transpose_into};

/// What the kernels ask of any value that they move about.
pub trait Plain: Copy + Default + Send + Sync + 'static {}
impl<T: Copy + Default + Send + Sync + 'static> Plain for T {}

/// Whether the last element of a matrix that is not empty lies within `len` values.
fn fits(shape: [usize; 2], strides: [usize; 2], len: usize) -> bool {
    let reach = |axis: usize| (shape[axis] - 1).saturating_mul(strides[axis]);
    reach(0).saturating_add(reach(1)) < len
}
