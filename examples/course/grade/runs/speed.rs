//! The score for speed: the learner's engine beside ndgrad on one thread, and the next rung.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

use super::super::answer::Engine;
use super::super::child::Child;
use super::super::common::terminal::Ink;
use super::super::judge::Fault;
use super::super::reply::{Reply, first_difference};
use super::Screen;
use super::talk::{Result, Talk, Trouble, wrong};

/// The sides of the matrices. Each is tried only if the one before took less than [`SLOW`].
/// A larger product would last long enough for a busy machine to interrupt it every time.
const SIDES: [usize; 5] = [16, 32, 64, 128, 256];
const SLOW: Duration = Duration::from_millis(100);
/// The side for the elementwise ops: they stay in a cache, so that the loop is what is timed.
const SMALL_SIDE: usize = 128;
/// ndgrad's GFLOP/s in PART2.md, which stands in when this build's own would mislead.
const USUAL_PEAK: f64 = 85.0;

/// Elementwise commands, with their names. `t` is a transpose, and `row` is broadcast.
const ELEMENTWISE: [(&str, &str); 4] = [
    ("relu", "relu z x"),
    ("add", "add z x y"),
    ("add a row", "add z x row"),
    ("add a transpose", "add z x t"),
];

/// What was measured of one engine.
pub struct Speeds {
    /// The side of the largest product.
    pub side: usize,
    /// The GFLOP/s of that product.
    pub matmul: f64,
    /// Nanoseconds for each element, in the order of [`ELEMENTWISE`].
    pub elementwise: [f64; 4],
}

/// Times the engine, and shows its score. Only a wrong result or a crash fails.
pub fn run(talk: &mut Talk, screen: &mut Screen) -> Result<String> {
    let yours = match measure(talk, None) {
        Err(Trouble::Fault(Fault::Hung(_) | Fault::Unflushed(_))) => {
            return Ok("too slow to time; for a score, raise --patience".into());
        }
        yours => yours?,
    };
    let ours = measure_ndgrad(yours.side);
    show_table(&yours, ours.as_ref(), screen);

    let peak = ours.map(|ours| ours.matmul).filter(|_| !cfg!(debug_assertions));
    if cfg!(debug_assertions) {
        screen.say(
            "The grader was not built with --release, so ndgrad is slow here and your share means \
             little. Use cargo run --release --example grade.",
        );
    }
    match &rungs(&yours, peak.unwrap_or(USUAL_PEAK))[..] {
        [] => screen.say("You are at the top of the ladder."),
        [(name, why), later @ ..] => {
            screen.say(&format!("Next rung: {name}. {why}"));
            if !later.is_empty() {
                let names = Vec::from_iter(later.iter().map(|&(name, _)| name));
                screen.say(&format!("After that: {}.", names.join(", then ")));
            }
        }
    }
    let share = peak.map(|peak| format!(", {}% of ndgrad", figure(100.0 * yours.matmul / peak)));
    Ok(format!("{} GFLOP/s{}", figure(yours.matmul), share.unwrap_or_default()))
}

/// The rungs still to climb, each with its evidence. `peak` is ndgrad's GFLOP/s. Each bound lies
/// between two rungs of the C++ solution, as measured in benches/README.md.
pub fn rungs(yours: &Speeds, peak: f64) -> Vec<(&'static str, &'static str)> {
    let share = yours.matmul / peak;
    let [relu, add, row, transpose] = yours.elementwise;
    // How many operations ndgrad's product does, in the time that one element takes.
    let is_slow = |nanoseconds: f64| nanoseconds * peak > 150.0;
    let ladder = [
        (
            share < 0.003,
            "compiled loops",
            "This is the pace of an interpreter, or of a build with no optimiser or with a \
             sanitizer. In Python, let NumPy do the arithmetic inside your array ops. Otherwise, \
             turn the optimiser on.",
        ),
        (
            share < 0.025,
            "compiler flags and loop order",
            "This is the pace of a product whose inner loop walks down a column, and flags alone \
             cannot help that. Use -O3 -march=native or your compiler's like, and put j innermost. \
             If you have done both, go on to the next rung.",
        ),
        (
            (0.025..0.13).contains(&share),
            "compiler flags",
            "This is the pace of one number at a time, or of narrow registers. For g++ and clang, \
             use -O3 -march=native. If your language has no such flags, go on to the next rung.",
        ),
        (
            is_slow(relu.max(add)) && 2.0 * relu.max(add) > transpose,
            "a dense path",
            "Dense arrays cost `map` or `zip` about as much as a transpose does, so they seem to go \
             through the odometer too.",
        ),
        (
            is_slow(row) && row > 4.0 * add && 1.5 * row > transpose,
            "a plain loop along each row",
            "Dense arrays are quick, but a broadcast row is not. Let the odometer count whole rows.",
        ),
        (
            share < 0.45,
            "a register tile",
            "Your product has the pace of a loop that loads and stores a sum for each multiply-add. \
             If you have a tile, time it again on a quiet machine, and then see that its sizes are \
             constants, in a function of its own.",
        ),
    ];
    ladder.into_iter().filter(|rung| rung.0).map(|(_, name, why)| (name, why)).collect()
}

fn show_table(yours: &Speeds, ours: Option<&Speeds>, screen: &mut Screen) {
    let heading = format!("{:32}{:>9}{:>20}", "", "yours", "ndgrad, one thread");
    screen.lines(&screen.colour.paint(Ink::Bold, heading));
    let mut row = |name: String, read: &dyn Fn(&Speeds) -> f64| {
        let ours = ours.map_or("not timed".into(), |ours| figure(read(ours)));
        screen.lines(&format!("{name:32}{:>9}{ours:>20}", figure(read(yours))));
    };
    row(format!("matmul of {0} × {0}, GFLOP/s", yours.side), &|speeds| speeds.matmul);
    for (i, (name, _)) in ELEMENTWISE.iter().enumerate() {
        row(format!("{name}, ns an element"), &|speeds| speeds.elementwise[i]);
    }
}

/// To two significant digits, or more before the point.
fn figure(x: f64) -> String {
    format!("{x:.*}", (1.0 - x.log10().floor()).clamp(0.0, 9.0) as usize)
}

/// A process fixes its number of threads once, so ndgrad is timed in a new one, by the same
/// commands and through the same pipes as the learner's engine.
fn measure_ndgrad(side: usize) -> Option<Speeds> {
    let mut command = Command::new(env::current_exe().ok()?);
    command.arg("--answer").env("NDGRAD_THREADS", "1").env_remove("NDGRAD_KERNELS");
    let mut talk = Talk::new(Child::spawn(command, false).ok()?, Duration::from_secs(4));
    measure(&mut talk, Some(side)).ok()
}

/// Times products of this side, or else of the largest that the engine can do in about a second.
fn measure(talk: &mut Talk, side: Option<usize>) -> Result<Speeds> {
    talk.limit = talk.patience * 15;
    let side = side.map_or_else(|| probe(talk), Ok)?;
    let matmul = 2.0 * side.pow(3) as f64 / seconds(talk, side, "matmul z x y")? / 1e9;
    let mut elementwise = [0.0; 4];
    for (time, (_, line)) in elementwise.iter_mut().zip(ELEMENTWISE) {
        *time = 1e9 * seconds(talk, SMALL_SIDE, line)? / SMALL_SIDE.pow(2) as f64;
    }
    Ok(Speeds { side, matmul, elementwise })
}

fn probe(talk: &mut Talk) -> Result<usize> {
    for side in SIDES {
        talk.time(&operands(side))?;
        // Twice, since the first may have woken a compiler, or met a busy machine.
        if talk.time("matmul z x y")? > SLOW && talk.time("matmul z x y")? > SLOW {
            return Ok(side);
        }
    }
    Ok(SIDES[SIDES.len() - 1])
}

fn operands(n: usize) -> String {
    format!("pattern x 2 {n} {n} 1\npattern y 2 {n} {n} 2\npattern row 1 {n} 3\npermute t y 2 1 0")
}

/// The least time that `line` takes. Other work on the machine can only add to a time.
fn seconds(talk: &mut Talk, side: usize, line: &str) -> Result<f64> {
    talk.time(&operands(side))?;
    let budget = Duration::from_millis(if line.starts_with("matmul") { 1000 } else { 250 });
    let (start, mut times, mut best) = (Instant::now(), 1, f64::INFINITY);
    for round in 0.. {
        let time = talk.time(&vec![line; times].join("\n"))?;
        best = best.min(time.as_secs_f64() / times as f64);
        // Enough at once to hide the trip through the pipes.
        times = ((0.0015 / best).ceil() as usize).min(1000);
        if round > 0 && start.elapsed() > budget {
            break;
        } else if round % 4 == 3 {
            // A busy system interrupts a program that has been running, and spares one that has rested.
            thread::sleep(Duration::from_millis(20));
        }
    }
    check(talk, side, line).map(|()| best)
}

/// Compares the totals of the result's columns and rows with ndgrad's. The elements of a pattern
/// are eighths, so no order of adding can change them.
fn check(talk: &mut Talk, side: usize, line: &str) -> Result<()> {
    let mut engine = Engine::default();
    let mut ours = |line: &str| engine.run(line).expect("the line is well formed");
    operands(side).lines().chain([line]).for_each(|line| drop(ours(line)));
    for (axis, name) in ["column", "row"].into_iter().enumerate() {
        let sum = format!("sum totals z 1 {axis} 0");
        talk.tell(&sum);
        ours(&sum);
        let Ok(Reply::Array(_, right)) = Reply::read("print", &ours("print totals").unwrap())
        else {
            unreachable!("it prints an array")
        };
        let yours = talk.print("totals", &[side])?;
        if let Some(i) = first_difference(&right, &yours) {
            let (setting, right, yours) =
                (operands(side).replace('\n', "`, `"), right[i], yours[i]);
            return wrong(
                format!(
                    "After `{setting}` and `{line}`, done several times, {name} {i} of z adds up \
                     to {yours}, and should to {right}."
                ),
                "The tests passed, so look at what only a large array or a second call reaches: a \
                 block after the first, or a buffer that is used again without being cleared.",
            );
        }
    }
    Ok(())
}
