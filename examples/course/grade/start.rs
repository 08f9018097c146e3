//! The starters: programs that hold only the reading loop.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::Path;

use super::common::Stop;
use super::common::terminal::escape;

/// A first program in one language.
pub struct Starter {
    /// Its name on the command line.
    pub language: &'static str,
    file: &'static str,
    text: &'static str,
    /// The compiler and its flags. Python has none.
    compiler: Option<&'static str>,
}

/// One for each language.
pub static STARTERS: [Starter; 3] = [
    Starter {
        language: "cpp",
        file: "engine.cpp",
        text: include_str!("starters/engine.cpp"),
        compiler: Some("c++ -std=c++17 -O2"),
    },
    Starter {
        language: "python",
        file: "engine.py",
        text: include_str!("starters/engine.py"),
        compiler: None,
    },
    Starter {
        language: "rust",
        file: "engine.rs",
        text: include_str!("starters/engine.rs"),
        compiler: Some("rustc --edition 2024 -O"),
    },
];

impl Starter {
    /// Writes the starter into `dir`, never over a file, and says how to build and grade it.
    pub fn write(&self, dir: &Path) -> Result<String, Stop> {
        fs::create_dir_all(dir).map_err(|error| Stop::file(dir, error))?;
        let path = dir.join(self.file);
        let written =
            File::create_new(&path).and_then(|mut file| file.write_all(self.text.as_bytes()));
        written.map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => Stop::file(&path, "this file exists; name another folder"),
            _ => Stop::file(&path, error),
        })?;
        let (source, program) = (quoted(&path), quoted(&dir.join("engine")));
        let grade = "cargo run --example grade --";
        let command = match self.compiler {
            Some(compiler) => format!("{compiler} {source} -o {program} && {grade} {program}"),
            None => format!("{grade} python3 {source}"),
        };
        Ok(format!("Wrote {source}. To grade it, from this folder:\n\n  {command}"))
    }
}

/// A path as one word of a shell's command line.
fn quoted(path: &Path) -> String {
    let text = escape(&path.display().to_string());
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
