//! The program that writes the lab. `.ci/lab` builds and grades what it writes.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::programs::lab::blank::{blank, find_body};
use crate::programs::lab::common::Stop;
use crate::programs::lab::copy::{self, has_array};
use crate::programs::lab::driver::Mode;
use crate::programs::lab::exercises::{EXERCISES, Exercise};
use crate::programs::lab::stages::{Solved, Stage};
use crate::programs::lab::{Task, parse};

fn write_lab(source: &Path, dir: &Path, steps: usize) -> Result<(), Stop> {
    copy::write_lab(source, dir, Solved { array: None, steps })
}

fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A folder that does not exist yet, and is removed afterwards.
struct Scratch(PathBuf);

impl Scratch {
    fn new(name: &str) -> Self {
        let name = format!("lab-{name}-{}", std::process::id());
        Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}

#[track_caller]
fn failure(result: Result<(), Stop>) -> String {
    let Err(Stop::Failed(message)) = result else { panic!("expected a failure, not {result:?}") };
    message
}

#[test]
fn only_code_counts_in_finding_a_body() {
    let body = r##"{ let s = ("}\"}", "\\", r#"}"}"#, '}', '\'', '"', 'é'); /* } */ // }
        if s { t } }"##;
    let source = format!(
        "/// fn f() {{}}\nfn ff() {{}}\nfn f<'a>(x: [&'a u8; 2]) -> [u8; 2] {body}\nfn g() {{}}"
    );
    assert_eq!(&source[find_body(&source, "f").unwrap()], body);
}

#[test]
fn a_function_must_be_there_exactly_once() {
    let source = "impl<T> Run<T> for A<T> {\n    fn go() { 1 }\n}\nimpl AB {\n    fn go() { 2 }\n}\n\
                  trait C {\n    fn stop();\n    fn other() {}\n}";
    assert_eq!(&source[find_body(source, "A::go").unwrap()], "{ 1 }");
    assert_eq!(&source[find_body(source, "AB::go").unwrap()], "{ 2 }");
    assert_eq!(find_body(source, "go").unwrap_err(), "expected one function `go`, but found 2");
    assert!(find_body(source, "B::go").unwrap_err().ends_with("found 0"));
    assert_eq!(find_body(source, "stop").unwrap_err(), "`stop` has no body");
}

#[test]
fn a_blank_names_itself_and_takes_the_blame_for_its_own_lines() {
    let blanked = |source: &str, function| {
        blank(source, &Exercise { stage: Stage::Step(3), file: "a.rs", function, ..EXERCISES[0] })
    };
    let source = "#[track_caller]\nfn f() {\n    1\n}\nfn g() {\n    2\n}\n";
    let want = "fn f() {\n    todo!(\"step 3: f, in a.rs\")\n}\nfn g() {\n    2\n}\n";
    assert_eq!(blanked(source, "f").unwrap(), want);
    assert!(blanked(source, "g").unwrap().starts_with("#[track_caller]\nfn f() {\n    1"));
    let source = "#[track_caller]\nfn record_if_needed() {\n    1\n}\n";
    assert!(blanked(source, "record_if_needed").unwrap().starts_with("#[track_caller]"));
}

#[test]
fn the_copy_is_blank_from_the_first_unsolved_stage_of_each_kind() {
    for (array, last_of_array) in [(None, 7), (Some(2), 2)] {
        let dir = Scratch::new("solved");
        copy::write_lab(checkout(), &dir.0, Solved { array, steps: 8 }).unwrap();
        for Exercise { stage, file, function, .. } in EXERCISES {
            let [real, copy] = [checkout(), &dir.0].map(|top| {
                let source = fs::read_to_string(top.join(file)).unwrap();
                source[find_body(&source, function).unwrap()].to_string()
            });
            if *stage <= Stage::Array(last_of_array) || matches!(stage, Stage::Step(..=8)) {
                assert_eq!(copy, real);
            } else {
                assert!(copy.contains(&format!("todo!(\"{stage}: {function},")), "{copy}");
            }
        }
        assert_eq!(has_array(&dir.0), array.is_some());
        let module = fs::read_to_string(dir.0.join("src/nn/module.rs")).unwrap();
        assert!(module.contains("/// Computes the output.\n    fn forward"));
    }
    let mut stages = Vec::from_iter(EXERCISES.iter().map(|exercise| exercise.stage));
    stages.dedup();
    assert_eq!(stages, Stage::all(true));
}

/// Linux allows a path 4,095 bytes, so here the short names are written and a long one fails.
#[test]
#[cfg(target_os = "linux")]
fn a_failed_write_leaves_nothing_in_the_way() {
    let scratch = Scratch::new("failed");
    let mut dir = scratch.0.clone();
    while dir.as_os_str().len() < 4070 {
        dir.push("dir");
    }
    assert!(failure(write_lab(checkout(), &dir, 0)).contains("too long"));
    assert_eq!(fs::read_dir(dir).unwrap().count(), 0);
}

#[test]
fn a_lab_may_lie_inside_the_crate_that_it_copies() {
    let dir = Scratch::new("inside");
    write_lab(checkout(), &dir.0, 12).unwrap();
    for name in ["examples/first", "examples/second"] {
        write_lab(&dir.0, &dir.0.join(name), 0).unwrap();
    }
    let second = dir.0.join("examples/second");
    assert!(!second.join("examples/first").exists() && !second.join("examples/second").exists());
    let manifest = fs::read_to_string(second.join("Cargo.toml")).unwrap();
    assert_eq!(
        ["[workspace]", "dead_code", "members", "opt-level"]
            .map(|key| manifest.matches(key).count()),
        [1; 4]
    );
}

#[test]
fn nothing_is_overwritten() {
    let dir = Scratch::new("taken");
    let file = dir.0.join("Cargo.toml");
    fs::create_dir_all(&dir.0).unwrap();
    fs::write(&file, "mine").unwrap();
    assert!(failure(write_lab(checkout(), &dir.0, 0)).ends_with("not empty; name a new one"));
    assert!(failure(write_lab(checkout(), &file, 0)).contains("Cargo.toml"));
    failure(write_lab(checkout(), &dir.0.join("new/.."), 0));
    assert_eq!(fs::read_to_string(file).unwrap(), "mine");
    assert_eq!(fs::read_dir(&dir.0).unwrap().count(), 1);
}

#[test]
fn without_the_source_nothing_is_written() {
    let (source, dir) = (Scratch::new("no-source"), Scratch::new("unwritten"));
    assert!(failure(write_lab(&source.0, &dir.0, 0)).contains("math.rs: not found"));
    assert!(!dir.0.exists());
}

#[test]
fn the_command_line_writes_a_lab_or_drives_one() {
    let parsed = |line: &str| parse(line.split(' ').map(Into::into));
    let write = |array, steps| Ok(Task::Write("here".into(), Solved { array, steps }));
    assert_eq!(parsed("here"), write(None, 0));
    for line in ["here --solved 7", "--solved 7 here", "--solved=7 here"] {
        assert_eq!(parsed(line), write(None, 7));
    }
    assert_eq!(parsed("--array here --solved 2"), write(Some(0), 2));
    assert_eq!(parsed("--array-solved 3 here"), write(Some(3), 0));
    let drive = |dir, mode, seconds| Ok(Task::Drive(dir, mode, Duration::from_secs(seconds)));
    assert_eq!(parsed("--watch"), drive(None, Mode::Watch, 10));
    assert_eq!(parsed("--hint here --patience 3"), drive(Some("here".into()), Mode::Hint, 3));
    let writing = ["", "a b", "--solved 3", "a --solved", "a --solved 13", "a --solved -1", "a -x"];
    let others = ["a --array-solved 8", "--check --hint", "--check --array", "a --patience 3"];
    for line in writing.into_iter().chain(others) {
        assert!(matches!(parsed(line), Err(Stop::BadFlag(_))), "{line:?}");
    }
    assert!(matches!(parsed("--help"), Err(Stop::Help(_))));
}
