//! The lab: writes a copy of this crate with functions left blank, and grades what you fill in.
//!
//! ```text
//! cargo run --example lab -- ../my-ndgrad --array
//! cd ../my-ndgrad
//! cargo lab --watch
//! ```
//!
//! The copy is made from the real source, so there is no second engine to keep up to date.

pub mod blank;
#[path = "../checklist.rs"]
mod checklist;
#[path = "../../common/mod.rs"]
pub mod common;
pub mod copy;
pub mod driver;
pub mod exercises;
pub mod failure;
pub mod runner;
pub mod stages;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use common::Stop;
use common::args::Args;
use common::terminal::{escape, say};
use driver::Mode;
use exercises::EXERCISES;
use stages::{STEPS, Solved, Stage, array_stages_through};

const HELP: &str = "\
Writes a copy of ndgrad in which the functions of the twelve steps are blank.

Usage: cargo run --example lab -- DIR [--solved K] [--array] [--array-solved S]

  DIR               a folder that is empty or does not exist yet
  --solved K        leave steps 1 to K filled in (0 to 12; the default is 0)
  --array           blank the array's seven stages too, which come before step 1.
                    The copy then runs on your loops, and not on the tuned ones
  --array-solved S  --array, filled in up to and with the stage S: strides, views,
                    odometer, zip, reduce, naive-matmul or blocked-matmul

Then, in the copy:

  cargo lab --check   show the checklist, and the first failure
  cargo lab --watch   do that each time you save
  cargo lab --hint    give a nudge; asked again, give the recipe
  --patience SECONDS  how long a test may take (10; twelve times that in step 12)

`cargo test --test steps step01` grades step 1 alone, and `array01` the stage
strides. NOTES.md has a chapter on each.";

/// What the command line asks for.
#[derive(Debug, PartialEq)]
pub enum Task {
    /// Write a lab into this folder.
    Write(PathBuf, Solved),
    /// Grade the lab in this folder, or else the one that we are in, with this long for each test.
    Drive(Option<PathBuf>, Mode, Duration),
}

/// The task, from the words after the program's name.
pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Task, Stop> {
    const WITH_VALUE: [&str; 3] = ["--solved", "--array-solved", "--patience"];
    let (mut dirs, mut modes, mut array, mut flags) = (Vec::new(), Vec::new(), None, Vec::new());
    for word in words {
        match word.to_str() {
            _ if flags.last().is_some_and(|last| WITH_VALUE.iter().any(|name| last == name)) => {
                flags.push(word)
            }
            Some("--array") => array = Some(0),
            Some("--check") => modes.push(Mode::Check),
            Some("--watch") => modes.push(Mode::Watch),
            Some("--hint") => modes.push(Mode::Hint),
            _ if word.as_encoded_bytes().starts_with(b"-") => flags.push(word),
            _ => dirs.push(PathBuf::from(word)),
        }
    }
    let args = Args::parse(flags, &WITH_VALUE, HELP)?;
    let steps = args.whole("--solved", 0..=STEPS.len())?;
    let wanted = "a stage's name, or a whole number from 0 to 7";
    let array = args.value("--array-solved", wanted, array_stages_through)?.or(array);
    let patience = args.whole("--patience", 1..=3600)?;
    let bad = |problem: &str| Err(Stop::BadFlag(problem.into()));
    match (&modes[..], &dirs[..]) {
        ([], [dir]) if patience.is_none() && !dir.as_os_str().is_empty() => {
            Ok(Task::Write(dir.clone(), Solved { array, steps: steps.unwrap_or(0) }))
        }
        ([], _) if patience.is_some() => bad("--patience goes with --check, --watch or --hint"),
        ([], _) => bad("name one folder to write the lab into, or give --check, --watch or --hint"),
        _ if array.or(steps).is_some() => bad("--solved and --array are for writing a new lab"),
        ([mode], [] | [_]) => {
            Ok(Task::Drive(dirs.pop(), *mode, Duration::from_secs(patience.unwrap_or(10))))
        }
        _ => bad("give one of --check, --watch and --hint, and at most one folder"),
    }
}

fn welcome(dir: &Path, solved: Solved) {
    say(format!("The lab is in {}.", escape(&dir.display().to_string())));
    match Stage::all(true).into_iter().find(|&stage| !solved.includes(stage)) {
        None => say("Every step is filled in."),
        Some(next) => {
            say(format!("\nRead {}, and write:", next.chapter()));
            for exercise in EXERCISES.iter().filter(|exercise| exercise.stage == next) {
                say(format!("  {:24} in {}", exercise.function, exercise.file));
            }
        }
    }
    say("\nIn that folder:
  cargo lab --check    shows the checklist, and the first failure
  cargo lab --watch    does that each time you save
  cargo lab --hint     gives a nudge; asked again, it gives the recipe");
}

/// Does the task. False if a check found something still to do.
fn run(source: &Path, task: Task) -> Result<bool, Stop> {
    match task {
        Task::Write(dir, solved) => {
            copy::write_lab(source, &dir, solved)?;
            welcome(&dir, solved);
            Ok(true)
        }
        Task::Drive(dir, mode, patience) => match dir.or_else(copy::enclosing_lab) {
            Some(dir) if copy::is_lab(&dir) => driver::drive(&dir, mode, patience),
            Some(dir) => Err(Stop::file(&dir, "there is no lab here; see --help to write one")),
            None => Err(Stop::BadFlag("this folder is not a lab; name one, or write one".into())),
        },
    }
}

/// The whole program, for the crate in `source`. A copy's `cargo lab` starts here too.
pub fn start(source: &Path) -> ExitCode {
    match parse(std::env::args_os().skip(1)).and_then(|task| run(source, task)) {
        Ok(false) => ExitCode::FAILURE,
        outcome => common::finish(outcome.map(drop)),
    }
}

fn main() -> ExitCode {
    start(Path::new(env!("CARGO_MANIFEST_DIR")))
}
