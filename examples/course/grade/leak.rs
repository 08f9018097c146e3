//! Watching an engine's memory while it trains. Only Linux tells it, so elsewhere this passes.

use std::fs;
use std::time::Instant;

use super::child::{Child, Event};
use super::judge::Learner;
use super::random::ops::{OPS, Op};
use super::stages::Stage;

/// The name of this check in the checklist.
pub const GROUP: &str = "memory";
/// Growth, in kB, that is a leak if it never once paused.
const MOST_GROWTH: u64 = 100 << 10;
/// The same for a program that may be putting off its tidying: a collector or a sanitizer.
const MOST_DEFERRED: u64 = 1500 << 10;
/// How many rounds go between two looks at the memory.
const ROUNDS: usize = 6;
/// The values that N takes in the commands below.
const SMALL: usize = 48;
const LARGE: usize = 256;
/// For how many looks it is the small one.
const SMALL_LOOKS: usize = 6;
/// The constants that every round starts from.
const ARRAYS: &str =
    "array one 0 1\narray zero 0 0\nexpand labels zero 1 N\nexpand row one 1 N\nexpand x one 2 N N";

/// What made the memory grow.
pub struct Leak {
    /// How the lines were sent.
    pub title: &'static str,
    /// The commands.
    pub lines: String,
    /// The likely mistake.
    pub cause: String,
}

/// A leak, if the memory grows without a pause.
pub fn find(stage: &Stage, learner: &Learner) -> Option<Leak> {
    past_reset(stage, learner).or_else(|| between_steps(learner))
}

/// Looks for the simplest thing that even `reset` does not free.
fn past_reset(stage: &Stage, learner: &Learner) -> Option<Leak> {
    let deadline = Instant::now() + learner.patience;
    let mut child = Child::start(&learner.command, false).ok()?;
    for (body, culprit) in bodies(stage) {
        let round = format!("reset\n{ARRAYS}\nadd w x x\n{body}\nprint one\n");
        if let Some(growth) = growth(&mut child, learner, "", &round, deadline)? {
            let cause = format!(
                "A leak: the memory grew by {growth} MB without a pause, though each round starts \
                 with `reset`. {culprit} With counted references, look for a cycle: a backward \
                 function that captures its own result, or a node that points to its users. Look \
                 too for a list that is never emptied."
            );
            return Some(Leak {
                title: "these lines, over and over",
                lines: sized(&round, LARGE),
                cause,
            });
        }
    }
    None
}

/// The middles of the rounds, the simplest first, each with what a leak in it would show.
fn bodies(stage: &Stage) -> Vec<(String, String)> {
    let mut bodies = Vec::from(
        [
            ("add z x x", "Arrays are never freed, even with no graph."),
            (
                "requires_grad w\nbackward_with w x\nbackward_with w x",
                "Constants are freed, but not a leaf, or what a backward pass makes.",
            ),
            (
                "requires_grad w\nadd z w x\nlog z z",
                "Constants and leaves are freed, but a graph of `add` and `log` is not.",
            ),
        ]
        .map(|(body, culprit)| (body.to_owned(), culprit.to_owned())),
    );
    let is_built = |op: &&Op| stage.has_reached(op.stage().name) && op.takes_gradients(stage);
    for op in OPS.iter().filter(|op| op.computes() && !op.is_scalar()).filter(is_built) {
        let rest = match op.name {
            "reshape" | "expand" => " 2 N N",
            "permute" => " 2 1 0",
            "slice" => " 0 0 N 1",
            "sum" | "mean" => " 1 0 0",
            "getitem" => " 1 labels",
            "cross_entropy" => " labels",
            "matmul" => " row",
            "argmax" | "detach" | "linear" => continue,
            _ if op.form == "= x" => "",
            _ if op.form == "= x y" => " x",
            _ => continue,
        };
        let name = op.name;
        bodies.push((
            format!("requires_grad w\nadd h w x\n{name} z h{rest}\nadd z z x\nbackward_with z x"),
            format!("Leaves and simpler graphs are freed, but not what `{name}` makes."),
        ));
    }
    bodies
}

/// Trains with no `reset`, as a real run does. One input and many classes make a large graph cheaply.
fn between_steps(learner: &Learner) -> Option<Leak> {
    let setup = format!(
        "{ARRAYS}\nslice x x 1 0 1 1\nadd w x x\nadd b row row\nrequires_grad w\nrequires_grad b\n"
    );
    let step = "train_step 0.1 x labels 2 w b\n";
    let mut child = Child::start(&learner.command, false).ok()?;
    let growth = growth(&mut child, learner, &setup, step, Instant::now() + learner.patience)??;
    let cause = format!(
        "A leak: the memory grew by {growth} MB without a pause, in a loop of `train_step`. So \
         something still holds each step's graph when the step is over. Look for a tape or a list \
         that only `reset` empties, a loss that is kept, and a parameter or a gradient that points \
         to the step before."
    );
    let lines = sized(&(setup + step), LARGE);
    Some(Leak { title: "these lines, and then the last over and over", lines, cause })
}

fn sized(lines: &str, side: usize) -> String {
    lines.replace('N', &side.to_string())
}

/// By how many MB the memory grew, if it never paused, while `round` was repeated. That must end in
/// one answer. `setup` is sent once for each size. The outer `None` means that there is no telling.
fn growth(
    child: &mut Child,
    learner: &Learner,
    setup: &str,
    round: &str,
    deadline: Instant,
) -> Option<Option<u64>> {
    let (first, _) = memory(child.id())?;
    let mut last = first;
    for look in 0.. {
        // Small arrays clear a right engine quickly, and large ones convict a wrong one quickly.
        let side = if look < SMALL_LOOKS { SMALL } else { LARGE };
        let setup = if look == 0 || look == SMALL_LOOKS { setup } else { "" };
        child.send(sized(&(setup.to_owned() + &round.repeat(ROUNDS)), side));
        for _ in 0..ROUNDS {
            let Event::Line(_) = child.next(learner.patience) else { return None };
        }
        let (now, defers) = memory(child.id())?;
        if now < last + 16 {
            break;
        }
        if now - first > if defers { MOST_DEFERRED } else { MOST_GROWTH } {
            return Some(Some((now - first) >> 10));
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
