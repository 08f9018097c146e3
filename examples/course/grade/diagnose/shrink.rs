//! Making a failing program smaller: fewer commands, smaller shapes, rounder numbers.

use ndgrad::prelude::*;

use super::super::random::case::uneven;
use super::super::random::ops::Kind;
use super::super::random::program::{Command, items, length, sizes};
use super::super::random::reference::{facts_after, steady_answers};
use super::super::stages::Stage;
use super::session::Session;

type Program = Vec<Command>;
/// The simpler programs that one kind of edit makes of the command at a position.
type Edit = fn(&[Command], usize, &'static Stage) -> Vec<Program>;

/// A program that still fails, and that no single edit makes simpler, if there is time for that.
pub fn shrink(session: &mut Session, mut program: Program) -> Program {
    let must_be_steady = steady_answers(&program, session.stage).is_some();
    let edits: [Edit; 6] = [remove, bypass, start_earlier, spell_out, narrow, round];
    loop {
        let before = weight(&program);
        for edit in edits {
            for at in (0..program.len()).rev() {
                if at >= program.len() || !session.has_time() {
                    continue;
                }
                for mut simpler in edit(&program, at, session.stage) {
                    simpler = without_unused(simpler);
                    if weight(&simpler) >= weight(&program) {
                        continue;
                    }
                    let trial = if must_be_steady {
                        session.run_steady(&simpler)
                    } else {
                        session.run(&simpler)
                    };
                    if let Some(Err(miss)) = trial {
                        simpler.truncate(miss.at + 1);
                        program = simpler;
                        break;
                    }
                }
            }
        }
        if weight(&program) == before {
            return program;
        }
    }
}

/// Ops count most, then lines, and then their length.
fn weight(program: &[Command]) -> (usize, usize, usize) {
    (program.iter().filter(|command| command.op.computes()).count(), program.len(), length(program))
}

/// Leaves out the arrays that nothing reads.
pub fn without_unused(mut program: Program) -> Program {
    for at in (0..program.len()).rev() {
        let is_read =
            |name: &String| program[at + 1..].iter().any(|later| later.args.contains(name));
        if program[at].op.kind == Kind::Source && !program[at].result.as_ref().is_some_and(is_read)
        {
            program.remove(at);
        }
    }
    program
}

fn replaced(program: &[Command], at: usize, with: &[Command]) -> Program {
    [&program[..at], with, &program[at + 1..]].concat()
}

/// Removes the command: alone, with all that rests on it, or with the `end_no_grad` that closes it.
fn remove(program: &[Command], at: usize, _: &'static Stage) -> Vec<Program> {
    let alone = replaced(program, at, &[]);
    let mut gone = Vec::from_iter(&program[at].result);
    let mut with_users = program[..at].to_vec();
    for command in &program[at + 1..] {
        if command.args.iter().any(|arg| gone.contains(&arg)) {
            gone.extend(&command.result);
        } else {
            with_users.push(command.clone());
        }
    }
    let closer =
        (at..alone.len()).find(|&i| program[at].is("no_grad") && alone[i].is("end_no_grad"));
    let pair = closer.map(|closer| replaced(&alone, closer, &[]));
    [with_users, alone].into_iter().chain(pair).collect()
}

/// Removes an op, and has its users read one of its arguments.
fn bypass(program: &[Command], at: usize, _: &'static Stage) -> Vec<Program> {
    let Some(result) = &program[at].result else { return Vec::new() };
    let using = |arg: &String| {
        let mut program = replaced(program, at, &[]);
        let names = program[at..].iter_mut().flat_map(|c| c.args.iter_mut().chain(&mut c.result));
        names.filter(|name| *name == result).for_each(|name| name.clone_from(arg));
        program
    };
    program[at].args.iter().map(using).collect()
}

/// Starts a backward pass from an argument of the op that made its end, and drops that op.
fn start_earlier(program: &[Command], at: usize, stage: &'static Stage) -> Vec<Program> {
    let is_maker = |command: &Command| command.result.as_ref() == program[at].args.first();
    let maker = program[..at].iter().rposition(is_maker).filter(|_| program[at].is_backward());
    let Some((maker, facts)) =
        maker.and_then(|maker| Some((maker, facts_after(&program[..maker], stage)?)))
    else {
        return Vec::new();
    };
    let from = |arg: &String| {
        let pass = if program[at].op.is_scalar() {
            vec![Command::of(format!("scalar_backward {arg}"))]
        } else {
            vec![
                Command::array("g", &uneven(facts[arg].array.shape())),
                Command::of(format!("backward_with {arg} g")),
            ]
        };
        replaced(&replaced(program, at, &pass), maker, &[])
    };
    program[maker].args.iter().map(from).collect()
}

/// Writes out an op's result as numbers.
fn spell_out(program: &[Command], at: usize, stage: &'static Stage) -> Vec<Program> {
    let Some(name) = program[at].result.as_ref().filter(|_| program[at].op.computes()) else {
        return Vec::new();
    };
    let Some(facts) = facts_after(&program[..=at], stage) else { return Vec::new() };
    let array = facts[name].array.map(|value| (value * 100.0).round() / 100.0);
    if program[at].op.is_scalar() {
        return vec![replaced(
            program,
            at,
            &[Command::of(format!("scalar {name} {}", array.item()))],
        )];
    }
    let lines = [Command::array(name, &array), Command::of(format!("requires_grad {name}"))];
    (1..=1 + usize::from(facts[name].needs_grad))
        .map(|count| replaced(program, at, &lines[..count]))
        .collect()
}

/// Makes one of an array's sizes smaller, wherever in the program that size stands.
fn narrow(program: &[Command], at: usize, _: &'static Stage) -> Vec<Program> {
    let shape = if program[at].is("array") { sizes(&program[at].settings) } else { Vec::new() };
    let changes =
        shape.into_iter().flat_map(|from| [1, 2, from / 2, from - 1].map(|to| (from, to)));
    let changed = |(from, to)| program.iter().map(|command| resized(command, from, to)).collect();
    changes.filter(|&(from, to)| 0 < to && to < from).map(changed).collect()
}

fn resized(command: &Command, from: usize, to: usize) -> Command {
    let mut command = command.clone();
    let settings = &mut command.settings;
    let resize = |size: &mut f64| *size = if *size == from as f64 { to as f64 } else { *size };
    match command.op.name {
        "array" => {
            let shape = sizes(settings);
            let values = settings[1 + shape.len()..].iter().map(|&value| value as f32).collect();
            let mut array = Array::from_vec(values, shape.clone());
            for axis in (0..shape.len()).filter(|&axis| shape[axis] == from) {
                array = array.slice_step(axis as i64, 0..to, 1);
            }
            return Command::array(command.result.as_deref().unwrap_or_default(), &array);
        }
        "reshape" | "expand" | "unbroadcast" => settings[1..].iter_mut().for_each(resize),
        "slice" => resize(&mut settings[2]),
        _ => {}
    }
    command
}

/// Makes an array's values 1, 2, 3 and so on, or else whole.
fn round(program: &[Command], at: usize, _: &'static Stage) -> Vec<Program> {
    let command = &program[at];
    if command.op.kind != Kind::Source {
        return Vec::new();
    }
    let first = if command.is("array") { 1 + items(&command.settings).len() } else { 0 };
    let with = |new: fn(usize, f64) -> f64| {
        let mut command = command.clone();
        let values = command.settings[first..].iter_mut().enumerate();
        values.for_each(|(place, value)| *value = new(place, *value));
        replaced(program, at, &[command])
    };
    vec![
        with(|place, _| (place % 9 + 1) as f64),
        with(|_, value| value.abs().ceil().copysign(value)),
    ]
}
