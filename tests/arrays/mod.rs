//! Arrays, convolution and pooling against slow, obvious references, on seeded random shapes and
//! layouts. The values are small whole numbers, so the order of a sum cannot matter and results
//! must be exactly equal.

mod constructors;
mod elementwise;
mod everyday;
mod indexing;
mod matmul;
mod printing;
mod reductions;
mod slow;
mod views;
mod windows;
mod writing;
