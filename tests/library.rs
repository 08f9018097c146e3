//! The library's tests, a folder for each part: `cargo test --test library files::` runs one.
//!
//! They are one program because each program compiles its own copy of the generic code that it uses.

mod common;

mod api;
mod arrays;
mod data;
mod docs;
mod engine;
mod files;
mod higher_order;
mod inspect;
mod nn;
mod ops;
mod optim;
mod process;
