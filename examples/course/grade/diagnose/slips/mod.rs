//! Naming a mistake in a command of part two, by finding a wrong model that answers as the engine does.
//!
//! Each command is written out once, with a branch wherever a learner might slip. A run in which no
//! branch is taken lists them all. Each is then taken in turn, and one is believed only if it
//! foretells every answer of the engine, the right ones too, in a dozen programs.

mod optimizers;
mod transformer;
mod windows;

use std::cell::RefCell;

use ndgrad::prelude::*;

use super::super::answer::Engine;
use super::super::child::{Child, Event};
use super::super::judge::Learner;
use super::super::random::case::Case;
use super::super::random::ops::Op;
use super::super::random::program::Command;
use super::super::random::reference::steady_answers;
use super::super::random::series;
use super::super::reply::Reply;
use super::super::stages::{self, Stage};

/// How many random programs a slip must foretell, besides those that failed.
const PROBES: usize = 12;

/// What is done wrong, in words or as an id in mistakes.txt, and in which of its ways.
type Slip = (String, usize);

/// The commands of part two, with at most one slip in them.
#[derive(Default)]
struct Model {
    slip: Option<Slip>,
    /// The slips that it has come past.
    offered: RefCell<Vec<Slip>>,
}

/// What a model keeps from command to command.
#[derive(Default)]
struct State {
    engine: Engine,
    histories: optimizers::Histories,
    cache: transformer::Cache,
}

impl Model {
    /// In which of its `ways` the model makes this slip, if it does.
    fn way(&self, text: &str, ways: usize) -> Option<usize> {
        let Some((own, way)) = &self.slip else {
            let mut offered = self.offered.borrow_mut();
            if !offered.iter().any(|slip| slip.0 == text && slip.1 + 1 == ways) {
                offered.extend((0..ways).map(|way| (text.to_owned(), way)));
            }
            return None;
        };
        (own == text && *way < ways).then_some(*way)
    }

    fn slips(&self, text: &str) -> bool {
        self.way(text, 1).is_some()
    }

    /// `right`, unless the model makes this slip, and takes one of `wrong` for it.
    fn or<T: Clone>(&self, right: T, text: &str, wrong: &[T]) -> T {
        self.way(text, wrong.len()).map_or(right, |way| wrong[way].clone())
    }

    /// `x`, unless the model cuts it off from the graph.
    fn recorded(&self, what: &str, x: Tensor) -> Tensor {
        let text = format!(
            "No gradient goes back through {what}. It is detached, or made on arrays, or read as a \
             constant. Build it from tensor ops, so that it is recorded."
        );
        if self.slips(&text) { x.detach() } else { x }
    }

    /// The answers to `program`, unless the slip makes nonsense of it.
    fn run(&self, program: &[Command]) -> Option<Vec<Reply>> {
        let (mut state, mut replies) = (State::default(), Vec::new());
        for command in program {
            if let Some(answer) = self.obey(&mut state, command)? {
                replies.push(Reply::read(command.op.name, &answer).ok()?);
            }
        }
        Some(replies)
    }

    fn obey(&self, state: &mut State, command: &Command) -> Option<Option<String>> {
        let Command { op, result, args, settings } = command;
        let tensors = args.iter().map(|name| state.engine.tensor(name, false));
        let tensors: Vec<Tensor> = tensors.collect::<Option<_>>()?;
        let value = match op.name {
            "momentum" | "adam" | "adamw" => return self.step(state, command).map(|()| None),
            "gpt_step" => return Some(Some(self.gpt_step(state, command, &tensors)?.to_string())),
            "unfold" | "fold" | "conv2d" | "max_pool" => {
                self.window(op.name, &tensors, settings)?
            }
            _ if command.is_backward() && !tensors[0].needs_grad() => return None,
            _ => match self.layer(&mut state.cache, command, &tensors) {
                Some(value) => value,
                None => return state.engine.run(&command.to_string()).ok(),
            },
        };
        state.engine.define(result.as_ref()?, value);
        Some(None)
    }
}

/// A program, with the engine's answers.
struct Probe {
    program: Vec<Command>,
    yours: Vec<Reply>,
    /// Whether a wrong answer holds numbers that no slip would hit by chance.
    is_telling: bool,
}

impl Probe {
    /// `None` if the engine does not answer every question.
    fn of(learner: &Learner, right: &Model, program: Vec<Command>) -> Option<Self> {
        let expected = right.run(&program)?;
        let mut child = Child::start(&learner.command, false).ok()?;
        child.send(program.iter().fold("reset\n".into(), |text, line| format!("{text}{line}\n")));
        let mut yours = Vec::new();
        for reply in &expected {
            let Event::Line(line) = child.next(learner.patience / 2) else { return None };
            let question = if matches!(reply, Reply::Number(_)) { "" } else { "grad" };
            yours.push(Reply::read(question, &line).ok()?);
        }
        let is_telling = expected.iter().zip(&yours).any(|(right, yours)| {
            let is_finite = |values: &[f64]| values.iter().any(|x| x.is_finite() && *x != 0.0);
            !right.accepts(yours)
                && match yours {
                    Reply::Array(_, values) => is_finite(values),
                    Reply::Number(value) => is_finite(&[*value]),
                    _ => true,
                }
        });
        Some(Self { program, yours, is_telling })
    }
}

fn foretells(model: &Model, probes: &[Probe]) -> bool {
    let mut has_told = false;
    for probe in probes {
        let Some(replies) = model.run(&probe.program) else { continue };
        if !replies.iter().zip(&probe.yours).all(|(reply, yours)| reply.accepts(yours)) {
            return false;
        }
        has_told |= probe.is_telling;
    }
    has_told
}

/// The slip in `op` that accounts for the programs that `failed`, and for random ones, in words.
pub fn find(
    learner: &Learner,
    stage: &'static Stage,
    op: &'static Op,
    failed: &[Vec<Command>],
    goes_back: bool,
) -> Option<String> {
    let rng = &mut Rng::new(0);
    let random = (0..PROBES * 100).filter_map(|turn| {
        let program = match op.name {
            "gpt_cached" => series::pieces(rng)?,
            _ => Case::draw(rng, op, stage, goes_back && turn % 4 > 0)?.program(),
        };
        steady_answers(&program, stage).map(|_| program)
    });
    let (right, programs) = (Model::default(), failed.iter().cloned().chain(random.take(PROBES)));
    // An engine that dies or sticks is slow to question, and a few of those are enough.
    let mut chances = 0..6;
    let probes = programs.map(|program| Probe::of(learner, &right, program));
    let probes = probes.take_while(|probe| probe.is_some() || chances.next().is_some());
    let mut probes = Vec::from_iter(probes.flatten());
    probes.sort_by_key(|probe| !probe.is_telling);

    let models = right.offered.take().into_iter();
    let mut models = models.map(|slip| Model { slip: Some(slip), ..Model::default() });
    let (text, _) = models.find(|model| foretells(model, &probes))?.slip?;
    Some(format!(
        "{}\n\nA model of `{}` with just this mistake gives every answer that yours does, in {} \
         programs.",
        stages::mistake(&text).unwrap_or(&text),
        op.name,
        probes.len()
    ))
}
