//! Watching an engine's memory while it trains. Only Linux tells it, so elsewhere this passes.

use std::fs;
use std::time::Instant;

use super::child::{Child, Event};
use super::diagnose::Finding;
use super::judge::Learner;
use super::random::ops::OPS;
use super::stages::Stage;

/// The name of this check in the checklist.
pub const GROUP: &str = "memory";
/// Growth, in kB, that is a leak if it never once paused.
const MOST_GROWTH: u64 = 100 << 10;
/// The same for a program that may be putting off its tidying: a collector or a sanitizer.
const MOST_DEFERRED: u64 = 1500 << 10;
/// How many rounds go between two looks at the memory.
const ROUNDS: usize = 6;

/// The lines of a round that leaks, and the finding, if the memory grows without a pause.
pub fn find(stage: &Stage, learner: &Learner) -> Option<(String, Finding)> {
    let deadline = Instant::now() + learner.patience;
    let mut child = Child::start(&learner.command, false).ok()?;
    let back = "backward_with z x\nbackward_with z x";
    let mut rounds = vec![
        ("array", "add z x x".to_owned()),
        ("backward_with", format!("requires_grad w\n{}", back.replace('z', "w"))),
        ("recipe", "requires_grad w\nadd z w x\nlog z z".to_owned()),
    ];
    for op in OPS.iter().filter(|op| op.computes() && !op.is_scalar() && op.takes_gradients(stage))
    {
        let rest = match op.name {
            "reshape" | "expand" => "2 N N",
            "permute" => "2 1 0",
            "slice" => "0 0 N 1",
            "sum" | "mean" => "1 0 0",
            "getitem" => "1 labels",
            "cross_entropy" => "labels",
            "matmul" => "row",
            "argmax" | "detach" | "linear" => continue,
            _ if op.form == "= x" => "",
            _ if op.form == "= x y" => "x",
            _ => continue,
        };
        let line = format!("{} z h {rest}", op.name);
        rounds.push((
            op.name,
            format!(
                "requires_grad w\nadd h w x\n{}\nadd z z x\nbackward_with z x",
                line.trim_end()
            ),
        ));
    }
    let layer = "slice w w 0 0 2 1\nrequires_grad w\narray b 1 2 0 0\nrequires_grad b";
    rounds.push(("train_step", format!("{layer}\nadd x x x\ntrain_step 0.1 x labels 2 w b")));

    for (name, body) in rounds {
        if let Some(growth) = growth(&mut child, learner, &body, deadline)? {
            let culprit = match name {
                "array" => "Arrays are never freed, even with no graph.".into(),
                "backward_with" => {
                    "Constants are freed, but not a leaf, or what a backward pass makes.".into()
                }
                "recipe" => {
                    "Constants and leaves are freed, but a graph of `add` and `log` is not.".into()
                }
                _ => format!("Leaves and simpler graphs are freed, but not what `{name}` makes."),
            };
            let text = format!(
                "A leak: the memory grew by {} MB without a pause, though each round starts with \
                    `reset`. \
                 {culprit} With counted references, look for a cycle: a backward function that \
                     captures \
                 its own result, or a node that points to its users. Look too for a list that is \
                     never emptied.",
                growth >> 10
            );
            return Some((round(&body, 256), Finding::of(&text, false)));
        }
    }
    None
}

/// `body` on matrices of this side, after a `reset`, and ending in one answer.
fn round(body: &str, side: usize) -> String {
    let start = "reset\narray one 0 1\narray zero 0 0\nexpand labels zero 1 N\nexpand row one 1 N\n\
                 expand x one 2 N N\nadd w x x";
    let end = if body.contains("train_step") { "" } else { "print one\n" };
    format!("{start}\n{body}\n{end}").replace('N', &side.to_string())
}

/// How far the memory grew, if it never paused. The outer `None` means that there is no telling.
fn growth(
    child: &mut Child,
    learner: &Learner,
    body: &str,
    deadline: Instant,
) -> Option<Option<u64>> {
    let (first, _) = memory(child.id())?;
    let mut last = first;
    for look in 0.. {
        // Small arrays clear a right engine quickly, and large ones convict a wrong one quickly.
        let side = if look < 6 { 48 } else { 256 };
        child.send(round(body, side).repeat(ROUNDS));
        for _ in 0..ROUNDS {
            let Event::Line(_) = child.next(learner.patience) else { return None };
        }
        let (now, defers) = memory(child.id())?;
        if now < last + 16 {
            break;
        }
        if now - first > if defers { MOST_DEFERRED } else { MOST_GROWTH } {
            return Some(Some(now - first));
        }
        (Instant::now() < deadline).then_some(())?;
        last = now;
    }
    Some(None)
}

/// The kB that a process and its descendants hold, and whether any may be putting off its tidying.
/// A collector has threads of its own, and a sanitizer reserves terabytes of addresses.
fn memory(process: u32) -> Option<(u64, bool)> {
    let read = |file: &str| fs::read_to_string(format!("/proc/{process}/{file}")).ok();
    let field = |file: &str, name: &str| -> Option<u64> {
        read(file)?
            .lines()
            .find_map(|line| line.strip_prefix(name))?
            .split_whitespace()
            .next()?
            .parse()
            .ok()
    };
    let mut held = field("smaps_rollup", "Rss:")?;
    let mut defers = field("status", "Threads:")? > 1 || field("status", "VmSize:")? > 1 << 28;
    let children = read(&format!("task/{process}/children")).unwrap_or_default();
    for (more, also) in children.split_whitespace().filter_map(|id| memory(id.parse().ok()?)) {
        (held, defers) = (held + more, defers || also);
    }
    Some((held, defers))
}
