//! Runs an example in a process of its own, for its output and exit status.
//!
//! Cargo does not promise a test that the examples are built. So this test binary starts itself
//! again, to run [`an_example_run_as_a_process_shows_its_help`] alone, which then acts as one.

use std::env;
use std::io::{BufRead, BufReader, Read, stdin};
use std::path::Path;
use std::process::{self, Child, Command, ExitCode, Stdio};

use crate::programs::{gpt, mnist, moons};
use crate::words;

const COMMAND_LINE: &str = "NDGRAD_TEST_COMMAND_LINE";
/// What the child prints between the test harness's output and the example's.
const READY: &str = "ready";

#[test]
fn an_example_run_as_a_process_shows_its_help() {
    if let Ok(line) = env::var(COMMAND_LINE) {
        act_as_example(&line);
    }
    assert!(output(Path::new("."), "mnist --help").starts_with("Trains a network"));
}

fn act_as_example(line: &str) -> ! {
    println!("{READY}");
    stdin().read_to_end(&mut Vec::new()).unwrap();
    let mut words = words(line);
    let code = match words.next().unwrap().to_str() {
        Some("mnist") => {
            mnist::common::finish(mnist::flags::Flags::parse(words).and_then(mnist::run))
        }
        Some("gpt") => gpt::common::finish(gpt::flags::Flags::parse(words).and_then(gpt::run)),
        _ => moons::main(),
    };
    process::exit((0..=u8::MAX).find(|&status| code == ExitCode::from(status)).unwrap().into())
}

fn start(folder: &Path, line: &str) -> Child {
    Command::new(env::current_exe().unwrap())
        .args(["--exact", "process::an_example_run_as_a_process_shows_its_help", "--nocapture"])
        .env(COMMAND_LINE, line)
        .current_dir(folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

/// Runs a command line in `folder`, and gives its status, output and errors. Unless `is_read`,
/// its output goes to a pipe that is already closed.
pub fn run(folder: &Path, line: &str, is_read: bool) -> (i32, String, String) {
    let mut child = start(folder, line);
    let mut pipe = BufReader::new(child.stdout.take().unwrap());
    assert!((&mut pipe).lines().any(|line| line.unwrap().ends_with(READY)));
    child.stdout = is_read.then(|| pipe.into_inner());
    let done = child.wait_with_output().unwrap();
    let [out, err] = [done.stdout, done.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (done.status.code().unwrap(), out, err)
}

/// The output of a run that must succeed, with no progress bar and no colour.
#[track_caller]
pub fn output(folder: &Path, line: &str) -> String {
    let (status, out, err) = run(folder, line, true);
    assert_eq!((status, &*err), (0, ""), "{line}");
    assert!(!out.contains('\x1b'), "{out}");
    out
}

/// The output of a run that must end with this status and one line that holds `expected`.
#[track_caller]
pub fn refused(folder: &Path, line: &str, expected_status: i32, expected: &str) -> String {
    let (status, out, err) = run(folder, line, true);
    assert_eq!((status, err.lines().count()), (expected_status, 1), "{line}: {err}");
    assert!(err.starts_with("error: ") && err.contains(expected), "{line}: {err}");
    out
}

/// Kills a run as soon as it has printed a line that starts with `report`.
pub fn interrupt(folder: &Path, line: &str, report: &str) {
    let mut child = start(folder, line);
    drop(child.stdin.take());
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let has_reported = lines.any(|line| line.unwrap().starts_with(report));
    child.kill().unwrap();
    assert!(has_reported && !child.wait().unwrap().success());
}
