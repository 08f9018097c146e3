//! The engine: it records how each tensor was made, and runs the chain rule backwards.
//!
//! It knows no particular op. Read it in this order:
//!
//! | Step | Item | Job |
//! |---|---|---|
//! | 3 | [`Recipe`] | How one tensor was made |
//! | 4 | [`BackFuncs`] | An op's backward function for each argument |
//! | 5 | [`Tensor`] | An array, a gradient and a recipe |
//! | 7 | [`wrap_forward_fn`] | Turns an array function into a tensor function |
//! | 8 | [`topological_sort`], [`backprop`] | The backward pass |
//! | 11 | [`NoGrad`] | Turns recording off |
//!
//! [`observe`] lets you watch all of it happen.

// Rustdoc lists a type's methods in the order of these modules.
mod tensor;

mod back_funcs;
mod backprop;
mod no_grad;
mod recipe;
mod wrap;

mod more;

pub use back_funcs::{BackFn, BackFuncs};
pub use backprop::{backprop, topological_sort};
pub use more::observe::{Event, Observer, observe};
pub(crate) use more::*;
pub use no_grad::{NoGrad, is_grad_enabled, no_grad};
pub use recipe::{Kwargs, Recipe};
pub use tensor::Tensor;
pub use wrap::wrap_forward_fn;
