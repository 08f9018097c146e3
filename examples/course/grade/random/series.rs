//! Random programs of part two that are neither one op alone nor a chain.

use ndgrad::prelude::*;

use super::draw::{one_in, pick};
use super::layers;
use super::program::Command;

fn spell(numbers: &[usize]) -> String {
    numbers.iter().fold(numbers.len().to_string(), |text, number| format!("{text} {number}"))
}

/// The `pattern` command for this shape.
pub fn pattern(name: &str, shape: &[usize], seed: usize) -> Command {
    Command::of(format!("pattern {name} {} {seed}", spell(shape)))
}

/// The commands that make `name` a pattern of this shape, or a view of one.
fn some_view(rng: &mut Rng, name: &str, shape: &[usize]) -> Vec<Command> {
    let (mut base, axis) = (shape.to_vec(), rng.below(shape.len()));
    let view = match rng.below(6) {
        0 | 1 => {
            let mut axes = Vec::from_iter(0..shape.len());
            axes.swap(axis, shape.len() - 1);
            base.swap(axis, shape.len() - 1);
            format!("permute {name} {name} {}", spell(&axes))
        }
        2 | 3 => {
            let (start, step) = (rng.below(3), 1 + rng.below(2));
            let end = start + shape[axis] * step;
            base[axis] = end + rng.below(2);
            format!("slice {name} {name} {axis} {start} {end} {step}")
        }
        4 => {
            base[axis] = 1;
            format!("expand {name} {name} {}", spell(shape))
        }
        _ => return vec![pattern(name, shape, rng.below(1001))],
    };
    vec![pattern(name, &base, rng.below(1001)), Command::of(view)]
}

/// A product or a difference, of sizes that span several tiles. Its sums are exact in any order.
pub fn large(rng: &mut Rng) -> Vec<Command> {
    let [m, k, n] = [(); 3].map(|()| {
        let most = pick(rng, &[3, 10, 20, 50]);
        1 + rng.below(most)
    });
    let (op, sizes) =
        if one_in(rng, 4) { ("sub", [[m, n], [m, n]]) } else { ("matmul", [[m, k], [k, n]]) };
    let mut program = Vec::new();
    for (name, sizes) in ["x", "y"].into_iter().zip(sizes) {
        let batch = if one_in(rng, 4) { &[2][..] } else { &[] };
        program.extend(some_view(rng, name, &[batch, &sizes].concat()));
    }
    program.extend([format!("{op} z x y"), "print z".into()].map(Command::of));
    program
}

/// A text that is given to `gpt_cached` in pieces.
pub fn pieces(rng: &mut Rng) -> Option<Vec<Command>> {
    let pieces = Vec::from_iter((0..1 + rng.below(4)).map(|_| layers::text(rng)));
    let model = layers::model(rng, pieces.iter().map(Array::len).sum(), false)?;
    let count = model.others.len();
    let names = Vec::from_iter((0..count).map(|place| layers::label(place, count)));
    let arrays = names.iter().zip(&model.others).map(|(name, array)| Command::array(name, array));
    let mut program = Vec::from_iter(arrays);
    let call = format!("gpt_cached z tokens {} {count} {}", model.settings[0], names.join(" "));
    for piece in pieces {
        program.extend([
            Command::array("tokens", &piece),
            Command::of(&call),
            Command::of("print z"),
        ]);
    }
    Some(program)
}
