//! What every layer off the course needs.

pub use super::record::record;
pub use crate::array::{Array, Ints, keepdim};
pub(crate) use crate::autograd::jointly;
pub use crate::autograd::{BackFuncs, Tensor};
pub(crate) use crate::higher_order::{Brought, Definition, Rule, by_rerun, by_rule};
pub(in crate::nn) use crate::nn::linear::random_parameter;
pub use crate::nn::{Module, Parameter, Parameters, init};
pub use crate::number::{Float, Rng};
