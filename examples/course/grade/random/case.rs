//! One op, tried alone.

use ndgrad::prelude::*;

use super::super::stages::Stage;
use super::draw::{self, one_in};
use super::layers;
use super::ops::{Kind, Op};
use super::program::{Command, list, spell};
use super::reference::facts_after;

/// An argument, and the way in which it is made.
#[derive(Clone)]
pub struct Input {
    /// Its values.
    pub array: Array,
    /// The dense array that it is a view of.
    pub base: Array,
    /// The view ops that lead from there, in order. Their names do not matter.
    pub views: Vec<Command>,
    /// Whether it is made a leaf.
    pub is_leaf: bool,
}

impl Input {
    /// A dense constant.
    pub fn dense(array: Array) -> Self {
        Self { base: array.clone(), array, views: Vec::new(), is_leaf: false }
    }

    /// These values as some view that `stage` has. Only an expanded one changes them, by repeating.
    pub fn disguised(rng: &mut Rng, array: Array, stage: &Stage) -> Self {
        let mut input = Self::dense(array);
        for turn in 0..draw::pick(rng, &[0, 0, 0, 1, 1, 1, 2]) {
            let (x, ndim) = (input.base.clone(), input.base.ndim());
            let (name, settings, base) = match rng.below(4) {
                _ if ndim == 0 => {
                    let base = Array::from_vec(vec![7.0, x.item()], [2]);
                    input.views.insert(0, Command::of("reshape x x 0"));
                    ("slice", vec![0.0, 1.0, 2.0, 1.0], base)
                }
                0 if turn == 0 && stage.has_reached("broadcasting") => {
                    let base = x.slice_step(rng.below(ndim) as i64, 0..1, 1);
                    input.array = base.expand(x.shape().to_vec());
                    ("expand", list(x.shape()), base)
                }
                1 | 2 if ndim > 1 => {
                    let axes = draw::order(rng, ndim);
                    let mut inverse = vec![0; ndim];
                    axes.iter().enumerate().for_each(|(i, &axis)| inverse[axis] = i as i64);
                    ("permute", list(&axes), x.permute(inverse))
                }
                _ => {
                    let (axis, start, step) = (rng.below(ndim), rng.below(2), 1 + rng.below(2));
                    let end = start + (x.shape()[axis] - 1) * step + 1;
                    let settings = [axis, start, end, step].map(|number| number as f64);
                    ("slice", settings.to_vec(), padded(&x, axis, start, step, end + 1 - start))
                }
            };
            input.views.insert(0, Command { settings, ..Command::of(format!("{name} x x")) });
            input.base = base;
        }
        input
    }

    /// The commands that make it, under `name`.
    pub fn commands(&self, name: &str, is_scalar: bool) -> Vec<Command> {
        if is_scalar {
            return vec![Command::of(format!("scalar {name} {}", self.array.item()))];
        }
        let mut commands = vec![Command::array(name, &self.base)];
        let renamed = |view: &Command| Command {
            result: Some(name.into()),
            args: vec![name.into()],
            ..view.clone()
        };
        commands.extend(self.views.iter().map(renamed));
        commands.extend(self.is_leaf.then(|| Command::of(format!("requires_grad {name}"))));
        commands
    }
}

/// `x` spread out along `axis` to `size` places, with 7s between.
fn padded(x: &Array, axis: usize, start: usize, step: usize, size: usize) -> Array {
    let (len, inner) = (x.shape()[axis], x.shape()[axis + 1..].iter().product::<usize>());
    let mut shape = x.shape().to_vec();
    shape[axis] = size;
    let mut values = vec![7.0; shape.iter().product()];
    for (place, value) in x.iter().enumerate() {
        let (outer, j) = (place / inner / len, place / inner % len);
        values[(outer * size + start + j * step) * inner + place % inner] = value;
    }
    Array::from_vec(values, shape)
}

/// Unequal values, to send back as a gradient.
pub fn uneven(shape: &[usize]) -> Array {
    let mut values = [2.0, -3.0, 0.5, 4.0, -1.5, 3.0, 2.5].into_iter().cycle();
    draw::filled(shape, || values.next().unwrap_or(1.0))
}

/// One op, with all that it is given.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct Case {
    pub op: &'static Op,
    pub inputs: Vec<Input>,
    pub settings: Vec<f64>,
    /// The gradient to send back from the result, if this tries the backward functions.
    pub grad_out: Option<Input>,
    /// Whether the parameters have a gradient beforehand, each in its turn.
    pub has_grad: Vec<bool>,
}

impl Case {
    /// A random case, which may yet be one that the reference refuses.
    pub fn draw(
        rng: &mut Rng,
        op: &'static Op,
        stage: &'static Stage,
        goes_back: bool,
    ) -> Option<Self> {
        let first = if op.is_scalar() { draw::values(rng, &[]) } else { (op.first)(rng) };
        let drawn = (op.draw)(rng, &first)?;
        let arrays = [vec![first], drawn.others].concat();
        let inputs = arrays.into_iter().map(Input::dense).collect();
        let case =
            Self { op, inputs, settings: drawn.settings, grad_out: None, has_grad: Vec::new() };
        case.varied(rng, stage, goes_back)
    }

    /// The same op on the same values, with the layouts, the leaves and the gradient drawn afresh.
    pub fn varied(&self, rng: &mut Rng, stage: &'static Stage, goes_back: bool) -> Option<Self> {
        let (mut case, op) = (self.clone(), self.op);
        // An expanded weight would make some gradients 0 but for rounding, which Adam magnifies.
        let is_plain = op.is_scalar() || op.name == "gpt_step" || one_in(rng, 4);
        let disguised = |rng: &mut Rng, array| {
            let is_plain = is_plain || op.takes_layers() && !one_in(rng, 6);
            if is_plain { Input::dense(array) } else { Input::disguised(rng, array, stage) }
        };
        for (position, input) in case.inputs.iter_mut().enumerate() {
            let is_leaf = op.role(position) == "parameter"
                || goes_back && !op.is_fixed(position) && (op.is_scalar() || !one_in(rng, 4));
            *input = Input { is_leaf, ..disguised(rng, input.array.clone()) };
        }
        let is_model = op.kind == Kind::Model;
        case.has_grad =
            case.inputs.iter().map(|x| is_model && x.is_leaf && !one_in(rng, 3)).collect();
        case.grad_out = None;
        if goes_back {
            let result = facts_after(&case.program(), stage)?.remove("z")?;
            let values = draw::values(rng, result.array.shape());
            case.grad_out = Some(disguised(rng, values));
        }
        Some(case)
    }

    /// What the argument at `position` is called.
    pub fn name(&self, position: usize) -> String {
        let role = self.op.role(position);
        let number = (0..position).filter(|&earlier| self.op.role(earlier) == role).count();
        if self.op.takes_layers() && position > 0 {
            layers::label(position - 1, self.inputs.len() - 1)
        } else if self.op.form.contains(&format!("*{role}")) {
            format!("{role}{number}")
        } else {
            role.into()
        }
    }

    /// The lines that show whether an optimizer remembers: more of `step`, with other gradients.
    fn later_steps(&self, step: &Command) -> Vec<String> {
        if self.op.name == "gpt_step" {
            return vec![step.to_string()];
        }
        let mut lines = Vec::new();
        for round in (1..=2).filter(|_| self.op.has_history()) {
            for (place, (name, input)) in step.args.iter().zip(&self.inputs).enumerate() {
                lines.push(format!("zero_grad {name}"));
                if (place + round) % 4 != 2 || place == 0 {
                    let grad = uneven(input.array.shape()) * -0.5 + (place + 2 * round) as f64;
                    lines.push(Command::array("g", &grad).to_string());
                    lines.push(format!("backward_with {name} g"));
                }
            }
            lines.push(step.to_string());
            lines.extend(step.args.iter().map(|name| format!("print {name}")));
        }
        lines
    }

    /// The op, with what comes before it and the questions that follow.
    pub fn program(&self) -> Vec<Command> {
        let (op, mut program) = (self.op, Vec::new());
        let args = Vec::from_iter((0..self.inputs.len()).map(|position| self.name(position)));
        for (position, (input, name)) in self.inputs.iter().zip(&args).enumerate() {
            program.extend(input.commands(name, op.is_scalar()));
            if self.has_grad.get(position) == Some(&true) {
                program.push(Command::array("g", &uneven(input.array.shape())));
                program.push(Command::of(format!("backward_with {name} g")));
            }
        }
        let result = op.computes().then(|| "z".into());
        let command = Command { op, result, args: args.clone(), settings: self.settings.clone() };
        program.push(command.clone());
        let leaves = args.iter().zip(&self.inputs).filter(|(_, x)| x.is_leaf).map(|(name, _)| name);
        let mut lines = Vec::new();
        match &self.grad_out {
            None if op.kind == Kind::Model => {
                lines.extend(leaves.clone().map(|name| format!("grad {name}")));
                let steady = leaves.filter(|name| !name.starts_with("qkv_b"));
                lines.extend(steady.map(|name| format!("print {name}")));
                lines.extend(self.later_steps(&command));
            }
            None => lines.push(if op.is_scalar() { "scalar_value z" } else { "print z" }.into()),
            Some(grad_out) if op.is_scalar() => {
                lines.push(format!("scalar g {}", &spell(&grad_out.array)[2..]));
                lines.extend(["scalar_mul end z g".into(), "scalar_backward end".into()]);
                lines.extend(leaves.map(|name| format!("scalar_grad {name}")));
            }
            Some(grad_out) => {
                program.extend(grad_out.commands("g", false));
                lines.push("backward_with z g".into());
                lines.extend(leaves.map(|name| format!("grad {name}")));
            }
        }
        program.extend(lines.iter().map(Command::of));
        program
    }
}
