//! Leaving the graph on purpose.

use super::common::*;
use crate::autograd::{Role, wrap_forward_fn};

impl<T: Float> Tensor<T> {
    /// The same values as a constant: no gradient flows back through the result.
    #[track_caller]
    pub fn detach(&self) -> Self {
        // A constant has no forward-mode derivative either, and a cast drops that.
        let values = if T::IS_DUAL { self.array().cast() } else { self.array().clone() };
        let mut back = BackFuncs::not_differentiable();
        back.extras.role = Role::Detach;
        wrap_forward_fn("detach", [self], &[], values, back)
    }
}
