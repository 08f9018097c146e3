//! Reading what a failed test printed: what happened, why, and in which of the student's functions.

use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use super::blank::find_body;
use super::checklist::wrap;
use super::exercises::{EXERCISES, Exercise};
use super::stages::Stage;

/// One failure, in the parts that the driver shows. Any of them may be empty.
#[derive(Default)]
pub struct Failure {
    /// What happened, in lines that are ready to show.
    pub what: String,
    /// The likely mistake.
    pub advice: String,
    /// The last lines that the student's code printed.
    pub printed: String,
    /// The exercise at fault, if the failure tells.
    pub exercise: Option<&'static Exercise>,
    /// The line that panicked, unless it is a test's.
    pub place: Option<String>,
}

impl Failure {
    fn plain(what: &str, advice: &str) -> Self {
        Self { what: wrap(what, 0), advice: advice.into(), ..Self::default() }
    }

    /// A test that did not end.
    pub fn hung(limit: Duration) -> Self {
        Self::plain(
            &format!("Your code was still running after {} s, and was stopped.", limit.as_secs()),
            "An endless loop: look for one whose condition never changes. If your code is only \
             slow, raise --patience.",
        )
    }

    /// From the `output` of a test of `stage`, in the lab in `dir`.
    pub fn read(dir: &Path, stage: Stage, output: &str) -> Self {
        if output.contains("has overflowed its stack") {
            return Self::overflow(stage);
        }
        if output.contains("memory allocation of") {
            return Self::plain(
                "Your code ran out of memory, and was stopped.",
                "An endless loop that keeps adding to a list, or a size that is far too large.",
            );
        }
        let Some((before, panic)) = output.rsplit_once(" panicked at ") else {
            return Self::plain("Your code ended the test's process, without a panic.", "");
        };
        let (place, message) = panic.split_once(":\n").unwrap_or((panic, ""));
        let is_message = |line: &&str| !line.is_empty() && !line.starts_with("note: run with");
        let message = Vec::from_iter(message.lines().take_while(is_message)).join("\n");
        // The test harness ends the line of a failed test with a report of its own.
        let message = message.split(&format!("\n{}::", stage.module())).next().unwrap_or_default();
        Self { printed: printed(before), ..Self::panic(dir, stage, place, message) }
    }

    fn overflow(stage: Stage) -> Self {
        let what = "Your code overflowed the stack: its calls nest too deeply.";
        if stage != Stage::Step(8) {
            return Self::plain(
                what,
                "A function calls itself, and never reaches a case that stops.",
            );
        }
        let advice = "A recursive sort makes one nested call for each op, and a graph can be far \
                      deeper than the call stack. Keep the tensors to visit in a Vec of your own.";
        Self { exercise: named("topological_sort", stage), ..Self::plain(what, advice) }
    }

    fn panic(dir: &Path, stage: Stage, place: &str, message: &str) -> Self {
        if let Some(blank) = message.strip_prefix("not yet implemented: ")
            && let Some(exercise) = EXERCISES.iter().find(|exercise| {
                blank.starts_with(&format!("{}: {},", exercise.stage, exercise.function))
            })
        {
            let what = format!("`{}` is still blank. Write it next.", exercise.function);
            return Self { exercise: Some(exercise), ..Self::plain(&what, "") };
        }
        if let Some(failure) = Self::wrong_gradient_shape(stage, message) {
            return failure;
        }
        let place = &in_crate(place);
        if !place.starts_with("tests") {
            let failure = Self::plain(&format!("A panic: {message}"), "");
            return Self {
                exercise: exercise_at(dir, place),
                place: Some(place.into()),
                ..failure
            };
        }
        let (what, advice) = message.split_once("\nhint: ").unwrap_or((message, ""));
        let subject = if advice.is_empty() { what } else { advice };
        let subject = subject.split([' ', ',']).next().unwrap_or_default().trim_end_matches(':');
        let what = if advice.is_empty() { wrap(what, 0) } else { what.into() };
        Self { what, advice: advice.into(), exercise: named(subject, stage), ..Self::default() }
    }

    /// The engine sees this mistake only after the student's backward function has returned.
    fn wrong_gradient_shape(stage: Stage, message: &str) -> Option<Self> {
        let op = message.strip_prefix("backward: ")?.split([' ', '(']).next()?;
        let (position, shapes) =
            message.split_once(" gave argument ")?.1.split_once(" a gradient of shape ")?;
        let (yours, expected) = shapes.split_once(';')?.0.split_once(", not ")?;
        let exercise = named(&format!("{op}_back{position}"), stage)
            .or_else(|| named(&format!("{op}_back"), stage))?;
        let advice = format!(
            "{}: a gradient has the shape of its argument. If the op broadcasts, unbroadcast.",
            exercise.function
        );
        let what = format!("expected  shape {expected}\nyours     shape {yours}");
        Some(Self { what, advice, exercise: Some(exercise), ..Self::default() })
    }
}

/// A place as rustc writes it on any system, made to read like an exercise's file.
fn in_crate(place: &str) -> String {
    let place = place.replace('\\', "/");
    // The tests include the examples by a path that leads through their own folder.
    place.strip_prefix("tests/../").unwrap_or(&place).into()
}

/// The last lines before a panic, without the test harness's own.
fn printed(before: &str) -> String {
    let mut lines = Vec::from_iter(before.lines());
    lines.retain(|line| {
        !line.is_empty() && !line.starts_with("thread '") && *line != "running 1 test"
    });
    lines[lines.len().saturating_sub(10)..].join("\n")
}

/// The latest exercise up to `stage` that has this name, with or without its type.
fn named(name: &str, stage: Stage) -> Option<&'static Exercise> {
    EXERCISES.iter().rfind(|exercise| {
        let short = exercise.function.rsplit("::").next();
        exercise.stage <= stage && (exercise.function == name || short == Some(name))
    })
}

/// The lines that an exercise's body takes up in the student's file.
pub fn lines_of(dir: &Path, exercise: &Exercise) -> Option<RangeInclusive<usize>> {
    let source = fs::read_to_string(dir.join(exercise.file)).ok()?;
    let body = find_body(&source, exercise.function).ok()?;
    Some(source[..=body.start].lines().count()..=source[..body.end].lines().count())
}

/// The exercise that holds a `place` such as `src/ops/math.rs:12:5`.
pub fn exercise_at(dir: &Path, place: &str) -> Option<&'static Exercise> {
    // From the right, since a path on Windows may begin with `C:`.
    let mut parts = place.rsplitn(3, ':').skip(1);
    let (line, file) = (parts.next()?.parse().ok()?, in_crate(parts.next()?));
    EXERCISES.iter().find(|exercise| {
        file.ends_with(exercise.file)
            && lines_of(dir, exercise).is_some_and(|lines| lines.contains(&line))
    })
}
