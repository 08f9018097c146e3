//! The solution: how its one source is cut by stage. `.ci/grade` builds and grades the results.

use std::fs;

use crate::programs::grade::common::Stop;
use crate::programs::grade::flags::{Task, parse};
use crate::programs::grade::solution::{SOURCES, cut, files, write};
use crate::programs::grade::stages::{Stage, all, command_of, definitions};
use crate::{folder, words};

fn stage(name: &str) -> &'static Stage {
    Stage::find(name).unwrap()
}

#[test]
fn a_line_is_kept_if_every_marker_around_it_agrees() {
    let source = "a\n//> views\nb\n/* before ops\nc\nd  //> matmul\n*/\n//< views\ne  //> ops\n";
    assert_eq!(cut(source, stage("scalars")), "a\n");
    assert_eq!(cut(source, stage("views")), "a\nb\nc\n");
    assert_eq!(cut(source, stage("engine")), "a\nb\nc\nd\n");
    assert_eq!(cut(source, stage("ops")), "a\nb\ne\n");
    assert_eq!(cut(&source.replace('\n', "\r\n"), stage("ops")), "a\nb\ne\n");
}

#[test]
fn until_takes_lines_away_and_from_adds_them() {
    let source = "a\n/* from ops\nb\n*/\n//> until ops\nc\n//< until ops\n";
    assert_eq!(cut(source, stage("engine")), "a\nc\n");
    assert_eq!(cut(source, stage("ops")), "a\nb\n");
}

#[test]
fn markers_must_pair_up_and_name_stages() {
    for source in ["//> ops", "//< ops", "//> ops\n//< views", "//> ops\n*/", "a  //> opps"] {
        assert!(std::panic::catch_unwind(|| cut(source, stage("ops"))).is_err(), "{source}");
    }
}

#[test]
fn every_file_of_the_source_is_listed() {
    let dir = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/course/solution");
    for folder in ["", "part2/"] {
        for entry in fs::read_dir(format!("{dir}/{folder}")).unwrap() {
            let name = format!("{folder}{}", entry.unwrap().file_name().to_string_lossy());
            if name.ends_with("pp") {
                assert!(SOURCES.iter().any(|&(_, path, _)| path == name), "{name}");
            }
        }
    }
}

#[test]
fn a_stage_has_each_command_so_far_once_and_none_that_come_later() {
    for now in all() {
        let text: String = files(now).into_values().collect();
        for definition in definitions().filter(|definition| definition.usage != "reset") {
            let word = command_of(definition.usage);
            let is_due = stage(definition.stage).number <= now.number;
            let entries = text.matches(&format!("\n    {{\"{word}\",")).count();
            assert_eq!(entries, usize::from(is_due), "{word} at {}", now.name);
        }
        for (word, first) in [("Array", "views"), ("Tensor", "engine"), ("NoGrad", "training")] {
            let is_due = stage(first).number <= now.number;
            assert_eq!(text.contains(word), is_due, "{word} at {}", now.name);
        }
    }
}

#[test]
fn cutting_leaves_no_trace_and_no_missing_header() {
    for stage in all() {
        let files = files(stage);
        for (name, text) in &files {
            for trace in ["//>", "//<", "/* before", "/* from", "\n*/", "\n\n\n", " \n"] {
                assert!(!text.contains(trace), "{name} at {}: {trace:?}", stage.name);
            }
            for header in text.lines().filter_map(|line| line.strip_prefix("#include \"")) {
                assert!(files.contains_key(header.trim_end_matches('"')), "{name}: {header}");
            }
        }
    }
}

#[test]
fn it_is_written_whole_or_not_at_all_and_never_over_a_file() {
    let dir = folder("solution");
    fs::write(dir.join("views.cpp"), "mine").unwrap();
    assert!(write(stage("views"), &dir).is_err());
    assert_eq!(fs::read_to_string(dir.join("views.cpp")).unwrap(), "mine");
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 1);

    let dir = dir.join("new");
    let Ok(message) = write(stage("second"), &dir) else { panic!("the folder is new") };
    for (name, text) in files(stage("second")) {
        assert_eq!(fs::read_to_string(dir.join(name)).unwrap(), text);
        assert_eq!(message.contains(name), name.ends_with(".cpp"), "{name}");
    }
    assert!(message.contains("c++ -std=c++20") && message.contains("--stage second"), "{message}");
}

#[test]
fn from_speed_on_the_fast_loops_and_flags_take_the_place_of_the_plain() {
    for (name, is_fast) in [("second", false), ("speed", true), ("gpt-run", true)] {
        let files = files(stage(name));
        assert_eq!(files["matmul.cpp"].contains("tile_rows"), is_fast, "{name}");
        assert_eq!(files["array.hpp"].contains("Array zip("), !is_fast, "{name}");
        let dir = folder(&format!("solution-{name}"));
        let Ok(message) = write(stage(name), &dir) else { panic!("the folder is empty") };
        assert_eq!(message.contains("-O3 -march=native"), is_fast, "{message}");
        assert_eq!(message.contains("--part 2"), is_fast, "{message}");
    }
}

#[test]
fn the_flag_takes_a_name_or_a_number_and_a_folder() {
    for line in ["--solution engine dir", "--solution 7 dir"] {
        let Ok(Task::Solution(stage, dir)) = parse(words(line)) else { panic!("{line}") };
        assert_eq!((stage.name, dir.to_str()), ("engine", Some("dir")));
    }
    for rest in ["", "ops", "opps dir", "0 dir", "ops dir more", "--quick ops dir"] {
        let outcome = parse(words(&format!("--solution {rest}")));
        assert!(matches!(outcome, Err(Stop::BadFlag(_))), "{rest}");
    }
}
