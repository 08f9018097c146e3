//! Random programs of several commands, each of which works on what the others left.

use ndgrad::prelude::*;

use super::super::stages::Stage;
use super::case::Input;
use super::draw::{self, one_in, pick};
use super::ops::Op;
use super::program::{Command, list};
use super::reference::{Fact, Reference};

/// A program being written. Its steps give `None` when it has to be given up.
struct Chain<'a> {
    rng: &'a mut Rng,
    stage: &'static Stage,
    reference: Reference,
    program: Vec<Command>,
    /// The names in use, with the newest value last.
    names: Vec<String>,
    is_scalar: bool,
}

/// A program of `ops`, with backward passes and steps between them if `stage` has those.
pub fn draw(rng: &mut Rng, stage: &'static Stage, ops: &[&'static Op]) -> Option<Vec<Command>> {
    let (reference, is_scalar) = (Reference::new(stage, true), ops[0].is_scalar());
    let mut chain =
        Chain { rng, stage, reference, program: Vec::new(), names: Vec::new(), is_scalar };
    let first = match stage.name {
        "scalars" => draw::values(chain.rng, &[]),
        "conv" | "transformer" => (pick(chain.rng, ops).first)(chain.rng),
        _ => draw::array(chain.rng),
    };
    chain.source(first, true)?;
    let has_gradients = is_scalar || stage.has_reached("engine");
    for _ in 0..if has_gradients { 1 + chain.rng.below(3) } else { 1 } {
        for _ in 0..2 + chain.rng.below(3) {
            let op = pick(chain.rng, ops);
            chain.apply(op)?;
            if has_gradients && one_in(chain.rng, 4) {
                chain.act()?;
            }
        }
        if stage.is_optional() {
            chain.differentiate()?;
        } else if has_gradients {
            chain.backward()?;
            chain.act()?;
        }
    }
    while chain.reference.paused > 0 {
        chain.offer("end_no_grad".into())?;
    }
    chain.ask_everything()?;
    Some(chain.program)
}

/// Sums and products of any values so far, so that long and short paths meet in every order. The
/// ops are the simplest, since this is for the walk through the graph.
pub fn tangle(rng: &mut Rng, stage: &Stage) -> Vec<Command> {
    let is_scalar = stage.name == "scalars";
    let (prefix, start) = if is_scalar {
        ("scalar_", "scalar a 1.5")
    } else {
        ("", "array a 0 1.5; requires_grad a")
    };
    let mut lines = Vec::from_iter(start.split("; ").map(String::from));
    let names = &["a", "b", "c", "d", "e", "f", "h", "k", "m"][..5 + rng.below(5)];
    for (made, name) in names.iter().enumerate().skip(1) {
        let [x, y] = [(); 2].map(|()| pick(rng, &names[..made]));
        let x = if one_in(rng, 2) { names[made - 1] } else { x };
        lines.push(format!("{prefix}{} {name} {x} {y}", pick(rng, &["add", "add", "mul"])));
    }
    let end = names[names.len() - 1];
    lines.extend(if stage.is_optional() {
        [format!("gradient g {end} {}", pick(rng, &names[..3])), "print g".into()]
    } else {
        [format!("{prefix}backward {end}"), format!("{prefix}grad a")]
    });
    lines.into_iter().map(Command::of).collect()
}

impl Chain<'_> {
    fn push(&mut self, command: Command) -> Option<()> {
        self.reference.run(&command)?;
        if let Some(name) = &command.result {
            self.names.retain(|other| other != name);
            self.names.push(name.clone());
        }
        self.program.push(command);
        Some(())
    }

    /// Adds the line, if it is allowed here.
    fn offer(&mut self, line: String) -> Option<()> {
        let command = Command::of(line);
        if self.reference.allows(&command) { self.push(command) } else { Some(()) }
    }

    /// Some names start with others, and differ only at their ends.
    fn new_name(&self) -> String {
        let count = self.names.len();
        format!(
            "{}{}",
            ["a", "b", "c", "d", "e"][count % 5],
            ["", "1", "12", "_2"].get(count / 5).map_or(count.to_string(), |&end| end.into())
        )
    }

    /// A name whose value passes `test`, and more often a new one than an old.
    fn some(&mut self, test: impl Fn(&Fact) -> bool) -> Option<String> {
        let names = self.names.iter().rev().filter(|&name| test(&self.reference.facts[name]));
        let names = Vec::from_iter(names);
        let age = if one_in(self.rng, 2) { 0 } else { self.rng.below(names.len().max(1)) };
        names.get(age).map(|&name| name.clone())
    }

    fn source(&mut self, array: Array, may_be_leaf: bool) -> Option<String> {
        let name = self.new_name();
        let is_plain = self.is_scalar || !one_in(self.rng, 3);
        let mut input = if is_plain {
            Input::dense(array)
        } else {
            Input::disguised(self.rng, array, self.stage)
        };
        input.is_leaf = may_be_leaf && self.stage.has_reached("engine") && !one_in(self.rng, 4);
        input.commands(&name, self.is_scalar).into_iter().try_for_each(|line| self.push(line))?;
        Some(name)
    }

    fn apply(&mut self, op: &'static Op) -> Option<()> {
        let first = self.some(|_| true)?;
        let x = self.reference.facts[&first].array.clone();
        let Some(drawn) = (op.draw)(self.rng, &x) else { return Some(()) };
        let mut command = Command { op, result: None, args: vec![first], settings: drawn.settings };
        if op.form == "= x y" && one_in(self.rng, 2) {
            command.args.push(self.some(|_| true)?);
        } else {
            for array in drawn.others {
                let name = self.source(array, !op.is_fixed(command.args.len()))?;
                command.args.push(name);
            }
        }
        if op.form == "= x y" && one_in(self.rng, 2) {
            command.args.reverse();
        }
        if op.computes() {
            let reused =
                if one_in(self.rng, 6) { Some(pick(self.rng, &command.args)) } else { None };
            command.result = Some(reused.unwrap_or_else(|| self.new_name()));
        }
        if self.reference.allows(&command) { self.push(command) } else { Some(()) }
    }

    /// Does something to a leaf, or to recording.
    fn act(&mut self) -> Option<()> {
        let Some(leaf) = self.some(|fact| fact.is_leaf) else { return Some(()) };
        let rate = draw::rate(self.rng);
        let trains = self.stage.has_reached("training") && !self.stage.is_optional();
        let line = match self.rng.below(7) {
            0 if self.is_scalar => format!("scalar_zero {leaf}"),
            1 if self.is_scalar => format!("scalar_step {leaf} {rate}"),
            _ if self.is_scalar => format!("scalar_grad {leaf}"),
            0 => format!("zero_grad {leaf}"),
            1 => format!("requires_grad {}", self.some(|fact| !fact.needs_grad).unwrap_or(leaf)),
            2..=4 if trains => format!("sgd {rate} 1 {leaf}"),
            5 | 6 if trains && self.reference.paused > 0 && !one_in(self.rng, 3) => {
                "end_no_grad".into()
            }
            5 if trains => "no_grad".into(),
            _ => format!("grad {leaf}"),
        };
        self.offer(line)
    }

    fn backward(&mut self) -> Option<()> {
        let Some(end) = self.some(|fact| fact.needs_grad) else { return Some(()) };
        let shape = self.reference.facts[&end].array.shape().to_vec();
        if self.is_scalar {
            return self.offer(format!("scalar_backward {end}"));
        }
        if shape.is_empty() && !one_in(self.rng, 3) {
            return self.offer(format!("backward {end}"));
        }
        let values = draw::values(self.rng, &shape);
        let g = self.source(values, false)?;
        self.names.rotate_right(1); // The next op should go on from the graph, and not from g.
        self.offer(format!("backward_with {end} {g}"))
    }

    /// Takes the gradient of the sum of some value's squares.
    fn differentiate(&mut self) -> Option<()> {
        let end = self.some(|fact| fact.needs_grad)?;
        let x = if one_in(self.rng, 4) {
            self.some(|fact| fact.needs_grad)
        } else {
            self.some(|fact| fact.is_leaf)
        }?;
        let (y, ndim) = (self.new_name(), self.reference.facts[&end].array.ndim());
        self.push(Command::of(format!("mul {y} {end} {end}")))?;
        if ndim > 0 {
            let settings = [list(&Vec::from_iter(0..ndim)), vec![0.0]].concat();
            self.push(Command { settings, ..Command::of(format!("mean {y} {y}")) })?;
        }
        self.offer(format!("gradient {} {y} {x}", self.new_name()))
    }

    fn ask_everything(&mut self) -> Option<()> {
        let questions: &[&str] = match (self.is_scalar, self.stage.has_reached("engine")) {
            (true, _) => &["scalar_value", "scalar_grad"],
            (_, true) => &["print", "needs_grad", "grad"],
            _ => &["print"],
        };
        for question in questions {
            for name in self.names.clone() {
                self.offer(format!("{question} {name}"))?;
            }
        }
        Some(())
    }
}
