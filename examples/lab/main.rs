//! The lab: writes a copy of this crate with the twelve steps' functions blank, for you to fill in.
//!
//! ```text
//! cargo run --example lab -- ../my-ndgrad
//! cd ../my-ndgrad
//! cargo test --test steps step01
//! ```
//!
//! The copy is made from the real source, so there is no second engine to keep up to date.

pub mod blank;
#[path = "../common/mod.rs"]
pub mod common;
pub mod exercises;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use common::Stop;
use common::args::Args;
use common::terminal::{escape, say};
use exercises::{EXERCISES, STEPS};

const HELP: &str = "\
Writes a copy of ndgrad in which the functions of the twelve steps are blank.

Usage: cargo run --example lab -- DIR [--solved K]

  DIR          a folder that is empty or does not exist yet
  --solved K   leave steps 1 to K filled in (0 to 12; the default is 0)

In the copy, `cargo test --test steps step01` grades step 1, and so on to step12.
NOTES.md has a chapter on each step.";

/// The crate's files and folders. Anything else beside them is the user's own.
const FILES: [&str; 7] =
    ["Cargo.toml", "Cargo.lock", "LICENSE", "NOTES.md", "README.md", ".gitignore", ".rustfmt.toml"];
const FOLDERS: [&str; 4] = ["src", "tests", "examples", "benches"];

/// The contents of each file, by its path within the crate.
type Files = BTreeMap<PathBuf, Vec<u8>>;

/// Writes the lab into `dir`, from the crate in `source`, with steps 1 to `solved` filled in.
pub fn write_lab(source: &Path, dir: &Path, solved: usize) -> Result<(), Stop> {
    check_is_free(dir)?;
    // All is read before anything is written, since `dir` may lie inside `source`.
    let mut files = read_crate(source)?;
    for exercise in EXERCISES.iter().filter(|exercise| exercise.step > solved) {
        edit(&mut files, source, exercise.file, |text| blank::blank(text, exercise))?;
    }
    edit(&mut files, source, "Cargo.toml", manifest)?;
    for (path, contents) in files {
        let path = dir.join(path);
        let folder = path.parent().unwrap_or(dir);
        fs::create_dir_all(folder).map_err(|error| failed(folder, error))?;
        fs::write(&path, contents).map_err(|error| failed(&path, error))?;
    }
    Ok(())
}

fn failed(path: &Path, cause: impl std::fmt::Display) -> Stop {
    Stop::Failed(format!("{}: {cause}", path.display()))
}

fn check_is_free(dir: &Path) -> Result<(), Stop> {
    // Until `new` exists, `new/..` does not either, and so would pass for a free name.
    if let Some(path) = dir.ancestors().find(|path| path.ends_with("..")) {
        fs::metadata(path).map_err(|error| failed(path, error))?;
    }
    match fs::read_dir(dir).map(|mut entries| entries.next()) {
        Ok(Some(_)) => Err(failed(dir, "this folder is not empty; name a new one")),
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(failed(dir, error)),
        _ => Ok(()),
    }
}

fn read_crate(source: &Path) -> Result<Files, Stop> {
    let mut files = Files::new();
    let mut queue = Vec::from_iter(FILES.iter().chain(&FOLDERS).map(PathBuf::from));
    queue.retain(|name| source.join(name).exists());
    while let Some(name) = queue.pop() {
        let path = source.join(&name);
        if !path.is_dir() {
            files.insert(name, fs::read(&path).map_err(|error| failed(&path, error))?);
            continue;
        }
        for entry in fs::read_dir(&path).map_err(|error| failed(&path, error))? {
            let entry = entry.map_err(|error| failed(&path, error))?;
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            let is_another_crate = entry.path().join("Cargo.toml").exists();
            if !is_hidden && !is_another_crate && entry.file_name() != "target" {
                queue.push(name.join(entry.file_name()));
            }
        }
    }
    Ok(files)
}

fn edit(
    files: &mut Files,
    source: &Path,
    name: &str,
    change: impl FnOnce(&str) -> Result<String, String>,
) -> Result<(), Stop> {
    let path = source.join(name);
    let Some(contents) = files.get_mut(Path::new(name)) else {
        return Err(failed(&path, "not found; the lab needs the source that it was built from"));
    };
    let text = str::from_utf8(contents).map_err(|error| failed(&path, error))?;
    *contents = change(text).map_err(|problem| failed(&path, problem))?.into_bytes();
    Ok(())
}

/// The manifest of a crate that builds quietly, wherever it lies.
fn manifest(text: &str) -> Result<String, String> {
    const LINTS: &str = "[lints.rust]";
    const QUIET: &str = "
# A blank function uses neither its arguments nor its helpers. Delete these lines when you finish.
dead_code = \"allow\"
unused_imports = \"allow\"
unused_variables = \"allow\"";
    if !text.contains(LINTS) {
        return Err(format!("there is no {LINTS} table"));
    }
    let mut text = text.replace(QUIET, "").replacen(LINTS, &format!("{LINTS}{QUIET}"), 1);
    // Without this table, which `cargo package` removes, an enclosing workspace would claim the copy.
    if !text.contains("[workspace]") {
        text += "\n[workspace]\n";
    }
    Ok(text)
}

/// The folder, and the number of solved steps, from the words after the program's name.
pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<(PathBuf, usize), Stop> {
    let (mut dirs, mut flags) = (Vec::new(), Vec::new());
    for word in words {
        let is_value = flags.last().is_some_and(|last| last == "--solved");
        if is_value || word.as_encoded_bytes().starts_with(b"-") {
            flags.push(word);
        } else {
            dirs.push(PathBuf::from(word));
        }
    }
    let solved = Args::parse(flags, &["--solved"], HELP)?.whole("--solved", 0..=STEPS)?;
    match &dirs[..] {
        [dir] if !dir.as_os_str().is_empty() => Ok((dir.clone(), solved.unwrap_or(0))),
        _ => Err(Stop::BadFlag("name one folder to write the lab into".into())),
    }
}

fn run((dir, solved): (PathBuf, usize)) -> Result<(), Stop> {
    write_lab(Path::new(env!("CARGO_MANIFEST_DIR")), &dir, solved)?;
    say(format!("The lab is in {}.", escape(&dir.display().to_string())));
    if solved == STEPS {
        say("Every step is filled in.");
        return Ok(());
    }
    let next = solved + 1;
    say(format!("\nRead step {next} in NOTES.md, and write:"));
    for exercise in EXERCISES.iter().filter(|exercise| exercise.step == next) {
        say(format!("  {:20} in {}", exercise.function, exercise.file));
    }
    say(format!("\nThen grade it, in that folder:\n  cargo test --test steps step{next:02}"));
    Ok(())
}

fn main() -> ExitCode {
    common::finish(parse(std::env::args_os().skip(1)).and_then(run))
}
