//! Keeps NOTES.md true. Its Rust blocks run as doctests; this checks its links.

use std::fs;
use std::path::Path;

use crate::programs::lab::exercises;

const NOTES: &str = include_str!("../../../NOTES.md");

/// The lines outside code blocks.
fn prose() -> impl Iterator<Item = &'static str> {
    NOTES.split("```").step_by(2).flat_map(str::lines)
}

/// The text and the target of each link.
fn links() -> Vec<(&'static str, &'static str)> {
    let in_line = |line: &'static str| {
        line.match_indices("](").map(move |(at, _)| {
            let (text, target) = (&line[..at], &line[at + 2..]);
            (text.rsplit('[').next().unwrap(), target.split(')').next().unwrap())
        })
    };
    prose().flat_map(in_line).collect()
}

/// GitHub's anchor for a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|&c| c.is_alphanumeric() || c == ' ' || c == '-');
    format!("#{}", String::from_iter(kept).trim().to_lowercase().replace(' ', "-"))
}

#[test]
fn every_link_leads_somewhere() {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    let anchors = Vec::from_iter(prose().filter(|line| line.starts_with('#')).map(anchor));
    // The published package leaves the benchmarks out.
    let is_left_out =
        |target: &str| target.starts_with("benches/") && !top.join("benches").exists();
    let mut broken = links();
    broken.retain(|(_, target)| {
        !anchors.contains(&target.to_string()) && !top.join(target).exists() && !is_left_out(target)
    });
    assert_eq!(broken, []);
}

#[test]
fn a_linked_name_is_defined_in_that_file() {
    let named = Vec::from_iter(links().into_iter().filter(|(text, _)| text.starts_with('`')));
    assert!(named.len() > exercises::EXERCISES.len());
    for (text, file) in named {
        let source = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap();
        let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
        let words = code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'));
        let words = Vec::from_iter(words);
        let path = text.trim_matches('`');
        let (owner, name) = path.split_once("::").unwrap_or((path, path));
        let defines = |pair: &[&str]| {
            matches!(pair[0], "fn" | "struct" | "enum" | "trait") && pair[1] == name
        };
        assert!(words.contains(&owner) && words.windows(2).any(defines), "{file} lacks {text}");
    }
}

#[test]
fn every_exercise_of_the_lab_is_linked() {
    let links = links();
    for exercise in exercises::EXERCISES {
        let text = format!("`{}`", exercise.function);
        assert!(
            links.contains(&(&text, exercise.file)),
            "no link from {text} to {}",
            exercise.file
        );
    }
}

/// The files that the table under "The files to read" links to.
fn files_to_read() -> Vec<&'static str> {
    let section = NOTES.split("# The files to read").nth(1).unwrap().split("\n#").next().unwrap();
    let rows = section.lines().filter(|line| line.starts_with('|'));
    rows.flat_map(|row| row.split("](").skip(1))
        .map(|rest| rest.split(')').next().unwrap())
        .collect()
}

#[test]
fn the_files_to_read_are_whole_short_and_plain() {
    let (top, files) = (Path::new(env!("CARGO_MANIFEST_DIR")), files_to_read());
    let course = ["array", "autograd", "ops", "nn"].into_iter().flat_map(|folder| {
        let names = fs::read_dir(top.join("src").join(folder)).unwrap();
        names.map(move |file| format!("src/{folder}/{}", file.unwrap().file_name().display()))
    });
    let blanks = exercises::EXERCISES.iter().map(|exercise| exercise.file.to_string());
    for file in course.chain(blanks).filter(|file| file.starts_with("src") && file.ends_with(".rs"))
    {
        assert!(files.contains(&&file[..]), "{file} is not on the list");
    }
    let mut total = 0;
    for file in files {
        let source = fs::read_to_string(top.join(file)).unwrap();
        let lines = source.lines().map(str::trim);
        let code = Vec::from_iter(lines.filter(|line| !line.is_empty() && !line.starts_with("//")));
        for tuning in ["kernel", "inline(always)", "unsafe", "stale"] {
            assert!(!code.concat().contains(tuning), "{file} has `{tuning}` in it");
        }
        total += code.len();
    }
    println!("{total} lines of code");
    assert!(total <= 2200, "the list has {total} lines of code");
}
