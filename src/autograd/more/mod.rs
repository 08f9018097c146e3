//! What the engine has beyond the course: for observers, for `grad`, for speed and for convenience.

mod accessors;
pub mod extras;
mod guards;
mod in_place;
mod jointly;
mod lock;
pub mod observe;
mod shorthand;

pub use guards::with_grad;
pub use jointly::jointly;
pub use lock::Lock;
pub use observe::{Role, is_observed};

pub(crate) use super::backprop::walk_back;
/// A `HashMap` whose keys are the ids of tensors, and a `HashSet` of them.
pub use crate::fast::{AddressMap as IdMap, AddressSet as IdSet};
