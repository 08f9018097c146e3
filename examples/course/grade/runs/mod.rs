//! The parts of part two that are no list of tests: the score for speed, the two training runs and
//! the real GPT-2. The grader drives each, and judges it from answers that it keeps to itself.

pub mod cnn;
pub mod example;
pub mod gpt2;
pub mod sampling;
pub mod sorting;
pub mod speed;
pub mod talk;
pub mod training;
pub mod weights;

use std::io;

use super::checklist::{section, wrap};
use super::common::Stop;
use super::common::terminal::Colour;
use super::judge::{Fault, Learner};
use super::report;
use super::stages::{Question, Stage, command_of, definitions};
use talk::{Talk, Trouble};

/// Where a run shows how it is going, under the checklist.
pub struct Screen<'a> {
    /// Whether to draw in colour.
    pub colour: Colour,
    /// Takes each line.
    pub show: &'a mut dyn FnMut(String),
}

impl Screen<'_> {
    /// Shows `text`, indented.
    pub fn lines(&mut self, text: &str) {
        text.lines().for_each(|line| (self.show)(format!("     {line}").trim_end().into()));
    }

    /// Shows `text` as a paragraph.
    pub fn say(&mut self, text: &str) {
        (self.show)(wrap(text, 5));
    }
}

/// How a run went.
pub enum Verdict {
    /// The note for the checklist, and the end of the program's standard error.
    Passed(String, String),
    /// The report.
    Failed(String),
}

/// Whether `stage` goes on to a run, once its tests have passed.
pub fn has_run(stage: &Stage) -> bool {
    matches!(stage.name, "speed" | "cnn-run" | "gpt-run" | "gpt2")
}

/// Drives the run of `stage`, which has passed this many `tests`.
pub fn drive(
    stage: &Stage,
    tests: usize,
    learner: &Learner,
    mut screen: Screen,
) -> Result<Verdict, Stop> {
    let (colour, screen) = (screen.colour, &mut screen);
    let so_far = if tests > 0 { format!("{tests} passed; now the run") } else { String::new() };
    (screen.show)(format!("… {:14} {so_far}", stage.name).trim_end().into());
    let converse = |run: &mut dyn FnMut(&mut Talk) -> talk::Result<String>| {
        let mut talk = Talk::new(learner.start(stage)?, learner.patience);
        talk.tell("reset");
        let outcome = talk.wait().and_then(|()| run(&mut talk));
        judge(stage, talk, outcome, colour)
    };
    match stage.name {
        "speed" => converse(&mut |talk| speed::run(talk, screen)),
        "cnn-run" => converse(&mut |talk| cnn::run(talk, screen)),
        "gpt-run" => converse(&mut |talk| {
            let note = sorting::run(talk, learner.seed, screen)?;
            sampling::run(talk, screen).map(|()| note)
        }),
        _ => {
            let task = gpt2::Task::load(learner.model.as_deref(), &learner.prompt)?;
            converse(&mut |talk| task.run(talk, screen, io::stdout()))
        }
    }
}

/// Ends a conversation, and puts its outcome into words.
fn judge(
    stage: &Stage,
    talk: Talk,
    outcome: talk::Result<String>,
    colour: Colour,
) -> Result<Verdict, Stop> {
    let (mut recent, errors) = (talk.recent.clone(), talk.finish());
    let mut unknown = None;
    let (happened, advice) = match outcome {
        Ok(note) => return Ok(Verdict::Passed(note, errors)),
        Err(Trouble::Stop(stop)) => return Err(stop),
        Err(Trouble::Wrong(happened, advice)) => {
            recent.clear();
            (wrap(&happened, 0), wrap(&advice, 0))
        }
        Err(Trouble::Fault(fault)) => {
            if let Fault::Unknown(command) = &fault {
                unknown = Some(command.clone());
            }
            let is_array = recent.last().is_some_and(|line| command_of(line) == "print");
            let question = Question::new("", if is_array { "an array" } else { "one number" });
            (report::what_happened(colour, Some(&question), &fault), String::new())
        }
    };
    let commands = definitions().filter(|definition| match &unknown {
        Some(command) => command_of(definition.usage) == command,
        None => definition.stage == stage.name,
    });
    let first_lines = recent.iter().filter_map(|lines| lines.lines().next());
    let sections = [
        ("The last commands", Vec::from_iter(first_lines.map(|l| report::clip(l, 76))).join("\n")),
        ("What happened", happened),
        ("Your program's standard error", report::last_lines(&errors, 20).join("\n")),
        ("What that points to", advice),
        ("Definitions", report::define(colour, commands)),
        ("Read", format!("\"{}\" in {}", stage.chapter, stage.book())),
    ];
    let filled = sections.iter().filter(|(_, body)| !body.is_empty());
    let sections = filled.map(|(heading, body)| section(colour, heading, body));
    Ok(Verdict::Failed(Vec::from_iter(sections).join("\n")))
}
