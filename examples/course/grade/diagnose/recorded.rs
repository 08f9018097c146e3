//! Checking a mistake that the stage files suggest against the experiments.
//!
//! Two mistakes can give one wrong answer, and many can cause one crash.

use super::locate::CHANGES;
use super::session::Session;
use super::{Finding, contrast};

/// For some mistakes: the ops that it can be in, and words that the conditions must then hold.
const SCOPES: &[(&str, &[&str], &str)] = &[
    ("negative-axis", &["slice", "sum", "mean", "max", "argmax"], "an axis is negative"),
    ("keepdim", &["sum", "mean", "max", "unbroadcast", "cross_entropy"], ""),
    (
        "missing-unbroadcast",
        &["add", "sub", "mul", "div", "maximum", "expand", "multiply_back0", "multiply_back1"],
        "",
    ),
    ("early-unbroadcast", &["mul", "multiply_back0", "multiply_back1"], ""),
    ("stretched-axis", &["unbroadcast"], ""),
    ("offset-lost", &["slice"], ""),
    ("permute-backwards", &["permute"], ""),
    ("permutation-not-inverted", &["permute"], ""),
    ("max-from-zero", &["max", "argmax"], ""),
    ("last-tie", &["argmax"], ""),
    ("getitem-assigns", &["getitem"], ""),
    ("matmul-transpose", &["matmul"], ""),
    ("weight-transpose", &["linear"], ""),
    ("slice-length", &["slice"], "STEP"),
    ("mean-count", &["mean"], ""),
    ("relu-at-zero", &["relu", "scalar_relu"], "0"),
    ("maximum-tie", &["maximum"], "tie"),
    ("softmax-overflow", &["cross_entropy"], ""),
    ("one-max-for-all", &["cross_entropy"], ""),
    ("log-of-softmax", &["cross_entropy"], ""),
    ("not-zeroed", &["train_step"], "already has a gradient"),
    ("summed-loss", &["train_step"], ""),
    ("last-relu", &["train_step"], ""),
    ("uphill", &["sgd", "scalar_step"], ""),
];

/// For mistakes of the engine: a program that goes wrong in any engine that has it. It starts from
/// the leaf x and the constants a and b, and ends by asking for x's gradient.
const WITNESSES: [(&str, &str); 9] = [
    ("no-chain-rule", "mul h x a; mul y h b; backward y"),
    ("not-reversed", "mul h x a; mul y h b; backward y"),
    ("overwritten", "mul h x a; mul k x b; add y h k; backward y"),
    ("counted-twice", "mul h x a; mul k h a; mul m h b; add y k m; backward y"),
    ("parents-last", "mul h x a; mul k h a; mul m h b; add y k m; backward y"),
    ("leaf-cleared", "mul y x a; backward y; mul y x b; backward y"),
    ("stale-gradients", "mul h x a; mul y h b; backward y; backward y"),
    ("all-arguments", "add y x a; backward y"),
    ("no-grad-ignored", "no_grad; mul h x a; add h h x; end_no_grad; mul y h x; backward y"),
];

/// Whether the experiments leave mistake `id` standing. `is_matched` says that the answer was the
/// one recorded for it; otherwise only the test suggests it.
pub fn stands(session: &mut Session, id: &str, is_matched: bool, finding: &Finding) -> bool {
    if finding.conditions.iter().any(|said| said == CHANGES) {
        return id == "shared-gradient";
    }
    if let Some((_, witness)) = WITNESSES.iter().find(|(other, _)| *other == id) {
        session.allow(0.5);
        let program = contrast::program(session, &format!("{witness}; grad x"));
        let is_of_one_op =
            finding.op.is_some() && !finding.conditions.contains(&"recording".into());
        return !session.passes(&program)
            && (is_matched || !is_of_one_op && id != "stale-gradients");
    }
    let says = |words: &str| {
        words.is_empty() || finding.conditions.iter().any(|said| said.contains(words))
    };
    match (SCOPES.iter().find(|(other, ..)| *other == id), id) {
        (Some((_, ops, words)), _) => {
            let sign = match id {
                "keepdim" if finding.op != Some("cross_entropy") => "KEEPDIM is 0",
                "missing-unbroadcast" => "broadcast",
                _ => "",
            };
            // Crashes are slow to experiment on, so there may be too few to show any condition.
            let is_untold = id == "negative-axis" && finding.conditions.is_empty();
            finding.op.is_some_and(|op| ops.contains(&op))
                && (is_matched || is_untold || says(words) && says(sign))
        }
        (_, "breadth-first" | "marked-on-push" | "shared-gradient") => finding.op.is_none(),
        (_, "rule-on-arrays") => is_matched || says("second"),
        _ => is_matched,
    }
}
