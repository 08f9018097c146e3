//! Programs that differ in one thing, so that if only one of them fails, that thing is at fault.

use super::super::random::program::Command;
use super::Finding;
use super::session::Session;

/// Programs that must go right, one that must go wrong, and what that shows.
pub struct Contrast {
    right: &'static [&'static str],
    wrong: &'static str,
    text: &'static str,
}

const ONE_PASS: &str = "mul h x a; mul y h b; backward y; grad x";
const TWO_GRAPHS: &str = "mul y x a; backward y; mul y x b; backward y; grad x";

/// For a program of several backward passes.
pub const PASSES: &[Contrast] = &[
    Contrast {
        right: &[ONE_PASS],
        wrong: TWO_GRAPHS,
        text: "One backward pass is right, and a second is wrong, even through a new graph that \
            shares only a leaf. A leaf must add the new gradient to its old one, and no mark or \
            pending gradient may be left over from the first pass.",
    },
    Contrast {
        right: &[ONE_PASS, TWO_GRAPHS],
        wrong: "mul h x a; mul y h b; backward y; backward y; grad x",
        text: "A second backward pass is right through a new graph, and wrong through the same \
            one. So the first pass changes the graph. It must free no recipe, and leave no mark or \
            gradient on a result.",
    },
];

/// For the scalar engine, in which only a product can make a gradient negative.
pub const SIGNS: &[Contrast] = &[Contrast {
    right: &["mul y x a; backward y; grad x; grad a", ONE_PASS],
    wrong: "mul h x minus; mul y h minus; backward y; grad x",
    text: "The gradients of products are right with positive numbers, and wrong with negative \
        ones. Look for a test of the sign, a clamp or an unsigned type. `scalar_backward` may skip \
        a value only if its gradient is exactly 0, and a slope keeps its sign.",
}];

const ONE_PATH: &str = "log h x; add y h a; gradient g y x; print g; \
    add y a h; gradient g y x; print g";
const TWO_PATHS: &str = "log h x; log k x; add y h k; gradient g y x; print g";

/// For the walk of `gradient`, which all the rules share.
pub const WALK: &[Contrast] = &[
    Contrast {
        right: &["log y x; gradient g y x; print g"],
        wrong: "log y x; gradient g y x; gradient g y x; print g",
        text: "`gradient` is right once, and wrong when it is asked the same again. So something \
            outlives the call. Its marks and its table of gradients belong to one call, and the \
            graph must stay as it was.",
    },
    Contrast {
        right: &["log h x; log y h; gradient g y x; print g"],
        wrong: "log h x; log y h; gradient g y h; print g",
        text: "`gradient` is right by a leaf, and wrong by a result of the same graph. Its x may be \
            any tensor that needs a gradient: answer with the total that reaches x, whether or not \
            x has a recipe, and before that total is passed on or freed.",
    },
    Contrast {
        right: &[ONE_PATH],
        wrong: TWO_PATHS,
        text: "`gradient` is right along one path from x to y, and wrong along two, with the same \
            ops. Look at where the paths meet: each share is added to those that came before, and \
            the sum is passed on once, when it is complete.",
    },
    Contrast {
        right: &[
            TWO_PATHS,
            "log h x; add y h a; gradient g y x; gradient g g x; print g",
            "log h x; add y a h; gradient g y x; gradient g g x; print g",
        ],
        wrong: "log h x; log k x; add y h k; gradient g y x; gradient g g x; print g",
        text: "A second derivative is right along one path from x to y. Along two, with the same \
            ops, the first is right and the second is wrong. Look at where `gradient` adds up the \
            shares: it must use the tensor op, and not add arrays, so that the sum is recorded.",
    },
];

/// `lines` as a program that starts from the leaf x and the numbers a, b and minus.
pub fn program(session: &Session, lines: &str) -> Vec<Command> {
    let (start, prefix) = match session.stage.name {
        "scalars" => ("scalar x 3; scalar a 2; scalar b 5; scalar minus -4", "scalar_"),
        _ => ("array x 0 3; requires_grad x; array a 0 2; array b 0 5", ""),
    };
    let rest = lines.split("; ").map(|line| Command::of(format!("{prefix}{line}")));
    super::shrink::without_unused(start.split("; ").map(Command::of).chain(rest).collect())
}

/// The first of `contrasts` that the engine shows. Each program gets a new process.
pub fn find(session: &mut Session, contrasts: &[Contrast]) -> Option<Finding> {
    let mut passes = |lines| {
        let program = program(session, lines);
        session.restart();
        session.allow(0.5);
        session.run(&program).map(|trial| trial.is_ok())
    };
    let shown = contrasts.iter().find(|contrast| {
        passes(contrast.wrong) == Some(false)
            && contrast.right.iter().all(|lines| passes(lines) == Some(true))
    })?;
    let example = Some(program(session, shown.wrong));
    Some(Finding { example, cites_example: true, ..Finding::of(shown.text, false) })
}
