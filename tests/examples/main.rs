//! The examples, included by path: their flags, their drawings, and what they say to bad input.
//! The tests of NOTES.md are here too, since they need the lab's exercises.

#![allow(dead_code, reason = "nothing here calls an example's `main`")]
#![allow(clippy::duplicate_mod, reason = "each example includes `common` for itself")]

#[path = "../../examples/course/figures/main.rs"]
mod figures;
#[path = "../../examples/gpt/main.rs"]
mod gpt;
#[path = "../../examples/gpt2/main.rs"]
mod gpt2;
#[path = "../../examples/course/grade/main.rs"]
mod grade;
#[path = "../../examples/course/lab/main.rs"]
mod lab;
#[path = "../../examples/mnist/main.rs"]
mod mnist;
#[path = "../../examples/moons.rs"]
mod moons;
#[path = "../../examples/newton.rs"]
mod newton;
#[path = "../../examples/scalar.rs"]
mod scalar;
#[path = "../../examples/spring.rs"]
mod spring;
#[path = "../../examples/vae/main.rs"]
mod vae;

mod autoencoder;
mod drawings;
mod flags;
mod grading;
mod kept_figures;
mod lab_copies;
mod learning;
mod notes;
mod pretrained;
mod processes;
mod scalar_engine;
mod spring_motion;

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
