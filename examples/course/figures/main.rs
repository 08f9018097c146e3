//! Draws the figures of the course from real arrays and graphs, as SVG files beside this one.
//!
//! To add a figure, write a function that returns a [`Canvas`], list it in [`FIGURES`], run
//! `cargo run --example figures`, and show the new file in NOTES.md or PART2.md.

mod arrays;
pub(crate) mod canvas;
#[path = "../../common/mod.rs"]
mod common;
mod graphs;
mod images;
mod products;
mod training;
mod transformer;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use canvas::Canvas;
use common::Stop;
use common::args::Args;
use common::terminal::say;

const HELP: &str = "\
Draws the figures of the course, and writes them over the SVG files in
examples/course/figures.

Usage: cargo run --example figures";

/// Where the figures are kept, from the top of the crate.
pub const FOLDER: &str = "examples/course/figures";

type Draw = fn() -> Canvas;

/// Each figure's file, and the function that draws it.
pub(crate) const FIGURES: &[(&str, Draw)] = &[
    ("descent.svg", training::descent),
    ("strides.svg", arrays::strides),
    ("reduction.svg", arrays::reduction),
    ("broadcast.svg", arrays::broadcast),
    ("by_hand.svg", graphs::by_hand),
    ("tensor.svg", graphs::tensor),
    ("diamond.svg", graphs::diamond),
    ("matmul_gradient.svg", products::gradient),
    ("mlp.svg", training::mlp),
    ("second.svg", graphs::second),
    ("outer.svg", products::outer),
    ("tiles.svg", products::tiles),
    ("valley.svg", training::valley),
    ("unfold.svg", images::unfold),
    ("cnn.svg", images::cnn),
    ("tokens.svg", transformer::tokens),
    ("attention.svg", transformer::attention),
    ("block.svg", transformer::block),
    ("sampling.svg", transformer::sampling),
    ("cache.svg", transformer::cache),
];

fn run() -> Result<(), Stop> {
    Args::parse(std::env::args_os().skip(1), &[], HELP)?;
    for (file, draw) in FIGURES {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(FOLDER).join(file);
        fs::write(&path, draw().to_svg()).map_err(|error| Stop::file(&path, error))?;
        say(format!("Wrote {FOLDER}/{file}"));
    }
    Ok(())
}

fn main() -> ExitCode {
    common::finish(run())
}
