//! Keeps both parts of the course true. Their Rust blocks run as doctests; this checks their links.

use std::fs;
use std::path::{Path, PathBuf};

use crate::programs::lab::{exercises, stages};

const NOTES: &str = include_str!("../../../NOTES.md");
const PART_TWO: &str = include_str!("../../../examples/course/PART2.md");

/// Each part's folder, from which its links start, and its text.
const PARTS: [(&str, &str); 2] = [("", NOTES), ("examples/course", PART_TWO)];

/// The lines outside code blocks.
fn prose(part: &str) -> impl Iterator<Item = &str> {
    part.split("```").step_by(2).flat_map(str::lines)
}

/// The text and the target of each link.
fn links(part: &'static str) -> Vec<(&'static str, &'static str)> {
    let in_line = |line: &'static str| {
        line.match_indices("](").map(move |(at, _)| {
            let (text, target) = (&line[..at], &line[at + 2..]);
            (text.rsplit('[').next().unwrap(), target.split(')').next().unwrap())
        })
    };
    prose(part).flat_map(in_line).collect()
}

/// GitHub's anchor for a heading.
fn anchor(heading: &str) -> String {
    let kept = heading.chars().filter(|&c| c.is_alphanumeric() || c == ' ' || c == '-');
    format!("#{}", String::from_iter(kept).trim().to_lowercase().replace(' ', "-"))
}

fn has_heading(part: &str, wanted: &str) -> bool {
    prose(part).filter(|line| line.starts_with('#')).any(|line| anchor(line) == wanted)
}

fn path(folder: &str, file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join(file)
}

#[test]
fn every_link_leads_somewhere() {
    // The published package leaves the benchmarks out.
    let is_left_out = |target: &str| target.contains("benches/") && !path("", "benches").exists();
    for (folder, part) in PARTS {
        let leads_somewhere = |target: &str| match target.find('#').map(|at| target.split_at(at)) {
            Some(("", heading)) => has_heading(part, heading),
            Some((file, heading)) => {
                fs::read_to_string(path(folder, file)).is_ok_and(|text| has_heading(&text, heading))
            }
            None => path(folder, target).exists(),
        };
        let mut broken = links(part);
        broken.retain(|(_, target)| !leads_somewhere(target) && !is_left_out(target));
        assert_eq!(broken, []);
    }
}

#[test]
fn the_lab_names_chapters_that_exist() {
    for (_, chapter, file) in stages::ARRAY {
        let text = fs::read_to_string(path("", file)).unwrap();
        assert!(has_heading(&text, &anchor(chapter)), "{file} lacks {chapter}");
    }
}

#[test]
fn a_linked_name_is_defined_in_that_file() {
    let all = PARTS
        .into_iter()
        .flat_map(|(folder, part)| links(part).into_iter().map(move |link| (folder, link)));
    let named = Vec::from_iter(all.filter(|(_, (text, _))| text.starts_with('`')));
    assert!(named.len() > exercises::EXERCISES.len());
    for (folder, (text, file)) in named {
        let source = fs::read_to_string(path(folder, file)).unwrap();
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
    let links = links(NOTES);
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
