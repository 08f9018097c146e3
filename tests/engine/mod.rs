//! How graphs are built, kept, walked and watched, whatever the ops in them.

mod graph;
mod observers;
