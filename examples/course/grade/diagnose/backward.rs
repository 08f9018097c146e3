//! A wrong gradient: is it one op's backward function, or the engine that calls them?

use super::super::random::case::Case;
use super::super::random::ops::{self, Kind};
use super::super::random::program::Command;
use super::super::random::reference::facts_after;
use super::locate::Site;
use super::session::Session;
use super::survey::{examine, glance, isolate};
use super::{Finding, contrast, names};

fn of_engine(text: String) -> Option<Finding> {
    Some(Finding { text, ..Finding::default() })
}

/// The positions of the ops that were recorded.
fn links(session: &Session, program: &[Command]) -> Vec<usize> {
    let is_recorded = |&at: &usize| {
        let facts = facts_after(&program[..=at], session.stage).unwrap_or_default();
        program[at].op.computes()
            && program[at]
                .result
                .as_ref()
                .and_then(|name| facts.get(name))
                .is_some_and(|fact| fact.needs_grad)
    };
    (0..program.len()).filter(is_recorded).collect()
}

/// The mistake behind the backward pass with which `program` ends.
pub fn pass(session: &mut Session, program: &[Command], site: &Site) -> Option<Finding> {
    let links = links(session, program);
    let end = &program[site.at];
    let passes = program.iter().filter(|command| command.is_backward()).count();
    if passes > 1
        && let Some(finding) = contrast::find(session, contrast::PASSES)
    {
        return Some(finding);
    }
    if let Some(finding) = before_any_op(session, program, &links) {
        return Some(finding);
    }
    let cases = Vec::from_iter(links.iter().filter_map(|&at| isolate(session, program, at, true)));
    let is_own = |case: &&Case| !case.op.is_scalar() || case.op.name == "scalar_mul";
    // A scalar op is tried with a product after it, so the product is tried first.
    let mut ordered = Vec::from_iter(cases.iter().filter(is_own));
    ordered.extend(cases.iter().filter(|case| !is_own(case)));
    for case in &ordered {
        session.allow(0.5);
        if session.fails(&case.program()) {
            return link(session, case);
        }
    }
    session.allow(0.5);
    if let Some(case) = ordered.iter().find_map(|case| glance(session, case.op, true)) {
        return link(session, &case);
    }

    let has = |name: &str| program.iter().any(|command| command.is(name));
    let ops = names(&Vec::from_iter(links.iter().map(|&at| program[at].op.name)));
    let uses = |at: usize| {
        let later = program[at + 1..].iter().filter(|command| command.op.computes());
        later
            .filter(|command| {
                command.args.iter().any(|arg| Some(arg) == program[at].result.as_ref())
            })
            .count()
    };
    let is_twice = |&&at: &&usize| matches!(&program[at].args[..], [x, y] if x == y);
    let others = program
        .iter()
        .filter(|c| c.op.kind == Kind::Model || c.is("step") || c.is("gradient"))
        .map(|c| c.op.name);
    let cause = if let Some(step) = others.into_iter().next() {
        format!(
            "it has a `{step}` before the backward pass. That must leave each leaf with the \
                node that \
             it had, so that older graphs still reach it, and those graphs with the values that \
                 they saw."
        )
    } else if has("no_grad") {
        "it has a `no_grad`. That only makes new results constants: a backward pass, a leaf \
            and an \
         older graph work as ever."
            .into()
    } else if has("zero_grad") || has("zero") {
        "it has a command that zeroes a gradient. That must reach the one leaf that it names, in \
         the node that the graphs share, and leave it a leaf that later passes add to."
            .into()
    } else if passes > 1 && facts_after(program, session.stage)?[&end.args[0]].is_leaf {
        "it has a pass from a leaf that has a gradient already. The starting gradient is added \
            to that one, like any other."
            .into()
    } else if passes > 1 {
        "it has more than one backward pass. A leaf adds the new gradient to its old one, in a \
            new \
         array. The marks and the gradients in between belong to one pass, and a pass must leave \
             the \
         graph, and the arrays that it saved, as they were."
            .into()
    } else if has("detach") {
        "it has a `detach`. That gives a new constant, through which no gradient passes, and \
            leaves \
         its argument as it was."
            .into()
    } else if let Some(&at) = links.iter().find(is_twice).filter(|_| links.len() == 1) {
        format!(
            "it has one tensor to be both arguments, as in `{}`. That is two parents, at \
                positions 0 \
             and 1, and the shares of both must be added.",
            program[at]
        )
    } else if is_mended_by_ending_there(session, program) {
        "it has a value that the end was not made from, and is right without it. So either the \
         pass touches that value, or waits for a share from it, as a count of all its users would, \
         or making it overwrote what an older op saved. A pass starts \
         from the value that it is given, and each op keeps its own copy of what it needs."
            .into()
    } else if (0..program.len()).any(|at| uses(at) > 1) || links.iter().any(|at| is_twice(&at)) {
        format!(
            "it has a value that is used more than once (with {ops}). Look at the sort and at \
                the adding \
             up: a value passes its gradient on once, after all its shares have come (an op that \
             uses it twice sends two), and they are \
             added into a new array, since a share may be a view, or belong to another value too."
        )
    } else if let [first, .., last] = links[..] {
        format!(
            "it has a chain of {ops}. Look at how the pass hands a gradient on: what the \
                backward \
             function of `{}` returns, which may be a view, is the grad_out of `{}`, which must \
                 also get \
             its own op's result and arguments.",
            program[last].op.name, program[first].op.name
        )
    } else {
        let text = format!(
            "The gradient is wrong after `{end}`, in a program of {ops}, though not when that op \
                is tried alone."
        );
        return Some(Finding { text, is_guess: true, ..Finding::default() });
    };
    of_engine(format!(
        "Each op's gradient is right when it is tried alone. Look at what the program above \
         adds to that: {cause}"
    ))
}

/// Whether all is right once the values that the end does not rest on are left out.
fn is_mended_by_ending_there(session: &mut Session, program: &[Command]) -> bool {
    let (mut wanted, mut kept) = (Vec::new(), Vec::new());
    for command in program.iter().rev() {
        if command.result.as_ref().is_none_or(|name| wanted.contains(&name)) {
            wanted.extend(&command.args);
            kept.insert(0, command.clone());
        }
    }
    session.allow(0.3);
    let has_fewer = kept.len() < program.len();
    let question = if program[0].op.is_scalar() { "scalar_grad" } else { "grad" };
    let facts = facts_after(&kept, session.stage).unwrap_or_default();
    let leaves = facts.iter().filter(|(_, fact)| fact.is_leaf);
    kept.extend(leaves.map(|(name, _)| Command::of(format!("{question} {name}"))));
    has_fewer && session.passes(&kept)
}

/// A fault that needs no op at all, or one that every op shows.
fn before_any_op(session: &mut Session, program: &[Command], links: &[usize]) -> Option<Finding> {
    let end = program.last()?;
    let is_only_action = |c: &Command| {
        matches!(c.op.kind, Kind::Source | Kind::View) && !c.is("detach") || c.is("requires_grad")
    };
    (links.is_empty() && program[..program.len() - 1].iter().all(is_only_action)).then_some(())?;
    session.allow(0.3);
    let plain = if end.op.is_scalar() {
        vec!["scalar x 2", "scalar_backward x", "scalar_grad x"]
    } else {
        vec!["array x 0 2", "requires_grad x", "backward x", "grad x"]
    };
    let cause = if session.fails(&Vec::from_iter(plain.into_iter().map(Command::of))) {
        "The pass must start from a gradient of 1, and visit every value, the first and the last \
         too. A leaf adds what arrives to its own gradient, even if it is the end itself."
    } else if end.op.is_scalar() {
        "It must start from the value that it is given, which need not be the newest, and touch \
            only what that was made from."
    } else {
        "The starting gradient is the whole of g, which may be a view. It is added to the \
            gradient of the end, if that is a leaf, and to no other. Check too that `grad` \
            prints a view as `print` does."
    };
    of_engine(format!("`{}` is wrong with no op at all, from a leaf. {cause}", end.op.name))
}

/// `case` fails. That is its op's fault, unless unlike ops fail as well.
fn link(session: &mut Session, case: &Case) -> Option<Finding> {
    let basic = if case.op.is_scalar() {
        ["scalar_add", "scalar_mul", "scalar_log"]
    } else {
        ["add", "mul", "log"]
    };
    let broken =
        Vec::from_iter(basic.iter().filter_map(|name| glance(session, ops::find(name)?, true)));
    if broken.len() < basic.len() {
        return examine(session, case);
    }
    if case.op.is_scalar() {
        if let Some(finding) = contrast::find(session, contrast::SIGNS) {
            return Some(finding);
        }
        // Each was tried with a product after it, so it may be the product alone. These have none,
        // and send back a small gradient and a large one.
        let is_right = |op| {
            let lines = format!("add z x a; {op} z z; backward z; grad x; grad a");
            let program = contrast::program(session, &lines);
            session.allow(0.3);
            !session.fails(&program)
        };
        if ["log", "exp"].into_iter().all(is_right) {
            return examine(session, &broken[1]);
        }
    }
    let found = examine(session, &broken[2])?;
    let when = if found.conditions.is_empty() {
        String::new()
    } else {
        format!(" In each failure of {}, {}.", names(&basic[2..]), found.conditions.join(", and "))
    };
    of_engine(format!(
        "The gradients of {} all go wrong, even one op at a time, so look at the backward pass \
            itself: \
         the gradient that it starts from, what it hands each op and each parent, and how a leaf \
             stores \
         what arrives.{when}",
        names(&basic)
    ))
}

/// The mistake behind a wrong `gradient`.
pub fn rules(session: &mut Session, program: &[Command], site: &Site) -> Option<Finding> {
    let program = &program[..=site.at];
    let links = links(session, program);
    for &at in &links {
        session.allow(0.3);
        if let Some(case) =
            isolate(session, program, at, true).filter(|case| session.fails(&case.program()))
        {
            return examine(session, &case);
        }
    }
    let ops = Vec::from_iter(links.iter().map(|&at| program[at].op.name));
    // It takes these to bring any array down to one number, so they are suspects only when alone.
    let unusual = Vec::from_iter(
        ops.iter().copied().filter(|op| !["mul", "sum", "mean", "reshape", "add"].contains(op)),
    );
    let x = &program[site.at].args[1];
    let for_result = if facts_after(&program[..site.at], session.stage)?[x].is_leaf {
        ""
    } else {
        " Its x is a result, and not a leaf."
    };
    let y = &program[site.at].args[0];
    let is_second = facts_after(&program[..site.at], session.stage)?[y].is_derived;
    let suspects = names(if unusual.is_empty() { &ops } else { &unusual });
    let text = if ops.is_empty() && !is_second {
        "`gradient` is wrong with no op between x and y. It is 1 if y is x, and zeros of x's shape \
         if y does not depend on x."
            .into()
    } else if is_second {
        format!(
            "The first derivative is right, and the next is wrong, in a program of {}. Look first \
             at the rule for {suspects}. Each tensor that it uses must keep its graph: the \
             arguments, grad_out, and the result `out` too. Then look at the rules of the ops that \
             it calls.",
            names(&ops)
        )
    } else {
        format!(
            "`gradient` is wrong in a program of {}, whose backward functions are right.\
             {for_result} Look first at the rule for {suspects}: it must give what the backward \
             function gives, in the argument's shape.",
            names(&ops)
        )
    };
    Some(Finding {
        text,
        op: Some("gradient"),
        conditions: Vec::from_iter(is_second.then(|| "second".into())),
        ..Finding::default()
    })
}
