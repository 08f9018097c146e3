//! Running a program on ndgrad, and refusing one that two right engines might answer differently.

use std::collections::BTreeMap;

use ndgrad::prelude::*;

use super::super::answer::Engine;
use super::super::stages::Stage;
use super::layers::label;
use super::ops::Kind;
use super::program::Command;

/// In a tame program no value is larger than this, and no array longer than `LONGEST`.
const LARGEST: f32 = 60.0;
const LONGEST: usize = 400;
/// Nor has any more axes than this, since an engine may keep its shapes in arrays of a fixed size.
const MOST_AXES: usize = 6;

/// What is known of the value that a name stands for.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Fact {
    pub array: Array,
    pub needs_grad: bool,
    pub is_leaf: bool,
    /// Its values were only copied from the program's text, so a tie is a tie in any engine.
    is_exact: bool,
    /// An op has read it. Engines differ on whether that op would see a later `requires_grad`.
    is_used: bool,
    /// Its graph may be gone: an engine with a tape may empty it at a step.
    is_stale: bool,
    /// It comes from a `gradient`, whose graph depends on how the rules are written.
    pub is_derived: bool,
    /// Whether the optimizer that has stepped it, if one has, is `momentum`.
    has_momentum: Option<bool>,
    /// Adam has stepped it by a gradient so small that rounding decides the step.
    is_noisy: bool,
}

/// The facts, by name.
pub type Facts = BTreeMap<String, Fact>;

/// A program in progress. Only one may be alive at a time, since `no_grad` is the thread's.
pub struct Reference {
    engine: Engine,
    stage: &'static Stage,
    /// Whether to refuse large values, and values near a corner.
    is_tame: bool,
    /// What each name stands for now.
    pub facts: Facts,
    /// How many `no_grad`s are open.
    pub paused: usize,
    /// The weights that `gpt_cached` was given, and how many tokens.
    cached: Option<(Vec<Array>, usize)>,
}

impl Reference {
    /// An empty engine, which allows what `stage` does.
    pub fn new(stage: &'static Stage, is_tame: bool) -> Self {
        Self {
            engine: Engine::default(),
            stage,
            is_tame,
            facts: Facts::new(),
            paused: 0,
            cached: None,
        }
    }

    /// Whether `command` may come next.
    pub fn allows(&self, command: &Command) -> bool {
        let Command { op, args, settings, .. } = command;
        let facts: Option<Vec<&Fact>> = args.iter().map(|name| self.facts.get(name)).collect();
        let Some(facts) = facts else { return false };
        let arrays = Vec::from_iter(facts.iter().map(|fact| fact.array.clone()));
        let may_need_grad =
            op.takes_gradients(self.stage) && (op.has_rule || !self.stage.is_optional());
        let suits = |(position, fact): (usize, &&Fact)| {
            (!fact.needs_grad || may_need_grad && !op.is_fixed(position))
                && (!fact.is_stale || matches!(op.name, "print" | "scalar_value"))
                && (fact.is_exact || !op.is_index(position))
                && (!fact.is_noisy || matches!(op.name, "gpt_step" | "grad" | "needs_grad"))
                && (!op.has_history() || fact.has_momentum != Some(op.name != "momentum"))
                && (op.role(position) != "parameter"
                    || fact.is_leaf && !args[..position].contains(&args[position]))
        };
        let is_in_order = match op.name {
            "requires_grad" => !facts[0].is_derived && (facts[0].needs_grad || !facts[0].is_used),
            "needs_grad" => !facts[0].is_derived,
            "grad" => facts[0].is_leaf || !facts[0].needs_grad && !facts[0].is_derived,
            "zero_grad" | "scalar_zero" | "scalar_grad" | "scalar_step" => facts[0].is_leaf,
            "backward" | "backward_with" => {
                facts[0].needs_grad && !(self.is_tame && facts[0].is_derived)
            }
            "end_no_grad" => self.paused > 0,
            "train_step" | "gpt_step" => self.paused == 0,
            // A cache is of one model, and has room for its context.
            "gpt_cached" => self.cached.as_ref().is_none_or(|(earlier, past)| {
                earlier[..] == arrays[1..] && past + arrays[0].len() <= arrays[2].size(0)
            }),
            "gradient" => {
                self.paused == 0
                    && (facts[1].is_leaf
                        || facts[1].needs_grad && facts.iter().all(|fact| !fact.is_derived))
            }
            _ => true,
        };
        // A norm's own rounding matters, however exact its argument is.
        let rounds = op.kind == Kind::Model || op.takes_layers() || op.name == "layer_norm";
        let is_exact = !rounds && facts.iter().all(|fact| fact.is_exact);
        facts.iter().enumerate().all(suits)
            && is_in_order
            && (op.fits)(&arrays, settings)
            && (!self.is_tame || is_exact || (op.is_clear)(&arrays, settings))
    }

    /// Carries out `command`, and gives its answer if it has one. `None` if it is refused.
    pub fn run(&mut self, command: &Command) -> Option<Option<String>> {
        self.allows(command).then_some(())?;
        let answer = self.engine.run(&command.to_string()).ok()?;
        let Command { op, result, args, .. } = command;
        match op.name {
            "no_grad" => self.paused += 1,
            "end_no_grad" => self.paused -= 1,
            "gpt_cached" => {
                let past = self.cached.as_ref().map_or(0, |cached| cached.1);
                let weights = args[1..].iter().map(|name| self.facts[name].array.clone());
                self.cached = Some((weights.collect(), past + self.facts[&args[0]].array.len()));
            }
            "train_step" | "gpt_step" | "scalar_step" => {
                self.facts
                    .values_mut()
                    .for_each(|fact| fact.is_stale = fact.needs_grad && !fact.is_leaf);
            }
            _ => {}
        }
        let is_step = op.has_history() || matches!(op.name, "sgd" | "train_step" | "scalar_step");
        for (position, name) in args.iter().enumerate() {
            let tensor = self.engine.tensor(name, op.is_scalar())?;
            let fact = self.facts.get_mut(name)?;
            fact.is_leaf |= tensor.needs_grad() && !fact.needs_grad;
            fact.is_used |= op.kind != Kind::Question;
            fact.is_exact &= !(is_step && fact.is_leaf);
            if op.has_history() {
                fact.has_momentum = Some(op.name == "momentum");
            }
            if op.name == "gpt_step"
                && let Some(grad) = tensor.grad()
            {
                // The keys' bias moves all of a row's scores alike, so its true gradient is 0.
                // A gradient of 0 may be a tiny one in f64, unless it is an unused position's.
                let label = label(position - 1, args.len() - 1);
                fact.is_noisy |= label.starts_with("qkv_b")
                    || grad.iter().any(|g| g.abs() < 1e-5 && (g != 0.0 || label != "places"));
            }
            (fact.array, fact.needs_grad) = (tensor.array().clone(), tensor.needs_grad());
        }
        if let Some(name) = result {
            let tensor = self.engine.tensor(name, op.is_scalar())?;
            let copies = matches!(op.kind, Kind::Source | Kind::View)
                || matches!(op.name, "neg" | "relu" | "maximum" | "max" | "getitem")
                || matches!(op.name, "unfold" | "max_pool" | "embedding");
            let fact = Fact {
                array: tensor.array().clone(),
                needs_grad: tensor.needs_grad(),
                is_leaf: op.name == "scalar",
                is_exact: op.name == "argmax"
                    || copies && args.iter().all(|arg| self.facts[arg].is_exact),
                is_used: false,
                is_stale: false,
                has_momentum: None,
                is_noisy: false,
                is_derived: op.name == "gradient"
                    || args.iter().any(|arg| self.facts[arg].is_derived),
            };
            self.facts.insert(name.clone(), fact);
        }
        let is_small = |x: &Array| {
            x.len() <= LONGEST && x.ndim() <= MOST_AXES && x.iter().all(|v| v.abs() <= LARGEST)
        };
        let is_small = args.iter().chain(result).all(|name| is_small(&self.facts[name].array));
        (is_small || !self.is_tame).then_some(answer)
    }
}

/// The answer to each command of `program` that has one, or `None` if one is refused.
pub fn answers(
    program: &[Command],
    stage: &'static Stage,
    is_tame: bool,
) -> Option<Vec<Option<String>>> {
    let mut reference = Reference::new(stage, is_tame);
    program.iter().map(|command| reference.run(command)).collect()
}

/// What each name stands for after `program`.
pub fn facts_after(program: &[Command], stage: &'static Stage) -> Option<Facts> {
    let mut reference = Reference::new(stage, false);
    program.iter().try_for_each(|command| reference.run(command).map(drop))?;
    Some(reference.facts)
}

/// The answers of a tame program, if they hardly move when its fractions are moved by a few dozen
/// roundings. Equal numbers move alike, and whole ones not at all, so ties and indices stay.
pub fn steady_answers(program: &[Command], stage: &'static Stage) -> Option<Vec<Option<String>>> {
    let plain = answers(program, stage, true)?;
    let mut nudged = program.to_vec();
    for command in nudged.iter_mut().filter(|command| command.op.kind == Kind::Source) {
        for value in command.settings.iter_mut().filter(|value| value.fract() != 0.0) {
            *value *= 1.0 + 2e-6 * (*value * 977.0).sin();
        }
    }
    // The arguments of a backward function must agree exactly, so it cannot be nudged.
    if program.iter().any(|command| command.op.form.contains("grad_out")) {
        return Some(plain);
    }
    let numbers = |answers: &[Option<String>]| {
        let words = answers.iter().flatten().flat_map(|answer| answer.split(' '));
        words.filter_map(|word| word.parse().ok()).collect::<Vec<f64>>()
    };
    let moved = numbers(&answers(&nudged, stage, false)?);
    let is_steady = |(a, b): (f64, f64)| a.abs() < 500.0 && (a - b).abs() < 4e-5 * (1.0 + a.abs());
    numbers(&plain).into_iter().zip(moved).all(is_steady).then_some(plain)
}
