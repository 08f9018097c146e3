//! `--check`, `--watch` and `--hint`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use super::checklist::{Mark, row, section, wrap};
use super::common::Stop;
use super::common::terminal::{Colour, Ink, escape, escape_lines, output_error, say};
use super::copy::has_array;
use super::exercises::{EXERCISES, Exercise};
use super::failure::{Failure, exercise_at, lines_of};
use super::runner::{self, Outcome, Tests};
use super::stages::Stage;

/// What the student asked the driver for.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Mode {
    Check,
    Watch,
    Hint,
}

/// The first test that fails.
struct Stuck {
    stage: Stage,
    /// How many tests of its stage passed before it.
    passed: usize,
    failure: Failure,
}

struct Lab<'a> {
    dir: &'a Path,
    patience: Duration,
    colour: Colour,
}

/// Drives the lab in `dir`. False if a check found something still to do.
pub fn drive(dir: &Path, mode: Mode, patience: Duration) -> Result<bool, Stop> {
    let lab = Lab { dir, patience, colour: Colour::detect() };
    let outcome = match mode {
        Mode::Check => lab.check().map(|(report, is_done)| {
            say(report);
            is_done
        }),
        Mode::Watch => lab.watch().map(|()| true),
        Mode::Hint => lab.hint().map(say).map(|()| true),
    };
    outcome.map_err(|error| Stop::file(dir, format!("cannot run the tests: {error}")))
}

impl Lab<'_> {
    fn stages(&self) -> Vec<Stage> {
        Stage::all(has_array(self.dir))
    }

    fn first_failure(&self, tests: &Tests) -> io::Result<Option<Stuck>> {
        for stage in self.stages() {
            // Step 12 trains a network, with no optimisation.
            let limit = self.patience * if stage == Stage::Step(12) { 12 } else { 1 };
            let names = tests.of(stage);
            if names.is_empty() {
                return Err(io::Error::other(format!("tests/steps.rs has none for {stage}")));
            }
            for (passed, name) in names.into_iter().enumerate() {
                let failure = match tests.run(name, limit)? {
                    Outcome::Passed => continue,
                    Outcome::Failed(output) => Failure::read(self.dir, stage, &output),
                    Outcome::Hung(limit) => Failure::hung(limit),
                };
                return Ok(Some(Stuck { stage, passed, failure }));
            }
        }
        Ok(None)
    }

    /// The report, and whether every test passed.
    fn check(&self) -> io::Result<(String, bool)> {
        let tests = match runner::build(self.dir)? {
            Ok(tests) => tests,
            Err(error) => return Ok((self.does_not_compile(&error), false)),
        };
        let stuck = self.first_failure(&tests)?;
        let mut parts = vec![self.checklist(&tests, stuck.as_ref())];
        if stuck.as_ref().is_none_or(|stuck| stuck.stage > Stage::Step(8)) {
            parts.push(self.trace(&tests));
        }
        parts.push(stuck.as_ref().map_or(FINISHED.into(), |stuck| self.explain(&tests, stuck)));
        Ok((parts.join("\n"), stuck.is_none()))
    }

    fn does_not_compile(&self, error: &str) -> String {
        let heading = "Your copy does not compile. The first error:";
        section(self.colour, heading, &escape_lines(error)).trim_start().into()
    }

    fn checklist(&self, tests: &Tests, stuck: Option<&Stuck>) -> String {
        let mut lines = Vec::new();
        for stage in self.stages() {
            let ((number, name), count) = (stage.label(), tests.of(stage).len());
            let (mark, note) = match stuck {
                Some(stuck) if stuck.stage < stage => (Mark::NotRun, String::new()),
                Some(stuck) if stuck.stage == stage => {
                    (Mark::Failed, format!("{} of {count} passed", stuck.passed))
                }
                _ => (Mark::Passed, format!("{count} passed")),
            };
            lines.push((stage, row(self.colour, mark, &format!("{number:>2} {name:14}"), &note)));
        }
        // Only the part in hand is spelled out, so that the failure fits on the screen too.
        let in_array = stuck.is_some_and(|stuck| stuck.stage < Stage::Step(1));
        let had_array = lines.iter().any(|(stage, _)| *stage < Stage::Step(1));
        lines.retain(|(stage, _)| (*stage < Stage::Step(1)) == in_array);
        let rows = Vec::from_iter(lines.into_iter().map(|(_, row)| row)).join("\n");
        match (had_array, in_array) {
            (false, _) => rows,
            (true, true) => rows + "\n" + &self.colour.paint(Ink::Faint, "·    the twelve steps"),
            (true, false) => self.colour.paint(Ink::Green, "✓    the array") + "\n" + &rows,
        }
    }

    /// Points to what a test of step 8 has made with the student's own backward pass.
    fn trace(&self, tests: &Tests) -> String {
        let files = [("trace", "step08.txt"), ("page ", "step08.html")];
        let lines = files.iter().filter_map(|(what, name)| {
            Some(format!("{what}  {}", escape(&tests.left_behind(name)?.display().to_string())))
        });
        let heading = "Your own backward pass, step by step";
        section(self.colour, heading, &Vec::from_iter(lines).join("\n"))
    }

    fn explain(&self, tests: &Tests, Stuck { stage, passed, failure }: &Stuck) -> String {
        let name = tests.of(*stage)[*passed].rsplit("::").next().unwrap_or_default();
        let place = match (&failure.place, failure.exercise) {
            (Some(place), Some(exercise)) => format!("{place}, in `{}`", exercise.function),
            (None, Some(exercise)) => self.place_of(exercise),
            (place, None) => {
                let suspects = exercises_of(*stage).map(|exercise| self.place_of(exercise));
                let place = place.iter().map(|place| format!("{place}, because of one of these:"));
                Vec::from_iter(place.chain(suspects)).join("\n")
            }
        };
        let sections = [
            (&*format!("Test: {}", name.replace('_', " ")), failure.what.clone()),
            ("Your code printed", failure.printed.clone()),
            ("Likely mistake", wrap(&failure.advice, 0)),
            ("Where", place),
            ("Read", format!("{}, or ask: cargo lab --hint", stage.chapter())),
        ];
        let filled = sections.iter().filter(|(_, body)| !body.is_empty());
        let filled =
            filled.map(|(heading, body)| section(self.colour, heading, &escape_lines(body)));
        Vec::from_iter(filled).join("\n")
    }

    fn place_of(&self, exercise: &Exercise) -> String {
        let line = lines_of(self.dir, exercise).map(|lines| format!(":{}", lines.start()));
        format!("{}{}, in `{}`", exercise.file, line.unwrap_or_default(), exercise.function)
    }

    /// A nudge for the exercise in hand, and its recipe if it has had the nudge.
    fn hint(&self) -> io::Result<String> {
        let exercises = match runner::build(self.dir)? {
            Ok(tests) => match self.first_failure(&tests)? {
                None => return Ok("Every test passes, so there is nothing to hint at.".into()),
                Some(Stuck { failure: Failure { exercise: Some(one), .. }, .. }) => vec![one],
                Some(stuck) => exercises_of(stuck.stage).collect(),
            },
            Err(error) => {
                let place = error.lines().find_map(|line| line.trim().strip_prefix("--> "));
                match place.and_then(|place| exercise_at(self.dir, place)) {
                    Some(exercise) => vec![exercise],
                    None => return Ok(self.does_not_compile(&error)),
                }
            }
        };
        let record = self.dir.join("driver/nudged.txt");
        let mut nudged = fs::read_to_string(&record).unwrap_or_default();
        let mut parts = Vec::new();
        for exercise in exercises {
            parts.push(section(self.colour, &self.place_of(exercise), &wrap(exercise.nudge, 0)));
            if nudged.lines().any(|function| function == exercise.function) {
                parts.push(section(self.colour, "The recipe", &wrap(exercise.recipe, 0)));
            } else {
                parts.push(self.colour.paint(Ink::Faint, "  Ask again for the recipe."));
                nudged += &format!("{}\n", exercise.function);
            }
        }
        fs::write(record, nudged)?;
        Ok(parts.join("\n").trim_start().into())
    }

    fn watch(&self) -> io::Result<()> {
        let clear = if io::stdout().is_terminal() { "\x1b[H\x1b[2J" } else { "" };
        while output_error().is_none() {
            // Taken before the check, so that a save during it is not missed.
            let checked = saves(self.dir);
            say(self.colour.paint(Ink::Faint, "Checking…"));
            let (report, _) = self.check()?;
            let footer = self.colour.paint(Ink::Faint, "Save a file to check again. Ctrl-C stops.");
            say(format!("{clear}{report}\n\n{footer}"));
            while output_error().is_none() && saves(self.dir) == checked {
                thread::sleep(Duration::from_millis(200));
            }
        }
        Ok(())
    }
}

const FINISHED: &str = "
Every step passed. Now let your code learn to read:
  cargo run --release --example mnist";

fn exercises_of(stage: Stage) -> impl Iterator<Item = &'static Exercise> {
    EXERCISES.iter().filter(move |exercise| exercise.stage == stage)
}

/// When each Rust file of the lab was last saved.
fn saves(dir: &Path) -> Vec<(PathBuf, SystemTime)> {
    let mut folders = Vec::from(["src", "examples", "tests"].map(|name| dir.join(name)));
    let mut saves = Vec::new();
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (path, Ok(metadata)) = (entry.path(), entry.metadata()) else { continue };
            if metadata.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                saves.extend(metadata.modified().map(|time| (path, time)));
            }
        }
    }
    saves.sort();
    saves
}
