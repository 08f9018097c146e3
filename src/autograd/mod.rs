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

mod back_funcs;
mod backprop;
mod guard_line;
mod no_grad;
mod observe;
mod pending;
mod recipe;
mod tensor;
mod wrap;

pub use back_funcs::{BackFn, BackFuncs};
pub(crate) use backprop::walk_back;
pub use backprop::{backprop, topological_sort};
pub(crate) use guard_line::GuardLine;
pub use no_grad::{NoGrad, is_grad_enabled, no_grad};
pub(crate) use no_grad::{guards, with_grad};
pub use observe::{Event, Observer, observe};
pub(crate) use observe::{Role, notify};
pub(crate) use pending::{Gradient, Share};
pub use recipe::{Kwargs, Recipe};
pub use tensor::Tensor;
pub use wrap::wrap_forward_fn;
