//! Writing the student's copy of the crate.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::blank::blank;
use super::common::Stop;
use super::exercises::EXERCISES;
use super::stages::{Solved, Stage};

/// The crate's files and folders. Anything else beside them is the user's own.
const FILES: [&str; 7] =
    ["Cargo.toml", "Cargo.lock", "LICENSE", "NOTES.md", "README.md", ".gitignore", ".rustfmt.toml"];
const FOLDERS: [&str; 4] = ["src", "tests", "examples", "benches"];

/// The contents of each file, by its path within the crate.
type Files = BTreeMap<PathBuf, Vec<u8>>;

/// `cargo lab`: this program again, as a crate that does not depend on the student's library.
const DRIVER: [(&str, &str); 3] = [
    (".cargo/config.toml", "[alias]\nlab = \"run --quiet --package driver --\"\n"),
    (
        "driver/Cargo.toml",
        "[package]\nname = \"driver\"\nversion = \"0.1.0\"\nedition = \"2024\"\npublish = false\n",
    ),
    (
        "driver/src/main.rs",
        r#"//! `cargo lab`. It is a crate of its own, so that it runs even when yours does not compile.

// All that examples/common asks of ndgrad is a type `io::Error`, and std has one too.
extern crate std as ndgrad;

#[allow(dead_code)]
#[path = "../../examples/course/lab/main.rs"]
mod lab;

fn main() -> std::process::ExitCode {
    lab::start(concat!(env!("CARGO_MANIFEST_DIR"), "/..").as_ref())
}
"#,
    ),
];

/// The file that says whether the tuned code runs by default, and how it says yes and no.
const SETTINGS: &str = "src/kernel/settings.rs";
const TUNED: &str = r#""NDGRAD_KERNELS", true, "on""#;
const PLAIN: &str = r#""NDGRAD_KERNELS", false, "off""#;

/// Writes the lab into `dir`, from the crate in `source`.
pub fn write_lab(source: &Path, dir: &Path, solved: Solved) -> Result<(), Stop> {
    check_is_free(dir)?;
    // All is read before anything is written, since `dir` may lie inside `source`.
    let mut files = read_crate(source)?;
    for exercise in EXERCISES.iter().filter(|exercise| !solved.includes(exercise.stage)) {
        edit(&mut files, source, exercise.file, |text| blank(text, exercise))?;
    }
    if solved.array.is_some() {
        edit(&mut files, source, SETTINGS, switch_to_plain_code)?;
    }
    // On a trait's method, the attribute holds for the student's `forward` too: see `blank`.
    if !solved.includes(Stage::Step(10)) {
        let own_line =
            |text: &str| Ok(text.replacen("#[track_caller]\n    fn forward", "fn forward", 1));
        edit(&mut files, source, "src/nn/module.rs", own_line)?;
    }
    edit(&mut files, source, "Cargo.toml", manifest)?;
    files.extend(DRIVER.map(|(path, text)| (path.into(), text.into())));
    write_all(&files, dir).inspect_err(|_| remove_all(&files, dir))
}

/// Whether the lab in `dir` was written with `--array`.
pub fn has_array(dir: &Path) -> bool {
    fs::read_to_string(dir.join(SETTINGS)).is_ok_and(|text| text.contains(PLAIN))
}

/// The lab that the current folder lies in.
pub fn enclosing_lab() -> Option<PathBuf> {
    std::env::current_dir().ok()?.ancestors().find(|dir| is_lab(dir)).map(PathBuf::from)
}

/// Whether [`write_lab`] wrote `dir`.
pub fn is_lab(dir: &Path) -> bool {
    dir.join("driver/Cargo.toml").exists() && dir.join("tests/steps.rs").exists()
}

fn switch_to_plain_code(text: &str) -> Result<String, String> {
    let text = text.replace(TUNED, PLAIN);
    if text.contains(PLAIN) { Ok(text) } else { Err(format!("there is no {TUNED}")) }
}

fn write_all(files: &Files, dir: &Path) -> Result<(), Stop> {
    for (path, contents) in files {
        let path = dir.join(path);
        let folder = path.parent().unwrap_or(dir);
        fs::create_dir_all(folder).map_err(|error| Stop::file(folder, error))?;
        fs::write(&path, contents).map_err(|error| Stop::file(&path, error))?;
    }
    Ok(())
}

/// Takes back a write that failed, so that `dir` is empty for the next try.
fn remove_all(files: &Files, dir: &Path) {
    for path in files.keys() {
        _ = fs::remove_file(dir.join(path));
        for folder in path.ancestors().skip(1).filter(|folder| *folder != Path::new("")) {
            _ = fs::remove_dir(dir.join(folder));
        }
    }
}

fn check_is_free(dir: &Path) -> Result<(), Stop> {
    // Until `new` exists, `new/..` does not either, and so would pass for a free name.
    if let Some(path) = dir.ancestors().find(|path| path.ends_with("..")) {
        fs::metadata(path).map_err(|error| Stop::file(path, error))?;
    }
    match fs::read_dir(dir).map(|mut entries| entries.next()) {
        Ok(Some(_)) => Err(Stop::file(dir, "this folder is not empty; name a new one")),
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Stop::file(dir, error)),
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
            files.insert(name, fs::read(&path).map_err(|error| Stop::file(&path, error))?);
            continue;
        }
        for entry in fs::read_dir(&path).map_err(|error| Stop::file(&path, error))? {
            let entry = entry.map_err(|error| Stop::file(&path, error))?;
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
        return Err(Stop::file(
            &path,
            "not found; the lab needs the source that it was built from",
        ));
    };
    let text = str::from_utf8(contents).map_err(|error| Stop::file(&path, error))?;
    *contents = change(text).map_err(|problem| Stop::file(&path, problem))?.into_bytes();
    Ok(())
}

/// The manifest of a crate that builds quietly and soon, wherever it lies.
fn manifest(text: &str) -> Result<String, String> {
    const LINTS: &str = "[lints.rust]";
    const QUIET: &str = "
# A blank function uses neither its arguments nor its helpers. Delete these lines when you finish.
dead_code = \"allow\"
unused_imports = \"allow\"
unused_mut = \"allow\"
unused_variables = \"allow\"";
    const MEMBERS: &str = "members = [\"driver\"]";
    const PROFILE: &str = "[profile.dev]
# The shortest way from an edit to its test. Train with --release.
opt-level = 0
incremental = true
# A panic still names its line; turn this on for a debugger or a backtrace's lines.
debug = false";
    if !text.contains(LINTS) {
        return Err(format!("there is no {LINTS} table"));
    }
    let mut text = text.replace(QUIET, "").replacen(LINTS, &format!("{LINTS}{QUIET}"), 1);
    // Without this table, which `cargo package` removes, an enclosing workspace would claim the copy.
    if !text.contains("[workspace]") {
        text += "\n[workspace]\n";
    }
    if !text.contains(MEMBERS) {
        text = text.replacen("[workspace]", &format!("[workspace]\n{MEMBERS}"), 1);
    }
    if let Some(start) = text.find("[profile.dev]") {
        let end = text[start..].find("\n\n").map_or(text.len(), |len| start + len);
        text.replace_range(start..end, PROFILE);
    }
    Ok(text)
}
