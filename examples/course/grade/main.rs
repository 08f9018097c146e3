//! The grader: tests an autograd that you wrote, in any language, stage by stage.
//!
//! ```text
//! cargo run --example grade -- --start cpp ../my-engine
//! cargo run --example grade -- ../my-engine/engine
//! cargo run --example grade -- --help
//! ```
//!
//! It sends small programs to your program's standard input, and reads the answers from its
//! standard output. The tests are in `stages/`, and their answers are PyTorch's. Each stage
//! ends with programs from `random/`, and after a failure `diagnose/` looks for the mistake.
//! What is timed or trained in part two is in `runs/`.

pub mod answer;
#[path = "../checklist.rs"]
mod checklist;
pub mod child;
#[path = "../../common/mod.rs"]
pub mod common;
pub mod diagnose;
pub mod digits;
pub mod flags;
pub mod judge;
pub mod leak;
pub mod platform;
pub mod random;
pub mod reply;
pub mod report;
pub mod runs;
pub mod solution;
pub mod stages;
pub mod start;

use std::io;
use std::process::ExitCode;

use checklist::{Mark, row};
use common::Stop;
use common::terminal::{Colour, escape, say};
use flags::Task;
use judge::{Learner, Outcome};
use runs::{Screen, Verdict};
use stages::{Stage, Test};

/// Runs `stages` until one fails, and hands each piece of the report to `show`. True if all pass.
pub fn grade(
    stages: &[&Stage],
    learner: &Learner,
    colour: Colour,
    mut show: impl FnMut(String),
) -> Result<bool, Stop> {
    let line = |mark, stage: &Stage, note: &str| row(colour, mark, stage.name, note);
    for (done, &stage) in stages.iter().enumerate() {
        if stage.is_long() {
            show(report::long_run(stage, learner));
        }
        let mut tests = stage.tests();
        // The random programs go before any deep graph, whose crash could have many causes.
        let deep = tests.iter().position(|test| test.group == stages::LARGE).unwrap_or(tests.len());
        tests.splice(deep..deep, random::tests(stage, learner.seed));
        let mut groups = Vec::from_iter(tests.iter().map(|test| test.group));
        let watches_memory = stage.name == "training";
        groups.extend(watches_memory.then_some(leak::GROUP));

        let mnist = digits::unpack_for(stage)?;
        let outcome = judge::run(stage, &tests, learner, &mnist)?;
        let (passed, text) = if let Some(failure) = &outcome.failure {
            (failure.test, explain(stage, &tests[failure.test], &outcome, learner, &mnist, colour)?)
        } else if watches_memory && let Some(leak) = leak::find(stage, learner) {
            (tests.len(), report::leak(colour, &leak))
        } else if runs::has_run(stage) {
            let screen = Screen { colour, show: &mut show };
            match runs::drive(stage, tests.len(), learner, screen)? {
                Verdict::Passed(note, errors) => {
                    show(line(Mark::Passed, stage, &note));
                    report::chatter(colour, &errors).into_iter().for_each(&mut show);
                    continue;
                }
                Verdict::Failed(text) => {
                    show(line(Mark::Failed, stage, ""));
                    stages[done + 1..].iter().for_each(|stage| show(line(Mark::NotRun, stage, "")));
                    show(text);
                    return Ok(false);
                }
            }
        } else {
            show(line(Mark::Passed, stage, &report::passed(stage, groups.len(), &outcome)));
            report::chatter(colour, &outcome.errors).into_iter().for_each(&mut show);
            continue;
        };
        show(line(Mark::Failed, stage, &format!("{passed} of {} passed", groups.len())));
        report::groups(colour, &groups, passed).into_iter().for_each(&mut show);
        stages[done + 1..].iter().for_each(|stage| show(line(Mark::NotRun, stage, "")));
        show(text.replace("{mnist}", &escape(&mnist)));
        return Ok(false);
    }
    show(report::success(stages));
    Ok(true)
}

/// The report on the test that failed. A random one gives way to a smaller one that fails too,
/// and a written one is followed by it, if the finding speaks of it.
fn explain(
    stage: &Stage,
    test: &Test,
    outcome: &Outcome,
    learner: &Learner,
    mnist: &str,
    colour: Colour,
) -> Result<String, Stop> {
    let failure = outcome.failure.as_ref().expect("the test failed");
    let finding = diagnose::diagnose(stage, test, failure, learner, mnist);
    let finding = finding.as_ref();
    let (is_random, mut example) = (test.group == random::GROUP, String::new());
    let shown = finding.filter(|finding| is_random || finding.cites_example);
    if let Some(small) = shown.and_then(|finding| finding.example(stage))
        && let Outcome { failure: Some(failure), errors, .. } =
            judge::run(stage, std::slice::from_ref(&small), learner, mnist)?
    {
        if is_random {
            return Ok(report::failure(colour, stage, &small, &failure, finding, "", &errors));
        }
        if !small.lines().eq(test.lines().take(small.lines().count())) {
            example = report::example(colour, &small, &failure);
        }
    }
    Ok(report::failure(colour, stage, test, failure, finding, &example, &outcome.errors))
}

/// Does what the command line asks. False if a stage failed, or `--answer` met a bad line.
fn run(task: Task) -> Result<bool, Stop> {
    let colour = Colour::detect();
    match task {
        Task::Grade(stages, learner) => return grade(&stages, &learner, colour, say),
        Task::Answer => {
            // A panic of ndgrad's is about the line that was typed, not about a line of Rust.
            std::panic::set_hook(Box::new(|panic| answer::complain_of(panic.payload())));
            return Ok(answer::serve(io::stdin().lock(), io::stdout()));
        }
        Task::Commands(stages) => say(report::commands(colour, &stages)),
        Task::Solution(stage, dir) => say(solution::write(stage, &dir)?),
        Task::Start(starter, dir) => say(starter.write(&dir)?),
    }
    Ok(true)
}

fn main() -> ExitCode {
    match flags::parse(std::env::args_os().skip(1)).and_then(run) {
        Ok(false) => ExitCode::FAILURE,
        outcome => common::finish(outcome.map(drop)),
    }
}
