//! The solution: cuts the C++ in `solution/` back to how it stands at the end of one stage.
//!
//! The source is the finished engine. Comments in it say which stage each line belongs to:
//!
//! - `//> STAGE` and `//< STAGE`, each on a line of its own, enclose lines that STAGE adds.
//! - `//> STAGE` at the end of a line says that of the one line.
//! - `/* before STAGE` and `*/` enclose lines that STAGE takes away.
//! - `//> until STAGE` and `//< until STAGE` do the same, and `/* from STAGE` and `*/` enclose lines
//!   that STAGE adds. Part two marks part one's files with these, so that they still read, and
//!   build, as part one.
//!
//! They nest, and a line is kept if all that enclose it agree.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use super::common::Stop;
use super::common::terminal::escape;
use super::platform::Platform;
use super::stages::Stage;
use super::start::cpp_commands;

macro_rules! sources {
    ($($stage:literal: $($path:literal)*;)*) => {&[$($(
        ($stage, $path, include_str!(concat!("../solution/", $path))),
    )*)*]};
}

/// Each file's first stage, path and text. They are all written to one folder, so a later file in a
/// subfolder takes the place of an earlier one of the same name.
pub static SOURCES: &[(&str, &str, &str)] = sources! {
    "scalars": "real.hpp" "scalar.hpp" "scalar.cpp" "main.hpp" "main.cpp" "commands.cpp";
    "views": "array.hpp" "views.cpp";
    "broadcasting": "broadcasting.cpp";
    "reductions": "reductions.cpp";
    "matmul": "matmul.cpp";
    "backward": "backward.hpp" "backward.cpp";
    "engine": "tensor.hpp" "engine.cpp" "ops.cpp";
    "training": "training.hpp" "training.cpp";
    "mnist": "mnist.cpp";
    "second": "second.cpp";
    "speed": "part2/speed.hpp" "part2/speed.cpp" "part2/matmul.cpp" "part2/part2_commands.cpp";
    "adam": "part2/part2.hpp" "part2/adam.cpp";
    "conv": "part2/conv.cpp";
    "cnn-run": "part2/cnn.cpp";
    "transformer": "part2/tokens.cpp" "part2/attention.cpp" "part2/gpt.cpp";
    "gpt-run": "part2/sampling.cpp";
    "gpt2": "part2/gpt2.cpp";
};

/// Whether the stage called `name` is done by the end of `stage`.
fn is_done(name: &str, stage: &Stage) -> bool {
    assert!(Stage::find(name).is_some(), "the solution has no stage {name:?}");
    stage.has_reached(name)
}

/// `source` at the end of `stage`, with no markers. Panics if they do not pair up.
pub fn cut(source: &str, stage: &Stage) -> String {
    // For each open block, the line that will close it, and whether its lines are kept.
    let mut open: Vec<(String, bool)> = Vec::new();
    let mut text = String::new();
    for line in source.lines() {
        if let Some(name) = line.strip_prefix("//> until ") {
            open.push((format!("//< until {name}"), !is_done(name, stage)));
        } else if let Some(name) = line.strip_prefix("//> ") {
            open.push((format!("//< {name}"), is_done(name, stage)));
        } else if let Some(name) = line.strip_prefix("/* before ") {
            open.push(("*/".into(), !is_done(name, stage)));
        } else if let Some(name) = line.strip_prefix("/* from ") {
            open.push(("*/".into(), is_done(name, stage)));
        } else if line.starts_with("//< ") || line == "*/" {
            assert!(open.pop().is_some_and(|(end, _)| end == line), "{line} is out of place");
        } else {
            let (code, is_due) = match line.split_once("  //> ") {
                Some((code, name)) => (code, is_done(name, stage)),
                None => (line, true),
            };
            if is_due && open.iter().all(|&(_, is_kept)| is_kept) {
                text.extend([code, "\n"]);
            }
        }
    }
    assert!(open.is_empty(), "{} is missing", open[0].0);
    text
}

/// The name and the text of each file, at the end of `stage`.
pub fn files(stage: &Stage) -> BTreeMap<&'static str, String> {
    let name = |path: &'static str| path.rsplit_once('/').map_or(path, |(_, name)| name);
    let due = SOURCES.iter().filter(|(first, ..)| is_done(first, stage));
    due.map(|&(_, path, source)| (name(path), cut(source, stage))).collect()
}

/// Writes the files into `dir`, or none if one exists, and says how to build and grade them.
pub fn write(stage: &Stage, dir: &Path) -> Result<String, Stop> {
    let files = files(stage);
    let mut paths = files.keys().map(|name| dir.join(name));
    if let Some(path) = paths.find(|path| path.symlink_metadata().is_ok()) {
        return Err(Stop::file(&path, "this file exists; name another folder"));
    }
    fs::create_dir_all(dir).map_err(|error| Stop::file(dir, error))?;
    for (name, text) in &files {
        let path = dir.join(name);
        let written = File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
        written.map_err(|error| Stop::file(&path, error))?;
    }
    let sources = files.keys().filter(|name| name.ends_with(".cpp")).map(|name| dir.join(name));
    let flags = match stage.name {
        "second" => "--stage second",
        "gpt2" => "--stage gpt2 --model FOLDER",
        _ if stage.part() == 2 => "--part 2",
        _ => "",
    };
    let mut commands = cpp_commands(Platform::HERE, dir, &Vec::from_iter(sources), flags);
    if is_done("speed", stage) {
        commands = commands
            .replace("-std=c++20 -O2", "-std=c++20 -O3 -march=native")
            .replace("/std:c++20 /O2", "/std:c++20 /O2 /arch:AVX2");
    }
    let (name, folder) = (stage.name, escape(&dir.display().to_string()));
    Ok(format!(
        "Wrote the engine after {name} into {folder}. To grade it, from this folder:\n\n{commands}"
    ))
}
