//! Recurrent networks, which read a sequence one step at a time.

mod cell;
mod fused_lstm;
mod layers;
mod read;

pub use {cell::*, layers::*};
