//! Arrays against slow, obvious references, on seeded random shapes and layouts. The values are
//! small whole numbers, so the order of a sum cannot matter and results must be exactly equal.

mod constructors;
mod elementwise;
mod indexing;
mod matmul;
mod printing;
mod reductions;
pub mod slow;
mod sorting;
mod views;
mod writing;
