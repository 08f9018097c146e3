//! Running one stage, and finding out what went wrong.

use std::ffi::OsString;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use super::child::{Child, Event};
use super::common::Stop;
use super::reply::Reply;
use super::stages::{Question, Stage, Step, Test};

/// How long a program has to empty its buffers, once its input has ended.
const GRACE: Duration = Duration::from_secs(2);
/// Each of these many lines before a question earns one more helping of patience.
const LINES_PER_HELPING: f64 = 20_000.0;

/// The program to grade.
pub struct Learner {
    /// The command that starts it, with its arguments.
    pub command: Vec<OsString>,
    /// How long it may take over a small answer.
    pub patience: Duration,
    /// Which random programs it is given.
    pub seed: u64,
    /// The folder of the GPT-2 that it is to run.
    pub model: Option<PathBuf>,
    /// The text for that model to go on from.
    pub prompt: String,
}

/// How a stage went.
pub struct Outcome {
    /// The first failure, if any.
    pub failure: Option<Failure>,
    /// The last answer that was right.
    pub last_answer: String,
    /// The end of the program's standard error.
    pub errors: String,
}

/// Where a stage failed, and how.
pub struct Failure {
    /// The position of the test in the stage.
    pub test: usize,
    /// The position of the question in the test, or `None` if all its answers were right.
    pub step: Option<usize>,
    /// What happened.
    pub fault: Fault,
}

/// What a program can do wrong.
pub enum Fault {
    /// It gave this answer.
    Wrong(Reply),
    /// It printed this line, which is no answer for this reason.
    Rubbish(String, String),
    /// It has not built this command.
    Unknown(String),
    /// It printed these lines, which are more than it was asked for.
    Extra(Vec<String>),
    /// It printed far too much on the stream of this name.
    Flood(&'static str),
    /// It ended too soon, or badly.
    Ended(ExitStatus),
    /// It was silent for this long.
    Hung(Duration),
    /// It was silent for this long, and answered when its input ended.
    Unflushed(Duration),
}

impl Learner {
    /// A program that is given no GPT-2.
    pub fn new(command: Vec<OsString>, patience: Duration, seed: u64) -> Self {
        Self { command, patience, seed, model: None, prompt: "The meaning of life is".into() }
    }

    /// How long one answer of `stage` may take. It is meant to be enough for plain Python.
    pub fn limit(&self, stage: &Stage) -> Duration {
        match stage.name {
            "mnist-run" => self.patience * 1800,
            "mnist" => self.patience * 30,
            _ => self.patience,
        }
    }

    /// Starts the program.
    pub fn start(&self, stage: &Stage) -> Result<Child, Stop> {
        Child::start(&self.command, stage.is_long()).map_err(|error| {
            let program = Path::new(&self.command[0]);
            let name = program.display();
            let advice = match error.kind() {
                ErrorKind::NotFound
                    if program.is_file() && program.parent() == Some("".as_ref()) =>
                {
                    format!("for the file in this folder, write ./{name}")
                }
                ErrorKind::NotFound if !program.exists() => {
                    "there is no such program; build it first, and check the path".into()
                }
                _ => format!("{error}; a script needs its interpreter, as in python3 engine.py"),
            };
            Stop::Failed(format!("cannot start {name}: {advice}"))
        })
    }
}

/// Runs `tests` in one process, up to the first failure. `mnist` is the unpacked folder.
pub fn run(stage: &Stage, tests: &[Test], learner: &Learner, mnist: &str) -> Result<Outcome, Stop> {
    let attempt = |tests| {
        let mut talk = Talk {
            child: learner.start(stage)?,
            mnist,
            limit: learner.limit(stage),
            patience: learner.patience,
            last_answer: String::new(),
        };
        let failure = talk.run(tests).err();
        Ok::<_, Stop>(Outcome {
            failure,
            last_answer: talk.last_answer,
            errors: talk.child.finish(),
        })
    };
    let mut outcome = attempt(tests)?;
    // `reset` has no answer, so a death while freeing one test's graph shows only in the next test.
    if let Some(Failure { test: test @ 1.., fault: Fault::Ended(_), step: Some(_) }) =
        outcome.failure
        && let before @ Outcome { failure: Some(_), .. } = attempt(&tests[..test])?
    {
        outcome = before;
    }
    Ok(outcome)
}

/// A conversation with the program.
struct Talk<'a> {
    child: Child,
    mnist: &'a str,
    limit: Duration,
    patience: Duration,
    last_answer: String,
}

impl Talk<'_> {
    fn run(&mut self, tests: &[Test]) -> Result<(), Failure> {
        if tests.is_empty() {
            return Ok(());
        }
        let mut unsent = String::new();
        // A big graph is slow to build, slow to walk, and slow to free when the next test begins.
        let mut size = 0;
        for (test, Test { steps, .. }) in tests.iter().enumerate() {
            unsent += "reset\n";
            let size_before = std::mem::take(&mut size);
            for (position, step) in steps.iter().enumerate() {
                let times = if let Step::Repeat(times, _) = step { *times } else { 1 };
                let text = step.lines().join("\n").replace("{mnist}", self.mnist) + "\n";
                unsent += &text.repeat(times);
                size += times * step.lines().len();
                if let Step::Ask(question) = step {
                    self.child.send(std::mem::take(&mut unsent));
                    let failure = |fault| Failure { test, step: Some(position), fault };
                    self.check(question, self.time_for(size.max(size_before))).map_err(failure)?;
                }
            }
        }
        self.child.send(unsent + "reset\n");
        let failure = |fault| Failure { test: tests.len() - 1, step: None, fault };
        self.part(self.patience + self.time_for(size) - self.limit).map_err(failure)
    }

    /// The time for an answer that rests on this many lines. The first includes starting up.
    fn time_for(&self, lines: usize) -> Duration {
        let start = if self.last_answer.is_empty() { 1.0 } else { 0.0 };
        self.limit + self.patience.mul_f64(start + lines as f64 / LINES_PER_HELPING)
    }

    fn check(&mut self, question: &Question, limit: Duration) -> Result<(), Fault> {
        let line = self.answer(limit)?;
        if let Some(command) = line.strip_prefix("unknown ") {
            return Err(Fault::Unknown(command.trim().into()));
        }
        let fault = match question.read(&line) {
            Ok(yours) if question.right().accepts(&yours) => {
                self.last_answer = line;
                return Ok(());
            }
            Ok(yours) => Fault::Wrong(yours),
            Err(why) => Fault::Rubbish(line.clone(), why),
        };
        // If more lines follow, then this one may not have been meant as the answer.
        match self.part(GRACE) {
            Err(Fault::Extra(later)) => Err(Fault::Extra([vec![line], later].concat())),
            Err(flood @ Fault::Flood(_)) => Err(flood),
            _ => Err(fault),
        }
    }

    fn answer(&mut self, limit: Duration) -> Result<String, Fault> {
        let first = limit.min(self.patience * 3);
        let mut event = self.child.next(first);
        if matches!(event, Event::Silence) && first < limit {
            if io::stderr().is_terminal() && limit.as_secs() < 1000 {
                _ = writeln!(io::stderr(), "     (waiting up to {} seconds)", limit.as_secs());
            }
            event = self.child.next(limit - first);
        }
        match event {
            Event::Line(line) => Ok(line),
            Event::Ended(status) => Err(Fault::Ended(status)),
            Event::Flood(stream) => Err(Fault::Flood(stream)),
            // A program that is stuck stays stuck. One that sits on its answer gives it up at exit.
            Event::Silence => match self.part(GRACE) {
                Err(Fault::Extra(_)) => Err(Fault::Unflushed(limit)),
                _ => Err(Fault::Hung(limit)),
            },
        }
    }

    /// Ends the input. The program should then exit, without another word.
    fn part(&mut self, limit: Duration) -> Result<(), Fault> {
        self.child.close_input();
        let (mut lines, deadline) = (Vec::new(), Instant::now() + limit);
        loop {
            match self.child.next(deadline.saturating_duration_since(Instant::now())) {
                Event::Line(_) if lines.len() == 1000 => {
                    return Err(Fault::Flood("standard output"));
                }
                // Only the first few are shown, and each may be a megabyte long.
                Event::Line(line) => {
                    lines.push(if lines.len() < 10 { line } else { String::new() })
                }
                Event::Flood(stream) => return Err(Fault::Flood(stream)),
                _ if !lines.is_empty() => return Err(Fault::Extra(lines)),
                Event::Ended(status) if status.success() => return Ok(()),
                Event::Ended(status) => return Err(Fault::Ended(status)),
                Event::Silence => return Err(Fault::Hung(limit)),
            }
        }
    }
}
