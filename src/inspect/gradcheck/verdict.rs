//! Which argument's backward function is at fault?
//!
//! An error in one argument's gradient can only add up multiples of that argument's slopes. So a
//! part of the residual that lies outside the span of the *other* arguments' slopes must be this
//! one's fault.

use super::Report;
use super::evidence::{Evidence, GONE, probe};
use super::mistake::{Mistake, guess};
use super::span::{Span, norm};
use crate::autograd::Recipe;

/// Names the argument at fault, and the likely mistake.
#[inline]
pub fn report(evidence: &Evidence) -> Report {
    let (recipe, grad_out) = (evidence.recipe, probe(evidence.out, 0));
    let is_not_finite = |&i: &usize| !norm(&evidence.claim(i, &grad_out)).is_finite();
    if let Some(i) = evidence.parents().find(is_not_finite) {
        return vec![format!("{recipe} gives argument {i} a gradient that is NaN or infinite")];
    }
    let residual = evidence.residual(&grad_out);
    let explains = |span: &Span| norm(&span.remove_from(&residual)) <= GONE * norm(&residual);
    if !explains(&span(evidence, |_| true)) {
        return vec![format!("{recipe} uses a tensor that it does not list as an argument")];
    }
    for i in evidence.parents() {
        let others = span(evidence, |other| other != i);
        if !explains(&others) {
            return blame(recipe, &[i], guess(evidence, i, &others));
        }
    }

    // The arguments move together, as in f(x, x), so nothing is proved. Take the best guess.
    let could_be_alone = |&i: &usize| explains(&span(evidence, |own| own == i));
    let mut suspects = Vec::from_iter(evidence.parents().filter(could_be_alone));
    if suspects.is_empty() {
        suspects.extend(evidence.parents());
    }
    let guesses = suspects.iter().filter_map(|&i| Some((guess(evidence, i, &Span::new(&[]))?, i)));
    let mut report = match guesses.reduce(|best, next| if next < best { next } else { best }) {
        Some((mistake, i)) => blame(recipe, &[i], Some(mistake)),
        None => blame(recipe, &suspects, None),
    };
    if suspects.len() > 1 {
        report.push("its arguments move together here; to be sure which, check it alone".into());
    }
    report
}

/// The span of the slopes of the chosen arguments.
fn span(evidence: &Evidence, chosen: impl Fn(usize) -> bool) -> Span {
    let chosen = (0..evidence.arg_slopes.len()).filter(|&i| chosen(i));
    Span::new(&Vec::from_iter(chosen.flat_map(|i| evidence.arg_slopes[i].unbind(0))))
}

#[inline]
fn blame(recipe: &Recipe<f64>, positions: &[usize], mistake: Option<Mistake>) -> Report {
    let positions = Vec::from_iter(positions.iter().map(usize::to_string)).join(" or ");
    let unknown = "none of the usual ones; derive the formula again";
    vec![
        format!("{recipe} has a wrong backward function for argument {positions}"),
        format!("likely mistake: {}", mistake.map_or(unknown.into(), |m| m.to_string())),
    ]
}
