//! Gradients worked out by hand, for every op.
//!
//! The working is in the comments, where g is the gradient that is sent back. It is never all
//! ones, so that a transposed or misordered result cannot pass.

#[path = "../common/mod.rs"]
mod common;

mod arithmetic;
mod arranging;
mod choosing;
mod elementwise;
mod graphs;
mod images;
mod losses;
mod moving;
mod normalising;
mod products;
mod recurrent;
mod reductions;
mod second;
mod special;

use ndgrad::prelude::*;

fn leaf(values: impl Into<Array>) -> Tensor {
    Tensor::new(values).requires_grad()
}

/// Checks the result of an op, and sends `grad_out` back through it.
#[track_caller]
fn back(out: Tensor, want: impl Into<Array<f64>>, grad_out: impl Into<Array>) {
    common::assert_close(out.array(), want, 1e-6);
    out.backward_with(&grad_out.into());
}

#[track_caller]
fn assert_grad(tensor: &Tensor, want: impl Into<Array<f64>>) {
    common::assert_close(&tensor.grad().expect("a gradient arrived"), want, 1e-6);
}
