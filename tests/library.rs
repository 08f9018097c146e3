//! The library's tests, a folder for each part: `cargo test --test library files::` runs one.
//!
//! They are one program because each program compiles its own copy of the generic code that it uses.

mod common;

mod arrays;
mod engine;
mod files;
mod guide;
mod inspect;
