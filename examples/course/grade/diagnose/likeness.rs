//! How a wrong answer is related to the right one.

use super::super::reply::{Reply, first_difference};
use super::session::Miss;

/// Small programs hold whole numbers, so this is true by chance of many a single answer.
pub const WHOLE: &str = "your values are all whole, as if they had been through an int";

fn said(text: &str) -> Vec<String> {
    vec![text.to_owned()]
}

/// Every true description of the miss, the most telling first.
pub(super) fn of(miss: &Miss) -> Vec<String> {
    match &miss.yours {
        _ if miss.is_fatal => said("your program crashes or sticks"),
        None => said("your answer cannot be read as one"),
        Some(yours) => between(&miss.expected, yours),
    }
}

/// The same, for an answer that could be read.
pub fn between(expected: &Reply, yours: &Reply) -> Vec<String> {
    match (expected, yours) {
        (_, Reply::None) => said("you give no gradient at all"),
        (Reply::None, _) => said("you give a gradient where there should be none"),
        (Reply::Number(right), Reply::Number(yours)) => of_values(&[*right], &[*yours]),
        (Reply::Array(shape, right), Reply::Array(other, yours)) if shape == other => {
            of_values(right, yours)
        }
        (Reply::Array(_, right), Reply::Array(_, yours)) => {
            let same = are_close(right, yours)
                .then(|| "the values are right, but in the wrong shape".into());
            same.into_iter().chain(said("the shape is wrong")).collect()
        }
        _ => Vec::new(),
    }
}

fn are_close(right: &[f64], yours: &[f64]) -> bool {
    right.len() == yours.len() && first_difference(right, yours).is_none()
}

fn of_values(right: &[f64], yours: &[f64]) -> Vec<String> {
    let is =
        |f: &dyn Fn(f64) -> f64| are_close(&Vec::from_iter(right.iter().map(|&x| f(x))), yours);
    let sorted = |values: &[f64]| {
        let mut values = values.to_vec();
        values.sort_by(f64::total_cmp);
        values
    };
    let largest =
        (0..right.len()).max_by(|&i, &j| right[i].abs().total_cmp(&right[j].abs())).unwrap_or(0);
    let ratio = yours[largest] / right[largest];
    let is_scaled = ratio.is_finite() && ratio.abs() > 1e-3 && is(&|x| x * ratio);
    let is_count = |x: f64| x > 1.5 && (x - x.round()).abs() < 1e-3 * x;
    let pairs = || right.iter().zip(yours);
    let descriptions = [
        (yours.iter().any(|x| !x.is_finite()), "you get NaN or an infinity".into()),
        (yours.iter().all(|&x| x == 0.0), "your values are all 0".into()),
        (is(&|x| -x), "the sign is wrong".into()),
        (
            // One number is always some multiple of another.
            is_scaled && (right.len() > 1 || is_count(ratio) || is_count(1.0 / ratio)),
            format!("your values are {} times the right ones", (ratio * 1e3).round() / 1e3),
        ),
        (
            is_scaled && is_count(ratio),
            "your values are too large by a whole factor, as if not divided by a count".into(),
        ),
        (
            is_scaled && is_count(1.0 / ratio),
            "your values are too small by a whole factor, as if divided by a count".into(),
        ),
        (
            are_close(&sorted(right), &sorted(yours)),
            "the values are right, but in the wrong places".into(),
        ),
        (
            yours.iter().all(|x| x.fract() == 0.0) && right.iter().any(|x| x.fract() != 0.0),
            WHOLE.into(),
        ),
        (
            pairs().all(|(&a, &b)| b == 0.0 || are_close(&[a], &[b])),
            "some values are 0 that should not be, and the rest are right".into(),
        ),
        (
            pairs().all(|(a, b)| (a - b).abs() < 0.02 * (1.0 + a.abs())),
            "your values are only slightly off".into(),
        ),
        (is_scaled && right.len() > 1, "your values are all off by one factor".into()),
    ];
    descriptions.into_iter().filter(|(is_true, _)| *is_true).map(|(_, text)| text).collect()
}

/// The most telling description that fits nearly all of `misses`, as a sentence.
pub(super) fn shared(misses: &[&Miss]) -> Option<String> {
    let all = Vec::from_iter(misses.iter().map(|miss| of(miss)));
    let is_usual = |text: &&String| {
        all.iter().filter(|other| other.contains(text)).count() * 10 >= all.len() * 9
    };
    let how = all.iter().flatten().find(is_usual)?;
    let often = if all.iter().all(|other| other.contains(how)) { "Each" } else { "Nearly every" };
    Some(format!("{often} time, {how}."))
}
