//! The random programs that end each stage: each new op alone, and then all the ops together.
//!
//! Their answers are ndgrad's. `sample.txt` and `sample_part2.txt` hold some of them with PyTorch's.

pub mod case;
mod chain;
pub mod draw;
pub mod fits;
pub mod layers;
pub mod ops;
pub mod program;
pub mod reference;
pub mod series;

use ndgrad::prelude::*;

use super::stages::{Question, Stage, Step, Test};
use case::Case;
use ops::{Kind, OPS, Op};
use program::Command;

/// The name of their group in the checklist.
pub const GROUP: &str = "random programs";
/// How many cases each new op has, at least, and how many a stage has to share among its new ops.
const CASES: [usize; 2] = [60, 300];
/// How many programs of several ops a stage has.
const CHAINS: usize = 250;
/// How many graphs with much sharing a stage has, if it builds a walk.
const TANGLES: usize = 150;
/// The ops of part one that `speed` rewrites.
const HASTENED: [&str; 5] = ["relu", "div", "reshape", "getitem", "matmul"];

/// The random tests of `stage`. A seed always gives the same ones.
pub fn tests(stage: &Stage, seed: u64) -> Vec<Test> {
    let Some(stage) =
        Stage::find(stage.name).filter(|known| known.text == stage.text && !known.is_run())
    else {
        return Vec::new();
    };
    let rng = &mut Rng::new(seed.wrapping_mul(100).wrapping_add(stage.number as u64));
    if stage.name == "gpt2" {
        return several(CASES[0], stage, || series::pieces(rng));
    }
    let is_known = |op: &&Op| {
        (op.computes() || op.kind == Kind::Model)
            && op.stage().number <= stage.number
            && op.is_scalar() == (stage.name == "scalars")
    };
    let known = Vec::from_iter(OPS.iter().filter(is_known));
    let is_new = |op: &&Op| {
        op.stage().name == stage.name
            || op.gradient == Some(stage.name)
            || stage.name == "speed" && HASTENED.contains(&op.name)
    };
    let new = Vec::from_iter(known.iter().copied().filter(is_new));

    let mut tests = Vec::new();
    for &op in &new {
        // A case with a list of layers is as long as ten others.
        let count =
            if op.takes_layers() { CASES[0] / 2 } else { CASES[0].max(CASES[1] / new.len()) };
        let goes_back =
            op.takes_gradients(stage) && op.computes() && !matches!(op.name, "argmax" | "detach");
        tests.extend(several(count, stage, || {
            let goes_back = goes_back && (op.stage().name != stage.name || !draw::one_in(rng, 3));
            Some(Case::draw(rng, op, stage, goes_back)?.program())
        }));
    }
    if stage.name == "speed" {
        let exact =
            |program: Vec<_>| Some(test_of(&program, reference::answers(&program, stage, false)?));
        tests.extend((0..CASES[0] * 2).filter_map(|_| exact(series::large(rng))));
    }
    // The new ops are drawn about as often as all the others together.
    let mut pool = known.clone();
    pool.extend(new.iter().cycle().take(known.len()));
    pool.retain(|op| {
        !stage.is_optional() || op.has_rule && op.takes_gradients(stage) && op.computes()
    });
    pool.retain(|op| !op.takes_layers());
    tests.extend(several(CHAINS, stage, || chain::draw(rng, stage, &pool)));
    if matches!(stage.name, "scalars" | "engine" | "second") {
        tests.extend(several(TANGLES, stage, || Some(chain::tangle(rng, stage))));
    }
    tests
}

/// `count` tests of the steady programs among those that `draw` gives, the shortest first.
fn several(
    count: usize,
    stage: &'static Stage,
    mut draw: impl FnMut() -> Option<Vec<Command>>,
) -> Vec<Test> {
    let steady = (0..count * 100).filter_map(|_| {
        let program = draw()?;
        Some(test_of(&program, reference::steady_answers(&program, stage)?))
    });
    let mut tests = Vec::from_iter(steady.take(count));
    tests.sort_by_cached_key(|test| {
        test.steps.iter().flat_map(Step::lines).map(|line| line.len()).sum::<usize>()
    });
    tests
}

/// `program` as a test. Its text lives until the grader ends, like that of the tests compiled in.
pub fn test_of(program: &[Command], answers: Vec<Option<String>>) -> Test {
    let step = |(command, answer): (&Command, Option<String>)| {
        let line = command.to_string().leak();
        match answer {
            Some(expected) => Step::Ask(Question::new(line, expected.leak())),
            None => Step::Tell(line),
        }
    };
    let steps = program.iter().zip(answers).map(step).collect();
    Test { title: "a random program", group: GROUP, steps, ..Test::default() }
}
