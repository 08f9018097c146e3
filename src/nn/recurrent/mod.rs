//! Recurrent networks, which read a sequence one step at a time.

mod cell;
mod fused_lstm;
mod layers;

pub use {cell::*, layers::*};
