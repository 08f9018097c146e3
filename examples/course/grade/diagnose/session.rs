//! Putting small programs to the learner's engine, for a limited time.

use std::time::{Duration, Instant};

use super::super::child::{Child, Event};
use super::super::judge::Learner;
use super::super::random::program::Command;
use super::super::random::reference::{answers, steady_answers};
use super::super::reply::Reply;
use super::super::stages::{Question, Stage};

/// The first answer of a program that was wrong, or that never came.
pub struct Miss {
    /// The position of its question in the program.
    pub at: usize,
    /// The right answer.
    pub expected: Reply,
    /// The engine's, if it could be read.
    pub yours: Option<Reply>,
    /// Whether the engine died or stuck.
    pub is_fatal: bool,
}

/// How a program went.
pub type Trial = Result<(), Miss>;

/// A series of experiments on one engine, which is started again whenever it dies.
pub struct Session<'a> {
    learner: &'a Learner,
    /// The stage whose rules the programs keep to.
    pub stage: &'static Stage,
    child: Option<Child>,
    deadline: Instant,
}

impl<'a> Session<'a> {
    /// A session with no time yet.
    pub fn new(learner: &'a Learner, stage: &'static Stage) -> Self {
        Self { learner, stage, child: None, deadline: Instant::now() }
    }

    /// Gives the next experiments this share of the learner's patience, between them.
    pub fn allow(&mut self, share: f64) {
        self.deadline = Instant::now() + self.learner.patience.mul_f64(share);
    }

    /// Whether any of that time is left.
    pub fn has_time(&self) -> bool {
        Instant::now() < self.deadline
    }

    /// Has the next experiment start a new process.
    pub fn restart(&mut self) {
        self.child = None;
    }

    /// Runs `program`. `None` if it is not allowed, or time is up.
    pub fn run(&mut self, program: &[Command]) -> Option<Trial> {
        self.has_time().then_some(())?;
        self.compare(program, &answers(program, self.stage, false)?)
    }

    /// The same, for a program that must be safe from rounding.
    pub fn run_steady(&mut self, program: &[Command]) -> Option<Trial> {
        self.has_time().then_some(())?;
        self.compare(program, &steady_answers(program, self.stage)?)
    }

    /// Whether `program` is known to go wrong.
    pub fn fails(&mut self, program: &[Command]) -> bool {
        matches!(self.run(program), Some(Err(_)))
    }

    /// Whether `program` is known to go right.
    pub fn passes(&mut self, program: &[Command]) -> bool {
        matches!(self.run(program), Some(Ok(())))
    }

    /// The first line that a new process prints, given `text` and then the end of its input.
    pub fn first_line(&mut self, text: String) -> Option<String> {
        let mut child = Child::start(&self.learner.command, false).ok()?;
        child.send(format!("reset\n{text}\n"));
        child.close_input();
        if let Event::Line(line) = child.next(self.learner.patience) { Some(line) } else { None }
    }

    fn compare(&mut self, program: &[Command], answers: &[Option<String>]) -> Option<Trial> {
        let was_used = self.child.is_some();
        match self.converse(program, answers)? {
            // An earlier experiment may have spoilt its memory.
            Err(Miss { is_fatal: true, .. }) if was_used => self.converse(program, answers),
            trial => Some(trial),
        }
    }

    fn converse(&mut self, program: &[Command], answers: &[Option<String>]) -> Option<Trial> {
        let (mut child, limit): (Child, Duration) = match self.child.take() {
            Some(child) => (child, self.learner.patience / 16),
            None => (Child::start(&self.learner.command, false).ok()?, self.learner.patience / 2),
        };
        let count = |name| program.iter().filter(|command| command.is(name)).count();
        let closing = "end_no_grad\n".repeat(count("no_grad") - count("end_no_grad"));
        let lines: String = program.iter().map(|command| format!("{command}\n")).collect();
        child.send(format!("reset\n{lines}{closing}"));

        let mut trial = Ok(());
        for (at, (command, answer)) in program.iter().zip(answers).enumerate() {
            let Some(answer) = answer else { continue };
            let expected = Reply::read(command.op.name, answer).ok()?;
            let Event::Line(line) = child.next(limit) else {
                return Some(trial.and(Err(Miss { at, expected, yours: None, is_fatal: true })));
            };
            if line.starts_with("unknown ") {
                return None;
            }
            let yours = Reply::read(command.op.name, &line).ok();
            if !yours.as_ref().is_some_and(|yours| expected.accepts(yours)) {
                trial = trial.and(Err(Miss { at, expected, yours, is_fatal: false }));
            }
        }
        self.child = Some(child);
        Some(trial)
    }
}

/// Whether `line` is a right answer to `question`.
pub fn is_right(question: &Question, line: Option<String>) -> bool {
    line.and_then(|line| question.read(&line).ok())
        .is_some_and(|yours| question.right().accepts(&yours))
}
