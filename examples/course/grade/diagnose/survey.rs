//! Trying one op alone, many times over, to learn when and how it goes wrong.

use ndgrad::prelude::*;

use super::super::random::case::{Case, Input, uneven};
use super::super::random::ops::{self, Kind, OPS, Op};
use super::super::random::program::{Command, length};
use super::super::random::reference::facts_after;
use super::session::{Miss, Session};
use super::{Finding, STATE, conditions, likeness, names};

/// How many experiments make a survey, and how many a glance at another op.
const EXPERIMENTS: [usize; 2] = [300, 40];

/// The command at `at`, with the arguments that it had there, each made by the same views.
pub fn isolate(session: &Session, program: &[Command], at: usize, goes_back: bool) -> Option<Case> {
    let Command { op, args, settings, result } = &program[at];
    let facts = facts_after(&program[..at], session.stage)?;
    let mut inputs = Vec::new();
    for (position, arg) in args.iter().enumerate() {
        let (mut name, mut before, mut views) = (arg, at, Vec::new());
        while let Some(maker) =
            program[..before].iter().rposition(|c| c.result.as_ref() == Some(name))
            && program[maker].op.kind == Kind::View
            && !program[maker].is("detach")
        {
            views.insert(0, program[maker].clone());
            (name, before) = (&program[maker].args[0], maker);
        }
        let base = facts_after(&program[..before], session.stage)?.remove(name)?.array;
        let is_leaf = facts[arg].needs_grad && (goes_back || op.role(position) == "parameter");
        inputs.push(Input { array: facts[arg].array.clone(), base, views, is_leaf });
    }
    let shape = |name| {
        Some(facts_after(&program[..=at], session.stage)?.remove(name)?.array.shape().to_vec())
    };
    let grad_out =
        if goes_back { Some(Input::dense(uneven(&shape(result.as_ref()?)?))) } else { None };
    let has_grad = inputs
        .iter()
        .map(|input| (op.name == "sgd" || op.has_history()) && input.is_leaf)
        .collect();
    Some(Case { op, inputs, settings: settings.clone(), grad_out, has_grad })
}

/// A view that fails on a dense array would spoil the arguments that it helps to make.
fn uses_own_op(case: &Case) -> bool {
    case.inputs.iter().flat_map(|input| &input.views).any(|view| view.is(case.op.name))
}

/// The cases of one op that failed, and those that passed.
#[derive(Default)]
struct Survey {
    failed: Vec<(Case, Miss)>,
    passed: Vec<Case>,
}

impl Survey {
    /// Tries `first`, variations on it, and then random cases. With no `first`, stops at a failure.
    fn of(session: &mut Session, op: &'static Op, goes_back: bool, first: Option<&Case>) -> Self {
        let (mut survey, rng, stage) = (Self::default(), &mut Rng::new(0), session.stage);
        let count = EXPERIMENTS[usize::from(first.is_none())];
        for turn in 0..count * 30 {
            let is_enough = survey.failed.len() + survey.passed.len() >= count;
            if is_enough || !session.has_time() || first.is_none() && !survey.failed.is_empty() {
                break;
            }
            let case = match first {
                Some(first) if turn == 0 => Some(first.clone()),
                Some(first) if turn < 6 => first.varied(rng, stage, goes_back),
                _ => Case::draw(rng, op, stage, goes_back),
            };
            let Some(case) = case else { continue };
            if !goes_back && uses_own_op(&case) && first.is_some_and(|first| !uses_own_op(first)) {
                continue;
            }
            let program = case.program();
            match if first.is_some() && turn < 6 {
                session.run(&program)
            } else {
                session.run_steady(&program)
            } {
                Some(Ok(())) => survey.passed.push(case),
                Some(Err(miss)) => survey.failed.push((case, miss)),
                None => {}
            }
        }
        survey
    }

    fn conditions(&self) -> Vec<String> {
        // It goes without saying that a wrong gradient was needed.
        let needless =
            self.question().map(|asked| asked.replace("grad ", "") + " needs a gradient");
        let of = |case| {
            let mut said = conditions::of(case);
            said.retain(|said| Some(said) != needless.as_ref());
            said
        };
        let failed = Vec::from_iter(self.failed.iter().map(|(case, _)| of(case)));
        conditions::telling(&failed, &Vec::from_iter(self.passed.iter().map(of)))
    }

    /// Looks for failures that break the conditions, since a few may share one by chance.
    fn challenge(&mut self, session: &mut Session, op: &'static Op, goes_back: bool) {
        let (conditions, rng, stage) = (self.conditions(), &mut Rng::new(1), session.stage);
        for _ in 0..EXPERIMENTS[0] * 2 {
            if conditions.is_empty() || !session.has_time() {
                break;
            }
            // Nothing can be said of a case that the reference refuses, such as a softmax of no axes.
            let is_allowed = |case: &Case| facts_after(&case.program(), stage).is_some();
            let Some(case) = Case::draw(rng, op, stage, goes_back).filter(is_allowed) else {
                continue;
            };
            let said = conditions::of(&case);
            if conditions.iter().all(|condition| said.contains(condition))
                || !goes_back && uses_own_op(&case)
            {
                continue;
            }
            match session.run_steady(&case.program()) {
                Some(Ok(())) => self.passed.push(case),
                Some(Err(miss)) => self.failed.push((case, miss)),
                None => {}
            }
        }
    }

    /// What was asked in each failure, such as `grad y`, if it was always the same.
    fn question(&self) -> Option<String> {
        let asked = |(case, miss): &(Case, Miss)| {
            (!miss.is_fatal).then(|| case.program()[miss.at].to_string())
        };
        let first = asked(&self.failed[0])?;
        self.failed.iter().all(|failure| asked(failure).as_ref() == Some(&first)).then_some(first)
    }
}

/// A failing case of `op`, if a few random ones find any.
pub fn glance(session: &mut Session, op: &'static Op, goes_back: bool) -> Option<Case> {
    Survey::of(session, op, goes_back, None).failed.pop().map(|(case, _)| case)
}

/// What is wrong with the op of `case`, or with one that it rests on. `None` if it is right alone.
pub fn examine(session: &mut Session, case: &Case) -> Option<Finding> {
    let (op, goes_back) = (case.op, case.grad_out.is_some());
    session.allow(0.25);
    for part in op.parts.iter().filter_map(|name| ops::find(name)) {
        let may_go_back = (goes_back && op.shares.is_empty() || op.name == "train_step")
            && part.computes()
            && part.takes_gradients(session.stage);
        let broken = glance(session, part, false)
            .or_else(|| glance(session, part, may_go_back).filter(|_| may_go_back));
        if let Some(broken) = broken {
            return examine(session, &broken);
        }
    }
    session.allow(0.6);
    let mut survey = Survey::of(session, op, goes_back, Some(case));
    let example = survey
        .failed
        .iter()
        .map(|(case, _)| case.program())
        .min_by_key(|program| length(program))?;
    let is_common = survey.failed.len() * 19 > survey.passed.len();
    session.allow(0.2);
    survey.challenge(session, op, goes_back);
    session.allow(1.0);
    let passes_afresh = |program: &Vec<Command>| {
        session.restart();
        session.passes(program)
    };
    if [example.clone(), case.program()].iter().all(passes_afresh) {
        let name = op.name;
        let text = format!("`{name}` is right in a new process, and wrong after other programs.");
        return Some(Finding::of(&format!("{text} {STATE}"), false));
    }
    let conditions = survey.conditions();
    let (failed, tried) = (survey.failed.len(), survey.failed.len() + survey.passed.len());

    let mut text = headline(&survey, op, goes_back);
    text += &format!(" Tried alone, it failed in {failed} of {tried} experiments.");
    if !conditions.is_empty() {
        text += &format!(" In every failure, {}.", conditions.join(", and "));
    }
    let misses = Vec::from_iter(survey.failed.iter().map(|(_, miss)| miss));
    if let Some(how) = likeness::shared(&misses) {
        text += &format!(" {how}");
    }
    session.allow(0.3);
    // A scalar's grad_out is made by a product, which says nothing if that is the op at fault.
    if goes_back && op.name != "scalar_mul" && ignores_grad_out(session, &survey) {
        text += " Your answer stays the same whatever grad_out is.";
    }
    let is_of_views =
        conditions.iter().any(|said| said.contains(" view") || said.contains("a slice of"));
    if !(is_of_views && op.kind == Kind::View) {
        text += &company(session, &survey, op, goes_back);
    }
    let book = if goes_back { op.backward } else { op.forward };
    text += &format!("\n\n{book}");
    if is_of_views && (goes_back || op.kind != Kind::View) {
        text += " Read a view through its offset and its strides, which are not a new array's.";
    }
    Some(Finding {
        text,
        op: Some(op.name),
        conditions,
        example: Some(example),
        is_common,
        ..Finding::default()
    })
}

fn headline(survey: &Survey, op: &Op, goes_back: bool) -> String {
    let name = op.name;
    let asked =
        Vec::from_iter(survey.failed.iter().map(|(case, miss)| case.program()[miss.at].op.name));
    let always = |question| {
        asked.iter().all(|&other| other == question)
            && survey.failed.iter().all(|(_, miss)| !miss.is_fatal)
    };
    match survey.question().as_ref().and_then(|question| question.split_once(' ')) {
        Some((_, arg)) if goes_back && survey.failed[0].0.inputs.len() > 1 => {
            format!("The backward function of `{name}` is wrong, for its argument {arg}.")
        }
        _ if goes_back => format!("The backward function of `{name}` is wrong."),
        _ if op.computes() && op.gradient.is_none() => format!("The result of `{name}` is wrong."),
        _ if op.computes() => format!("The forward value of `{name}` is wrong."),
        _ if always("print") => format!(
            "`{name}` leaves the parameters with the right gradients, but the wrong values."
        ),
        _ if always("grad") => format!("`{name}` leaves the parameters with the wrong gradients."),
        _ if always(name) => format!("The number that `{name}` answers is wrong."),
        _ => format!("`{name}` is wrong."),
    }
}

fn ignores_grad_out(session: &mut Session, survey: &Survey) -> bool {
    let is_ignored = |(case, miss): &(Case, Miss)| {
        let Some(grad_out) = &case.grad_out else { return false };
        let other = Input::dense(grad_out.array.map(|value| value * 3.0 + 10.0));
        let again = session.run(&Case { grad_out: Some(other), ..case.clone() }.program());
        let is_zero = likeness::of(miss)
            .iter()
            .any(|how| how.contains("all 0") || how.contains("no gradient"));
        matches!((again, &miss.yours), (Some(Err(Miss { yours: Some(again), .. })), Some(yours)) if !is_zero && again.accepts(yours))
    };
    survey.failed.len() >= 4 && survey.failed.iter().take(4).all(is_ignored)
}

/// Whether the fault may lie in something that `op` shares with others.
fn company(session: &mut Session, survey: &Survey, op: &'static Op, goes_back: bool) -> String {
    if op.kind == Kind::View && !goes_back {
        let is_mended = |(case, _): &(Case, Miss)| {
            let mut program = case.program();
            program.insert(program.len() - 1, Command::of("reshape z z 1 -1"));
            session.passes(&program)
        };
        let only_misprinted = op.name != "reshape"
            && survey.failed.len() > 3
            && survey.failed.iter().take(8).all(is_mended);
        return if only_misprinted {
            " But a `reshape` of the result is right, so look first at how `print` reads a view."
        } else {
            " A view is seen only through `print`, so check `positions`, which walks it, too."
        }
        .into();
    }
    let stage = session.stage;
    let is_sibling = |other: &&Op| {
        !op.shares.is_empty()
            && other.shares == op.shares
            && other.name != op.name
            && !other.parts.contains(&op.name)
            && (!goes_back || other.takes_gradients(stage))
    };
    let siblings =
        OPS.iter().filter(is_sibling).filter(|other| glance(session, other, goes_back).is_some());
    match Vec::from_iter(siblings.map(|other| other.name))[..] {
        [] => String::new(),
        ref others => format!(
            " It goes wrong in {} too, so look first at what they share: {}.",
            names(others),
            if goes_back && op.parts.contains(&"expand") { "`unbroadcast`" } else { op.shares }
        ),
    }
}

/// Whether a gradient ever comes back rightly through `op`.
pub fn works_sometimes(session: &mut Session, op: &'static Op) -> bool {
    let (rng, stage) = (&mut Rng::new(0), session.stage);
    let programs =
        (0..200).filter_map(|_| Case::draw(rng, op, stage, true)).map(|case| case.program());
    programs.filter_map(|program| session.run_steady(&program)).take(6).any(|trial| trial.is_ok())
}
