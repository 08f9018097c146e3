//! The norms.

mod batch_norm;
mod group_norm;
mod layer_norm;
mod rms_norm;
mod standardize;

#[cfg(test)]
pub(crate) use standardize::standardize;
pub use {group_norm::*, layer_norm::*, rms_norm::*};
