//! Pages to look things up in. There is no code here.

#[doc = include_str!("duals.md")]
pub mod duals {}

#[doc = include_str!("pytorch.md")]
pub mod pytorch {}

#[doc = include_str!("running.md")]
pub mod running {}
