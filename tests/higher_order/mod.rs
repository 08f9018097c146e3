//! Gradients of gradients, and forward mode.

mod forward_mode;
mod grad;
mod pytorch;
