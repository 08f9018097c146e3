//! The experiments of the stage `speed`: which shortcut is wrong, and for which arrays.

use super::super::random::program::Command;
use super::super::random::reference::facts_after;
use super::super::random::series::pattern;
use super::super::stages::mistake;
use super::session::Session;
use super::{Finding, likeness, names};

/// Views of shape [2, 3], each named x. The first is no view.
const VIEWS: [(&str, &str); 8] = [
    ("a fresh array", "pattern x 2 2 3 1"),
    ("a transpose", "pattern x 2 3 2 1; permute x x 2 1 0"),
    ("a slice of later rows", "pattern x 2 4 3 2; slice x x 0 2 4 1"),
    ("a slice of the first rows", "pattern x 2 4 3 2; slice x x 0 0 2 1"),
    ("a slice of columns", "pattern x 2 2 5 3; slice x x 1 0 3 1"),
    ("every second column", "pattern x 2 2 6 5; slice x x 1 0 6 2"),
    ("an expanded row", "pattern x 1 3 6; expand x x 2 2 3"),
    ("an expanded column", "pattern x 2 2 1 7; expand x x 2 2 3"),
];

/// What reads x, and lines that show it. Each makes a fresh array, but for `print`.
const READERS: [(&str, &str); 7] = [
    ("values", "print x"),
    ("map", "neg z x; print z"),
    ("zip (as x)", "pattern y 2 2 3 9; sub z x y; print z"),
    ("zip (as y)", "pattern y 2 2 3 9; sub z y x; print z"),
    ("getitem", "array i 1 2 1 0; getitem z x 1 i; print z"),
    ("matmul (as x)", "pattern y 2 3 2 9; matmul z x y; print z"),
    ("matmul (as y)", "pattern y 2 3 2 9; matmul z y x; print z"),
];

fn lines(text: &str) -> Vec<Command> {
    text.split("; ").map(Command::of).collect()
}

fn found(text: String, example: Vec<Command>) -> Option<Finding> {
    Some(Finding { text, example: Some(example), ..Finding::default() })
}

/// The mistake behind the failure of `program`, if it is in one of the chapter's shortcuts.
pub fn examine(session: &mut Session, program: &[Command]) -> Option<Finding> {
    session.allow(2.0);
    formula(session, program)
        .or_else(|| views(session, program))
        .or_else(|| sizes(session, program))
}

/// Whether a `pattern` of the program is wrong by itself.
fn formula(session: &mut Session, program: &[Command]) -> Option<Finding> {
    program.iter().filter(|command| command.is("pattern")).find_map(|command| {
        let alone =
            vec![command.clone(), Command::of(format!("print {}", command.result.as_ref()?))];
        let miss = session.run(&alone)?.err()?;
        let how = likeness::of(&miss).first().map_or(String::new(), |how| format!(": {how}"));
        // `print` has a dense path too, so it is tried on the same values, given as text.
        let facts = facts_after(&alone, session.stage)?;
        let given = [Command::array("x", &facts.values().next()?.array), Command::of("print x")];
        let text = if session.passes(&given) {
            format!("`pattern` makes the wrong array{how}. {}", command.op.forward)
        } else {
            format!("`print` is wrong for a dense array{how}. Look at the dense path of `values`.")
        };
        found(text, alone)
    })
}

fn views(session: &mut Session, program: &[Command]) -> Option<Finding> {
    let mut failures = Vec::new();
    for (reader, asks) in READERS {
        let trial = |(name, view)| (name, lines(&format!("{view}; {asks}")));
        let trials = VIEWS.map(trial);
        if session.passes(&trials[0].1) {
            let failed = trials.into_iter().filter(|(_, trial)| session.fails(trial));
            failures.extend(failed.map(|(view, trial)| (reader, view, trial)));
        }
    }
    let (_, _, example) = failures.first()?;
    let kinds = Vec::from_iter(failures.iter().map(|failure| failure.1));
    let readers = Vec::from_iter(failures.iter().map(|failure| failure.0));
    let is_in_matmul = readers.iter().all(|reader| reader.starts_with("matmul"));
    (!is_in_matmul || program.iter().any(|command| command.is("matmul"))).then_some(())?;
    let advice = if kinds.iter().all(|&kind| kind == VIEWS[2].0) {
        "The offset of a view is lost. A slice of whole rows is dense, but starts at its offset."
    } else if kinds.iter().all(|kind| kind.ends_with(" rows")) {
        "A dense view is taken for its whole buffer. Read only as many elements as its shape has, \
         from its offset on."
    } else if is_in_matmul {
        "The product reads a view by the wrong strides. Use both of a matrix's strides and its \
         offset, in the packing too, or start from its `values`."
    } else if readers.iter().all(|reader| reader.starts_with("zip")) {
        "`zip` reads an argument by the wrong strides. In the row loop each has its own start, and \
         its own last stride, which may be 0. The dense path needs both arguments to be dense."
    } else {
        mistake("dense-view")?
    };
    let plain = |list: &[&str]| names(list).replace('`', "");
    let text = format!(
        "{advice}\n\nFresh arrays are right. What goes wrong is {}, given {}.",
        plain(&readers),
        plain(&kinds)
    );
    found(text, example.clone())
}

/// Grows one size at a time, to find those at which a loop goes wrong.
fn sizes(session: &mut Session, program: &[Command]) -> Option<Finding> {
    let lengths = || (1..=70).chain([131, 263, 520, 1031]);
    let with = |x: &[usize], y: &[usize], rest| {
        [vec![pattern("x", x, 1), pattern("y", y, 2)], lines(rest)].concat()
    };
    let list = |sizes: &[usize]| {
        let first = Vec::from_iter(sizes.iter().take(6).map(usize::to_string)).join(", ");
        format!("{first}{}", if sizes.len() > 6 { " and more" } else { "" })
    };
    if !program.iter().any(|command| command.is("matmul")) {
        return [("map", "neg z x; print z"), ("zip", "sub z x y; print z")].into_iter().find_map(
            |(name, rest)| {
                let trial = |size| with(&[size], &[size], rest);
                let failed = Vec::from_iter(
                    lengths().chain([20011]).filter(|&size| session.fails(&trial(size))),
                );
                let example = trial(*failed.first()?);
                let text = format!(
                    "The dense path of `{name}` is wrong for vectors of length {}. Its loop must \
                 reach every element, with those left over after any unrolled part.",
                    list(&failed)
                );
                found(text, example)
            },
        );
    }
    let product = |[m, k, n]: [usize; 3]| with(&[m, k], &[k, n], "matmul z x y; print z");
    // A product that is right, if there is one: either the smallest, or one of whole tiles.
    let base = [[1, 1, 1], [2, 2, 2], [48, 8, 96]]
        .into_iter()
        .filter(|&base| session.passes(&product(base)));
    for base in Vec::from_iter(base) {
        for (axis, what) in [(0, "rows"), (2, "columns"), (1, "terms in each sum")] {
            let trial =
                |size| product(std::array::from_fn(|i| if i == axis { size } else { base[i] }));
            let tried = Vec::from_iter(lengths().filter(|&size| base[0] < 48 || size < 50));
            let failed =
                Vec::from_iter(tried.iter().copied().filter(|&size| session.fails(&trial(size))));
            let Some(&first) = failed.first() else { continue };
            let is_mended = tried.iter().any(|size| *size > first && !failed.contains(size));
            let advice = match (axis, is_mended) {
                (1, true) => {
                    "The loop over p loses or repeats the terms that are left over after its whole blocks."
                }
                (1, false) => {
                    "The sums over p go wrong once they are long enough. Each term must be added to what is there, also in a later block, and the panel must have room for all of them."
                }
                (_, true) => mistake("tile-edges")?,
                _ if first <= 2 => {
                    "A row or a column after the first is read or written at the wrong place. Check which size each index is multiplied by."
                }
                _ => {
                    "The first tile is right, and a later one is wrong. Each must start its sums at 0, pack or read its own rows and columns, from i0 and j0 on, and write to its own place."
                }
            };
            let text = format!(
                "{advice}\n\n`matmul` is right for m, k, n = {base:?}, and wrong when the number of {what} is {}.",
                list(&failed)
            );
            return Some(Finding { op: Some("matmul"), ..found(text, trial(first))? });
        }
    }
    None
}
