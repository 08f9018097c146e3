//! The program that writes the lab. `.ci/lab` builds and grades what it writes.

use std::fs;
use std::path::{Path, PathBuf};

use crate::lab::blank::{blank, find_body};
use crate::lab::common::Stop;
use crate::lab::exercises::{EXERCISES, Exercise, STEPS};
use crate::lab::{parse, write_lab};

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
fn a_blank_holds_its_hint_and_names_itself() {
    let exercise = Exercise { step: 3, file: "a.rs", function: "A::go", hint: "Return one." };
    let blanked = blank("impl A {\n    fn go() -> u8 {\n        1\n    }\n}\n", &exercise);
    let want = "impl A {\n    fn go() -> u8 {\n        // Step 3. Return one.\n        \
                todo!(\"step 3: A::go, in a.rs\")\n    }\n}\n";
    assert_eq!(blanked.unwrap(), want);
}

#[test]
fn the_copy_is_blank_from_the_first_unsolved_step() {
    let dir = Scratch::new("solved");
    write_lab(checkout(), &dir.0, 8).unwrap();
    for Exercise { step, file, function, .. } in EXERCISES {
        let [real, copy] = [checkout(), &dir.0].map(|top| {
            let source = fs::read_to_string(top.join(file)).unwrap();
            source[find_body(&source, function).unwrap()].to_string()
        });
        if *step <= 8 {
            assert_eq!(copy, real);
        } else {
            assert!(copy.contains(&format!("todo!(\"step {step}: {function},")), "{copy}");
        }
    }
    assert!((1..=STEPS).all(|step| EXERCISES.iter().any(|exercise| exercise.step == step)));
}

#[test]
fn a_lab_may_lie_inside_the_crate_that_it_copies() {
    let dir = Scratch::new("inside");
    write_lab(checkout(), &dir.0, STEPS).unwrap();
    for name in ["examples/first", "examples/second"] {
        write_lab(&dir.0, &dir.0.join(name), 0).unwrap();
    }
    let second = dir.0.join("examples/second");
    assert!(!second.join("examples/first").exists() && !second.join("examples/second").exists());
    let manifest = fs::read_to_string(second.join("Cargo.toml")).unwrap();
    assert_eq!(["[workspace]", "dead_code"].map(|key| manifest.matches(key).count()), [1, 1]);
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
fn the_command_line_is_a_folder_and_one_flag() {
    let parsed = |line: &str| parse(line.split(' ').map(Into::into));
    assert_eq!(parsed("here"), Ok(("here".into(), 0)));
    for line in ["here --solved 7", "--solved 7 here", "--solved=7 here"] {
        assert_eq!(parsed(line), Ok(("here".into(), 7)));
    }
    for line in ["", "a b", "--solved 3", "a --solved", "a --solved 13", "a --solved -1", "a -x"] {
        assert!(matches!(parsed(line), Err(Stop::BadFlag(_))), "{line:?}");
    }
    assert!(matches!(parsed("--help"), Err(Stop::Help(_))));
}
