//! What can be said of a case, and which of it sets the failing cases apart.

use ndgrad::prelude::*;

use super::super::random::case::{Case, Input};
use super::super::random::fits::{are_apart, batch, joint, resolve};
use super::super::random::ops::Kind;
use super::super::random::program::{items, sizes};

/// True statements, the more telling ones first.
#[derive(Default)]
struct Statements(Vec<String>);

impl Statements {
    fn note(&mut self, is_true: bool, text: impl Into<String>) {
        self.0.extend(is_true.then(|| text.into()));
    }

    fn either(&mut self, is_true: bool, yes: &str, no: &str) {
        self.0.push(if is_true { yes } else { no }.into());
    }

    fn layout(&mut self, who: &str, inputs: &[&Input]) {
        let views = || inputs.iter().flat_map(|input| &input.views);
        let has = |name| views().any(|view| view.is(name));
        let slices = || views().filter(|view| view.is("slice"));
        self.note(
            views().next().is_some(),
            format!("{who} is a view, and not a fresh dense array"),
        );
        self.note(has("permute"), format!("{who} is a permuted view"));
        self.note(has("expand"), format!("{who} is an expanded view, with a stride of 0"));
        self.note(
            slices().any(|slice| slice.settings[1] > 0.0),
            format!("{who} is a view whose offset is not 0"),
        );
        self.note(has("slice"), format!("{who} is a slice of a larger array"));
    }

    fn values(&mut self, who: &str, arrays: &[&Array]) {
        let any = |test: fn(f32) -> bool| arrays.iter().any(|array| array.iter().any(test));
        self.note(any(|x| x < 0.0), format!("{who} holds a negative number"));
        self.note(any(|x| x == 0.0), format!("{who} holds a 0"));
        self.note(any(|x| x.fract() != 0.0), format!("{who} holds a number that is not whole"));
        self.note(any(|x| x.abs() > 30.0), format!("{who} holds a large number"));
        self.note(any(|x| x != 0.0 && x.abs() < 0.01), format!("{who} holds a tiny number"));
    }

    fn shape(&mut self, who: &str, shapes: &[&[usize]]) {
        let any = |test: &dyn Fn(&[usize]) -> bool| shapes.iter().any(|shape| test(shape));
        self.note(any(&|shape| shape.is_empty()), format!("{who} has no axes"));
        self.note(any(&|shape| shape.len() == 1), format!("{who} is a vector"));
        for least in 2..=6 {
            self.note(
                any(&|shape| shape.len() >= least),
                format!("{who} has {least} axes or more"),
            );
        }
        self.note(any(&|shape| shape.contains(&1)), format!("{who} has an axis of size 1"));
        for most in [1, 4, 8, 16, 32, 64] {
            self.note(
                any(&|shape| shape.iter().any(|&size| size > most)),
                format!("{who} has an axis longer than {most}"),
            );
        }
    }

    fn stretch(&mut self, who: &str, shapes: &[&[usize]], to: &[usize]) {
        let any = |test: &dyn Fn(&[usize]) -> bool| shapes.iter().any(|shape| test(shape));
        let stretched = |shape: &[usize]| {
            shape.iter().rev().zip(to.iter().rev()).filter(|(a, b)| a != b).count()
        };
        self.note(any(&|shape| shape != to), format!("{who} is broadcast"));
        self.note(
            any(&|shape| shape.len() < to.len()),
            format!("{who} is broadcast by adding axes in front"),
        );
        self.note(
            any(&|shape| stretched(shape) > 0),
            format!("{who} is broadcast along an axis of size 1"),
        );
        self.note(
            any(&|shape| shape.len() + 1 < to.len()),
            format!("{who} is broadcast by adding two axes or more"),
        );
        self.note(
            any(&|shape| stretched(shape) > 1),
            format!("{who} is broadcast along two axes of size 1, or more"),
        );
    }

    fn pair(&mut self, what: &str, x: &[usize], y: &[usize]) {
        let to = joint(x, y).unwrap_or_default();
        self.stretch(&format!("{what}an argument"), &[x, y], &to);
        self.stretch(&format!("{what}x"), &[x], &to);
        self.stretch(&format!("{what}y"), &[y], &to);
    }

    fn axes(&mut self, axes: &[f64], x: &Array) {
        let resolved = Vec::from_iter(axes.iter().filter_map(|&axis| resolve(axis, x)));
        self.note(axes.iter().any(|&axis| axis < 0.0), "an axis is negative");
        self.note(axes.iter().any(|&axis| axis < -1.0), "an axis is negative, and not -1");
        self.note(axes.len() > 1, "there are several axes");
        self.note(!resolved.is_sorted(), "the axes are not in rising order");
        self.note(
            resolved.iter().any(|&axis| axis > 0),
            "it works along an axis other than the first",
        );
        self.note(
            resolved.iter().any(|&axis| axis + 1 < x.ndim()),
            "it works along an axis other than the last",
        );
        self.either(
            axes.len() == x.ndim(),
            "it works along all of x's axes",
            "x has other axes besides",
        );
        self.note(
            resolved.iter().any(|&axis| x.shape()[axis] == 1),
            "it works along an axis of size 1",
        );
    }

    /// What only some commands have.
    fn settings(&mut self, case: &Case, args: &[&Array]) {
        let (settings, x) = (&case.settings[..], args[0]);
        match case.op.name {
            "reshape" => {
                self.note(settings.contains(&-1.0), "a size is -1");
                self.note(
                    settings.iter().skip(2).any(|&size| size < 0.0),
                    "the -1 is not the first size",
                );
                self.note(sizes(settings) == x.shape(), "the shape stays the same");
                self.note(settings[0] == 0.0, "the new shape has no axes");
            }
            "permute" => {
                let axes = sizes(settings);
                self.note(!axes.is_sorted(), "the axes move");
                self.note(
                    (0..axes.len()).any(|i| axes[axes[i]] != i),
                    "the permutation is not its own inverse",
                );
            }
            "slice" => {
                let size = resolve(settings[0], x).map_or(0, |axis| x.shape()[axis]);
                self.note(settings[1] > 0.0, "START is not 0");
                self.note(settings[3] > 1.0, "STEP is more than 1");
                self.note(settings[3] > 2.0, "STEP is more than 2");
                self.either(
                    (settings[2] - settings[1]) % settings[3] == 0.0,
                    "STEP divides END - START",
                    "STEP does not divide END - START",
                );
                self.either(
                    settings[2] < size as f64,
                    "END is less than the size",
                    "END is the size",
                );
                self.axes(&settings[..1], x);
            }
            "expand" => self.stretch("x", &[x.shape()], &sizes(settings)),
            "unbroadcast" => {
                self.stretch("the shape", &[&sizes(settings)], x.shape());
                self.shape("the shape", &[&sizes(settings)]);
            }
            "sum" | "mean" | "max" => {
                self.either(settings.last() == Some(&1.0), "KEEPDIM is 1", "KEEPDIM is 0");
                self.axes(items(settings), x);
            }
            "argmax" => {
                self.note(!are_apart(&x.to_vec(), 0.0), "x holds equal values");
                self.axes(settings, x);
            }
            "getitem" => {
                let all =
                    args[1..].iter().try_fold(Vec::new(), |all, index| joint(&all, index.shape()));
                let all = all.unwrap_or_default();
                let places = args[1..]
                    .iter()
                    .fold(Array::scalar(0.0), |place, &index| place * 100.0 + index);
                self.note(!are_apart(&places.to_vec(), 0.0), "an element is picked twice");
                self.note(args.len() > 2, "there are several index arrays");
                self.note(args.len() > 3, "there are three index arrays or more");
                self.either(
                    args.len() <= x.ndim(),
                    "x has axes that are not indexed",
                    "every axis of x is indexed",
                );
                self.stretch(
                    "an index",
                    &Vec::from_iter(args[1..].iter().map(|i| i.shape())),
                    &all,
                );
            }
            "matmul" => {
                self.note(args.iter().any(|arg| arg.ndim() > 2), "there are batch axes");
                self.note(args.iter().all(|arg| arg.ndim() == 1), "both are vectors");
                self.pair("the batch of ", batch(x), batch(args[1]));
                let is_oblong = |arg: &&Array| matches!(arg.shape(), [.., m, n] if m != n);
                self.note(args.iter().any(is_oblong), "a matrix is not square");
                self.note(x.size(-1) > 1, "each element is a sum of several products");
            }
            "linear" | "cross_entropy" | "train_step" | "accuracy" => {
                self.either(x.shape()[0] > 1, "there are several rows", "there is one row");
                self.note(args.len() > 4, "there are two layers or more");
                self.note(args.len() > 6, "there are three layers or more");
                self.note(x.shape()[0] != x.shape()[1], format!("{} is not square", case.name(0)));
            }
            "sgd" => {
                self.note(settings[0].fract() != 0.0, "RATE is not whole");
                self.note(args.len() > 1, "the list has several leaves");
                self.note(case.has_grad.contains(&false), "a leaf has no gradient");
            }
            "multiply_back0" | "multiply_back1" => self.pair("", args[2].shape(), args[3].shape()),
            _ if case.op.form == "= x y" => {
                self.note(
                    x.len() == args[1].len() && x.shape() != args[1].shape(),
                    "x and y have the same number of elements, in different shapes",
                );
                self.pair("", x.shape(), args[1].shape());
                self.note((x - args[1]).iter().any(|gap| gap == 0.0), "x and y tie somewhere");
                self.note(
                    (x - args[1]).iter().any(|gap| gap != 0.0 && gap.abs() < 0.01),
                    "x and y nearly tie",
                );
            }
            _ => {}
        }
        self.note(
            case.op.name == "train_step" && case.has_grad.contains(&true),
            "a parameter already has a gradient",
        );
    }
}

/// All that is true of `case`.
pub fn of(case: &Case) -> Vec<String> {
    let mut said = Statements(super::part_two::conditions(case));
    said.settings(case, &Vec::from_iter(case.inputs.iter().map(|input| &input.array)));

    let mut subjects = Vec::new();
    if case.inputs.len() > 1 && case.op.name != "sgd" {
        subjects.push(("an argument".to_owned(), Vec::from_iter(&case.inputs)));
    }
    let named = if case.op.takes_layers() { 1 } else { case.inputs.len() };
    for (position, input) in case.inputs.iter().enumerate().take(named) {
        let who = match case.op.role(position) {
            "index" => "an index",
            "parameter" => "a parameter",
            role => role,
        };
        subjects.push((who.into(), vec![input]));
    }
    subjects.extend(case.grad_out.iter().map(|input| ("grad_out".into(), vec![input])));
    subjects.iter().for_each(|(who, inputs)| said.layout(who, inputs));
    for (who, inputs) in &subjects {
        let arrays = Vec::from_iter(inputs.iter().map(|input| &input.array));
        if case.grad_out.is_some()
            && case.inputs.len() > 1
            && inputs.len() == 1
            && who != "grad_out"
            && !case.op.is_scalar()
        {
            said.either(
                inputs[0].is_leaf,
                &format!("{who} needs a gradient"),
                &format!("{who} is a constant"),
            );
        }
        if !case.op.is_scalar() {
            said.shape(who, &Vec::from_iter(arrays.iter().map(|array| array.shape())));
        }
        if case.op.kind != Kind::View {
            said.values(who, &arrays);
        }
    }
    said.0
}

/// Up to three statements that hold in every failing case, and together in few that passed.
pub fn telling(failed: &[Vec<String>], passed: &[Vec<String>]) -> Vec<String> {
    let Some(first) = failed.first() else { return Vec::new() };
    let always =
        Vec::from_iter(first.iter().filter(|said| failed.iter().all(|case| case.contains(said))));
    let (mut left, mut chosen) = (Vec::from_iter(passed), Vec::new());
    while chosen.len() < 3 {
        let kept = |said: &String| left.iter().filter(|case| case.contains(said)).count();
        let Some(&best) = always.iter().min_by_key(|said| kept(said)) else { break };
        // If it had nothing to do with the mistake, would all the failures have it by chance?
        let share = (kept(best) + failed.len()) as f64 / (left.len() + failed.len()) as f64;
        let is_chance =
            share.powi(failed.len() as i32) > 0.002 && !(kept(best) == 0 && left.len() > 20);
        if is_chance
            || (left.len() - kept(best)) * 4 <= left.len()
            || left.len() * 12 < passed.len()
        {
            break;
        }
        left.retain(|case| case.contains(best));
        chosen.push(best.clone());
    }
    chosen
}
