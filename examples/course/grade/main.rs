//! The grader: tests an autograd that you wrote, in any language, stage by stage.
//!
//! ```text
//! cargo run --example grade -- --start cpp ../my-engine
//! cargo run --example grade -- ../my-engine/engine
//! cargo run --example grade -- --help
//! ```
//!
//! It sends small programs to your program's standard input, and reads the answers from its
//! standard output. The tests are in `stages/`, and their answers are PyTorch's.

pub mod answer;
#[path = "../checklist.rs"]
mod checklist;
pub mod child;
#[path = "../../common/mod.rs"]
pub mod common;
pub mod digits;
pub mod flags;
pub mod judge;
pub mod platform;
pub mod reply;
pub mod report;
pub mod solution;
pub mod stages;
pub mod start;

use std::io;
use std::process::ExitCode;

use checklist::{Mark, row};
use common::Stop;
use common::terminal::{Colour, escape, say};
use flags::Task;
use judge::Learner;
use stages::Stage;

/// Runs `stages` until one fails, and hands each piece of the report to `show`. True if all pass.
pub fn grade(
    stages: &[&Stage],
    learner: &Learner,
    colour: Colour,
    mut show: impl FnMut(String),
) -> Result<bool, Stop> {
    let line = |mark, stage: &Stage, note: &str| row(colour, mark, stage.number, stage.name, note);
    for (done, &stage) in stages.iter().enumerate() {
        if stage.is_long() {
            show(report::long_run(stage, learner));
        }
        let tests = stage.tests();
        let mnist = digits::unpack_for(stage)?;
        let outcome = judge::run(stage, &tests, learner, &mnist)?;
        let Some(failure) = &outcome.failure else {
            show(line(Mark::Passed, stage, &report::passed(stage, tests.len(), &outcome)));
            report::chatter(colour, &outcome.errors).into_iter().for_each(&mut show);
            continue;
        };
        show(line(Mark::Failed, stage, &format!("{} of {} passed", failure.test, tests.len())));
        stages[done + 1..].iter().for_each(|stage| show(line(Mark::NotRun, stage, "")));
        let text = report::failure(colour, stage, &tests[failure.test], failure, &outcome.errors);
        show(text.replace("{mnist}", &escape(&mnist)));
        return Ok(false);
    }
    show(report::success(stages));
    Ok(true)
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
