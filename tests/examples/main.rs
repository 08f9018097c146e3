//! The examples, a file for each: `cargo test --test examples mnist::` runs the tests of one.

mod process;
mod programs;

mod course;
mod gpt;
mod gpt2;
mod mnist;
mod moons;
mod newton;
mod scalar;
mod spring;
mod terminal;
mod trainers;
mod vae;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

/// A command line, split at its spaces.
fn words(line: &str) -> impl Iterator<Item = OsString> {
    line.split(' ').filter(|word| !word.is_empty()).map(OsString::from)
}

/// An empty folder for one test.
fn folder(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("examples").join(name);
    let _ = fs::remove_dir_all(&path);
    fs::create_dir_all(&path).unwrap();
    path
}
