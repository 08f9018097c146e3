//! The starters, which hold only the reading loop, and the commands that build and grade a program.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::common::Stop;
use super::common::terminal::escape;
use super::platform::{Platform, Shell};

const GRADE: &str = "cargo run --example grade --";

/// A first program in one language.
pub struct Starter {
    /// Its name on the command line.
    pub language: &'static str,
    file: &'static str,
    text: &'static str,
}

/// One for each language.
pub static STARTERS: [Starter; 4] = [
    Starter { language: "cpp", file: "engine.cpp", text: include_str!("starters/engine.cpp") },
    Starter { language: "python", file: "engine.py", text: include_str!("starters/engine.py") },
    Starter { language: "rust", file: "engine.rs", text: include_str!("starters/engine.rs") },
    Starter {
        language: "javascript",
        file: "engine.mjs",
        text: include_str!("starters/engine.mjs"),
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
        let (name, commands) = (path.display().to_string(), self.commands(Platform::HERE, dir));
        Ok(format!("Wrote {}. To grade it, from this folder:\n\n{commands}", escape(&name)))
    }

    /// The commands that build and grade this starter, once it is in `dir`.
    pub fn commands(&self, platform: Platform, dir: &Path) -> String {
        let source = dir.join(self.file);
        let run_by = |interpreter: &str| {
            platform
                .commands(|shell| vec![format!("{GRADE} {interpreter} {}", shell.word(&source))])
        };
        match (self.language, platform) {
            ("cpp", _) => cpp_commands(platform, dir, &[source], ""),
            ("rust", _) => platform.commands(|shell| {
                let (source, program) = (shell.word(&source), program(shell, dir));
                let build = format!("rustc --edition 2024 -O {source} -o {program}");
                vec![build, format!("{GRADE} {program}")]
            }),
            ("python", Platform::Unix) => run_by("python3"),
            ("python", Platform::Windows) => {
                run_by("python") + "\n\nIf Windows does not find python, write py in its place."
            }
            _ => run_by("node"),
        }
    }
}

/// The commands that build the C++ `sources` into a program in `dir`, and grade it with `flags`,
/// such as `--quick`. Every source is named, since the shells of Windows do not expand `*.cpp`.
pub fn cpp_commands(platform: Platform, dir: &Path, sources: &[PathBuf], flags: &str) -> String {
    let sources = |shell: Shell| Vec::from_iter(sources.iter().map(|s| shell.word(s))).join(" ");
    let grade = format!("{GRADE} {flags}");
    let commands = platform.commands(|shell| {
        let program = program(shell, dir);
        let build = format!("c++ -std=c++20 -O2 {} -o {program}", sources(shell));
        vec![build, format!("{} {program}", grade.trim_end())]
    });
    if platform == Platform::Unix {
        return commands;
    }
    let visual = platform.commands(|shell| {
        vec![format!(
            "cl /std:c++20 /O2 /EHsc /utf-8 {} /Fe: {}",
            sources(shell),
            program(shell, dir)
        )]
    });
    format!("{commands}\n\nWith Visual Studio, build it in a Developer prompt instead:\n\n{visual}")
}

fn program(shell: Shell, dir: &Path) -> String {
    shell.word(&dir.join(if shell == Shell::Sh { "engine" } else { "engine.exe" }))
}
