//! Finding the first command after which something is wrong, and saying what.

use super::super::random::case::Case;
use super::super::random::ops::{self, Kind};
use super::super::random::program::{Command, items, length};
use super::super::random::reference::{Reference, facts_after};
use super::super::reply::Reply;
use super::session::{Miss, Session};
use super::survey::{examine, isolate, works_sometimes};
use super::{Finding, backward, names};

/// The condition of a finding that one command spoils another's value.
pub const CHANGES: &str = "it changes another value";

/// Where a program first goes wrong.
pub struct Site {
    /// The position of the command.
    pub at: usize,
    /// The question that shows it, asked straight afterwards.
    pub question: Command,
    /// Its answer.
    pub miss: Miss,
}

/// Runs `program`, asking after each command all that can be asked.
pub fn locate(session: &mut Session, program: &[Command]) -> Option<Site> {
    let questions: &[&str] = match session.stage.name {
        "scalars" => &["scalar_value", "scalar_grad"],
        _ if session.stage.has_reached("engine") => &["print", "needs_grad", "grad"],
        _ => &["print"],
    };
    let (mut watched, mut reference) = (Vec::new(), Reference::new(session.stage, false));
    for (at, command) in program.iter().enumerate() {
        reference.run(command)?;
        watched.push((at, command.clone()));
        for name in command.result.iter().chain(reference.facts.keys()) {
            let asked = questions.iter().map(|question| Command::of(format!("{question} {name}")));
            watched.extend(
                asked.filter(|question| reference.allows(question)).map(|question| (at, question)),
            );
        }
    }
    drop(reference);
    let (owners, mut watched): (Vec<usize>, Vec<Command>) = watched.into_iter().unzip();
    let miss = session.run(&watched)?.err()?;
    Some(Site { at: owners[miss.at], question: watched.swap_remove(miss.at), miss })
}

/// What the mistake is, in a program that is as small as it can be.
pub fn explain(session: &mut Session, program: &[Command], site: &Site) -> Option<Finding> {
    let (command, question) = (&program[site.at], &site.question);
    let (op, subject) = (command.op, &question.args[0]);
    let is_of_result = command.result.as_ref() == Some(subject);
    let found = |text: String| Some(Finding { text, op: Some(op.name), ..Finding::default() });

    let renamed = with_fresh_names(program);
    if length(&renamed) > length(program) && session.passes(&renamed) {
        let is_reuse = |&(at, c): &(usize, &Command)| {
            c.result.is_some() && program[..at].iter().any(|earlier| earlier.result == c.result)
        };
        let (_, reuse) = program[..=site.at].iter().enumerate().rfind(is_reuse)?;
        let text = format!(
            "This program uses a name again, in `{reuse}`, and is right with a new name for each \
             value. Look up the arguments first, and then make the name stand for the new value. \
             The old value must stay as it was, for any graph or view that holds it."
        );
        return Some(Finding { text, ..Finding::default() });
    }
    if question.is("needs_grad") && !site.miss.is_fatal {
        return recording(session, program, site);
    }
    if command.is("gradient") && is_of_result {
        return backward::rules(session, program, site);
    }
    if command.is_backward() && (question.is("grad") || site.miss.is_fatal) {
        return backward::pass(session, &program[..=site.at], site);
    }
    let is_own = is_of_result && !question.is("grad")
        || op.kind == Kind::Model && command.args.contains(subject);
    if is_own
        && op.kind != Kind::Source
        && let Some(finding) =
            isolate(session, program, site.at, false).and_then(|case| examine(session, &case))
    {
        return Some(finding);
    }
    if op.kind == Kind::Source && is_own {
        return found(source(session, command, question));
    }
    let before = facts_after(&program[..site.at], session.stage)?;
    let is_stepped =
        command.args.contains(subject) && (op.kind == Kind::Model || command.is("step"));
    if (question.is("print") || question.is("value"))
        && !is_of_result
        && !is_stepped
        && !site.miss.is_fatal
    {
        let rule = if op.kind == Kind::View {
            "A view needs its own copies of the shape and the strides: change those, and never the \
             lists of its argument, nor the buffer."
        } else {
            "Write only to a buffer, a shape or strides that you have just made, since views, \
             detached tensors, gradients and older recipes may share the old ones."
        };
        let text = format!(
            "`{question}` is right before `{command}`, and wrong after it. So `{}` changes a value \
             that it should leave alone. {rule}",
            op.name
        );
        return Some(Finding { conditions: vec![CHANGES.into()], ..found(text)? });
    }
    let earlier =
        program[..site.at].iter().filter(|c| !matches!(c.op.kind, Kind::Source | Kind::Question));
    let earlier = Vec::from_iter(earlier.map(|command| command.op.name));
    if is_of_result && op.computes() && !question.is("grad") {
        let is_twice = command.args.len() == 2 && command.args[0] == command.args[1];
        let cause = if is_twice {
            "it is given the same tensor twice".into()
        } else if command.args.iter().any(|arg| before[arg].needs_grad) {
            "an argument needs a gradient, so look at how it records".into()
        } else if earlier.is_empty() {
            "it is given these very numbers".into()
        } else {
            format!(
                "it comes after {}, which may leave a wrong layout or state behind",
                names(&earlier)
            )
        };
        return found(format!(
            "`{command}` is the first command to go wrong, though `{}` did not fail when it was \
             tried alone. In this program {cause}.",
            op.name
        ));
    }
    found(format!(
        "All is right until `{command}`. Straight after it, `{question}` is wrong.\n\n{}",
        op.forward
    ))
}

/// A value is wrong as soon as it is made. Is that down to its numbers, or to their places?
fn source(session: &mut Session, command: &Command, question: &Command) -> String {
    let (name, asked) = (command.op.name, question.op.name);
    let mut plain = command.clone();
    let first = if command.is("array") { 1 + items(&command.settings).len() } else { 0 };
    let values = plain.settings[first..].iter_mut().enumerate();
    values.for_each(|(place, value)| *value = (place % 9 + 1) as f64);
    if session.passes(&[plain, question.clone()]) {
        format!(
            "`{name}` and `{asked}` are right with small whole numbers, and wrong with these. Look \
             at how a number is read, stored and written: it is a float, may have a sign or an \
             exponent, and needs six significant digits."
        )
    } else if first > 1 && session.passes(&["array x 0 7", "print x"].map(Command::of)) {
        "`array` and `print` are right with no axes, and wrong with this shape, even for small \
         whole numbers. Look at the strides, and at the loops that read and print the elements. In \
         a new array the last stride is 1, and each other is the product of the sizes after its \
         axis, without its own."
            .into()
    } else {
        format!(
            "A value is wrong as soon as it is made, even of small whole numbers. Look at how \
             `{name}` reads its line and stores the value, and at how `{asked}` writes it."
        )
    }
}

/// The same program, with no name given twice.
fn with_fresh_names(program: &[Command]) -> Vec<Command> {
    let mut renamed = program.to_vec();
    for (at, command) in renamed.iter_mut().enumerate() {
        let version = |name: &mut String, end: usize| {
            let count = program[..end].iter().filter(|c| c.result.as_ref() == Some(name)).count();
            *name += &if count > 1 { format!("v{count}") } else { String::new() };
        };
        command.args.iter_mut().for_each(|name| version(name, at));
        command.result.iter_mut().for_each(|name| version(name, at + 1));
    }
    renamed
}

/// A tensor needs a gradient that should not, or the other way round.
fn recording(session: &mut Session, program: &[Command], site: &Site) -> Option<Finding> {
    let (command, subject) = (&program[site.at], &site.question.args[0]);
    let (op, name) = (command.op, command.op.name);
    let should = matches!(site.miss.expected, Reply::Number(1.0));
    let found = |text: String| {
        Some(Finding {
            text,
            op: Some(name),
            conditions: vec!["recording".into()],
            ..Finding::default()
        })
    };
    if !op.computes() || command.result.as_ref() != Some(subject) {
        let state = if should {
            "is a constant, though it should need a gradient"
        } else {
            "needs a gradient, though it should be a constant"
        };
        return found(format!(
            "Straight after `{command}`, `needs_grad` says that {subject} {state}. {}",
            op.forward
        ));
    }
    let facts = facts_after(&program[..site.at], session.stage)?;
    let switches = program[..site.at].iter().map(|c| c.op.name);
    let switches = Vec::from_iter(switches.filter(|&name| {
        ops::find(name).is_some_and(|op| {
            op.kind == Kind::Model || op.kind == Kind::Action && name != "requires_grad"
        })
    }));
    let is_paused = switches.iter().filter(|&&s| s == "no_grad").count()
        > switches.iter().filter(|&&s| s == "end_no_grad").count();
    let mut plain = isolate(session, program, site.at, true)?;
    plain.grad_out = None;
    let needs_grad = |case: &Case| [case.program(), vec![Command::of("needs_grad z")]].concat();
    if is_paused && !should && switches == ["no_grad"] {
        let other = ["array x 0 2", "requires_grad x", "no_grad", "add z x x", "needs_grad z"]
            .map(Command::of);
        let who = if session.passes(&other) {
            format!("`{name}` pays no heed to it, though `add` does")
        } else {
            "The wrapper pays no heed to it".into()
        };
        return found(format!("Inside `no_grad`, every op's result must be a constant. {who}."));
    }
    // A count of no_grads that has gone wrong may outlive `reset`.
    session.restart();
    if !switches.is_empty() && session.passes(&needs_grad(&plain)) {
        let (is, should_be) = if should { ("off", "on") } else { ("on", "off") };
        let text = format!(
            "Recording seems to be {is} when it should be {should_be}, after this: {}. `no_grad` \
                adds 1 to \
             a count and `end_no_grad` takes 1 away. Any other command must leave the count as \
                 it found \
             it, and a leaf a leaf.",
            switches.join(", ")
        );
        return Some(Finding { text, conditions: vec!["recording".into()], ..Finding::default() });
    }
    if !should {
        let why = if command.args.iter().any(|arg| facts[arg].needs_grad) {
            "it is not differentiable, so its result is always a constant"
        } else {
            "none of its arguments needs one"
        };
        return found(format!(
            "The result of `{name}` needs a gradient, and should not: {why}. Give it no node, \
                not even its argument's."
        ));
    }
    let leaves = Vec::from_iter(
        (0..plain.inputs.len()).filter(|&i| plain.inputs[i].is_leaf).map(|i| op.role(i)),
    );
    if session.passes(&needs_grad(&plain)) {
        return found(format!(
            "`{name}` is recorded when its arguments are leaves, but not here. A result needs a \
                gradient too: ask whether an argument has a node."
        ));
    }
    plain
        .inputs
        .iter_mut()
        .enumerate()
        .for_each(|(position, input)| input.is_leaf = !op.is_fixed(position));
    if session.passes(&needs_grad(&plain)) {
        return found(format!(
            "`{name}` is not recorded when only {} needs a gradient, though it is when all its \
                arguments \
             do. One is enough, and each must reach the wrapper as a tensor.",
            leaves.join(" and ")
        ));
    }
    if works_sometimes(session, op) {
        return found(format!(
            "`{name}` gives a constant in `{command}`, though it is recorded in other cases. \
                Look for a shortcut that goes round the wrapper."
        ));
    }
    let text = format!(
        "`{name}` gives a constant, so it has no backward function yet, or it goes round the \
            wrapper. \
         Build that next. {}",
        op.backward
    );
    Some(Finding { is_unbuilt: true, ..found(text)? })
}
