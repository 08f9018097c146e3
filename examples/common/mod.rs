//! What the examples need and you need not read: flags, printing and a plot.

#![allow(dead_code, reason = "each example uses its own part of this")]

pub mod args;
pub mod plot;
pub mod terminal;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// Why an example ends early.
#[derive(Debug, PartialEq)]
pub enum Stop {
    /// The user asked for this help text. Status 0.
    Help(&'static str),
    /// A file or the training went wrong. Status 1.
    Failed(String),
    /// The command line is wrong. Status 2.
    BadFlag(String),
}

impl Stop {
    /// A failure that names the file at fault.
    pub fn file(path: &Path, cause: impl Display) -> Self {
        Self::Failed(format!("{}: {cause}", path.display()))
    }
}

// The lab's driver compiles this file with no ndgrad, so this type is all that it may use of it.
impl From<ndgrad::io::Error> for Stop {
    fn from(error: ndgrad::io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

/// Refuses a `--save` that names one of the files that a run learns from, by any spelling or link.
pub fn check_save(save: &Path, inputs: &[PathBuf]) -> Result<(), Stop> {
    #[cfg(unix)]
    let identity = |path: &Path| {
        use std::os::unix::fs::MetadataExt;
        path.metadata().ok().map(|file| (file.dev(), file.ino()))
    };
    #[cfg(not(unix))]
    let identity = |path: &Path| path.canonicalize().ok();

    let target = identity(save);
    if let Some(input) = inputs.iter().find(|input| target.is_some() && identity(input) == target) {
        let input = input.display();
        return Err(Stop::BadFlag(format!(
            "--save would overwrite {input}, which is to be trained on"
        )));
    }
    Ok(())
}

/// Turns the outcome of an example into its exit status, with one line about any error.
pub fn finish(outcome: Result<(), Stop>) -> ExitCode {
    if let Err(Stop::Help(text)) = outcome {
        terminal::say(text);
    }
    let (status, message) = match (outcome, terminal::output_error()) {
        (Err(Stop::BadFlag(message)), _) => (2, format!("{message} (see --help)")),
        (Err(Stop::Failed(message)), _) => (1, message),
        // A reader such as `head` may leave when it likes. A full disk is another matter.
        (_, Some(error)) if error.kind() != io::ErrorKind::BrokenPipe => {
            (1, format!("cannot write to standard output: {error}"))
        }
        _ => return ExitCode::SUCCESS,
    };
    let _ = writeln!(io::stderr(), "error: {}", terminal::escape(&message));
    ExitCode::from(status)
}
