//! The end of `gpt-run`: does `gpt_write` draw its tokens in the right proportions?
//!
//! No command shows the logits of the engine's own model. So the grader teaches a tiny one that
//! each of three tokens has a fixed chance, whatever came before. The loss says how well it has
//! learnt them, and then the chances at every temperature are known.

use std::f64::consts::LN_2;

use super::Screen;
use super::sorting::write;
use super::talk::{Result, Talk, spaced, wrong};
use super::training::FALLING_SLOWLY;

/// Each token, as often as it should come in ten. The likeliest is neither first nor last.
const TEN: [usize; 10] = [0, 1, 1, 1, 1, 1, 1, 2, 2, 2];
const CHANCES: [f64; 3] = [0.1, 0.6, 0.3];
const STEPS: usize = 150;
const DRAWS: usize = 4000;
/// How many standard deviations a share may be out by. Chance does that about once in 10⁸ times.
const DEVIATIONS: f64 = 6.0;

/// Teaches the chances, and checks pairs of draws at each temperature.
pub fn run(talk: &mut Talk, screen: &mut Screen) -> Result<()> {
    let slack = teach(talk)?;
    check_greedy(&write(talk, &[[0]; 100], 2, 0.0, 3)?)?;
    let mut earlier = Vec::new();
    // The first comes twice, to see that the second call draws new numbers.
    for temperature in [1.0, 1.0, 0.5, 2.0] {
        let pairs = write(talk, &[[0]; DRAWS], 2, temperature, 3)?;
        let shares = check(&pairs, temperature, slack)?;
        if pairs == earlier {
            return wrong(
                format!("Two calls of `gpt_write` drew the very same {} tokens.", 2 * DRAWS),
                "The random generator starts again at each call. Make it once, and keep it.",
            );
        } else if !earlier.is_empty() {
            let (drawn, due) = (percents(shares), percents(chances(temperature)));
            screen.lines(&format!(
                "at temperature {temperature:<3}  drew {drawn}  for chances of {due}"
            ));
        }
        earlier = pairs;
    }
    check_past_the_context(talk)
}

/// Trains a new model with three tokens and a context of 2 on these rows. Returns its last loss.
fn train(talk: &mut Talk, rows: &[[usize; 3]]) -> Result<f64> {
    talk.tell("reset");
    talk.tell("gpt_start 3 2 8 1 1");
    talk.tell_rows("tokens", rows);
    let mut loss = 0.0;
    for step in 0..STEPS {
        let rate = 0.02 * (1.0 - step as f64 / STEPS as f64);
        loss = talk.number(&format!("gpt_train {rate:.6} tokens"))?;
    }
    Ok(loss)
}

/// A model that has learnt to count round 0, 1, 2 must go on doing so when its rows outgrow it.
fn check_past_the_context(talk: &mut Talk) -> Result<()> {
    // Below this mean, each of the six targets has a chance of over a half, and so is the argmax.
    let has_learnt = train(talk, &[[0, 1, 2], [1, 2, 0], [2, 0, 1]])? < LN_2 / 6.0;
    let written = write(talk, &[[0]], 5, 0.0, 3)?.remove(0);
    if written == [1, 2, 0, 1, 2] || !has_learnt {
        return Ok(());
    }
    wrong(
        format!(
            "The grader taught a model with a context of 2 to count round 0, 1, 2. After 0 it \
             should write 1 2 0 1 2, and yours wrote {}.",
            spaced(&written)
        ),
        "Once a row is longer than the context, give the model its last CONTEXT tokens, at the \
         positions from 0 on. The result still holds the whole row.",
    )
}

/// Trains on all hundred pairs at once. Returns how far the model's chances may still be out.
fn teach(talk: &mut Talk) -> Result<f64> {
    let loss = train(talk, &Vec::from_iter(TEN.iter().flat_map(|&a| TEN.map(|b| [0, a, b]))))?;
    // The loss exceeds the entropy by the KL divergence for each token. By Pinsker's inequality no
    // pair's chance is out by more than the root of that. A temperature of ½ may double it.
    let entropy: f64 = CHANCES.iter().map(|p| -p * p.ln()).sum();
    let excess = (loss - entropy).abs();
    if excess < 0.002 {
        return Ok(2.0 * excess.sqrt());
    }
    wrong(
        format!(
            "After a `reset` and `gpt_start 3 2 8 1 1`, {STEPS} steps on one batch should bring the \
             loss to {entropy:.3}. Yours is {loss:.3}."
        ),
        format!("A second model should keep nothing of the first. {FALLING_SLOWLY}"),
    )
}

/// At temperature 0, every token should be the likeliest.
pub fn check_greedy(pairs: &[Vec<usize>]) -> Result<()> {
    let others = pairs.iter().flatten().filter(|&&token| token != 1).count();
    if others == 0 {
        return Ok(());
    }
    wrong(
        format!(
            "The grader taught a small model to give the tokens 0, 1 and 2 the chances {}. At \
             temperature 0 it should always write 1, but {others} of {} tokens were others.",
            percents(CHANCES),
            2 * pairs.len()
        ),
        "At temperature 0, draw nothing and divide by nothing: take the argmax of the logits.",
    )
}

/// softmax(logits / temperature), where softmax(logits) is [`CHANCES`].
fn chances(temperature: f64) -> [f64; 3] {
    let odds = CHANCES.map(|p| p.powf(1.0 / temperature));
    odds.map(|x| x / odds.iter().sum::<f64>())
}

/// The three shares of the line from 0 to 1, when it is cut at these two places.
fn cut_at(first: f64, second: f64) -> [f64; 3] {
    [first, second.min(1.0) - first, 1.0 - second.min(1.0)]
}

fn percents(shares: [f64; 3]) -> String {
    shares.map(|share| format!("{:2.0}%", 100.0 * share)).join(" ")
}

/// Holds `pairs` of tokens to their chances, give or take `slack`. Returns each token's share.
pub fn check(pairs: &[Vec<usize>], temperature: f64, slack: f64) -> Result<[f64; 3]> {
    let count = pairs.len() as f64;
    let share = |holds: &dyn Fn(&[usize]) -> bool| {
        pairs.iter().filter(|pair| holds(pair)).count() as f64 / count
    };
    // The 10 / count is for rare events, whose tails are longer than a bell curve's.
    let is_near = |share: f64, p: f64| {
        (share - p).abs() <= slack + DEVIATIONS * (p * (1.0 - p) / count).sqrt() + 10.0 / count
    };
    let due = chances(temperature);
    for position in 0..2 {
        let shares = [0, 1, 2].map(|token| share(&|pair| pair[position] == token));
        let fits = |chances: [f64; 3]| (0..3).all(|token| is_near(shares[token], chances[token]));
        if fits(due) {
            continue;
        }
        let advice = if shares.contains(&1.0) {
            "Every row got the same token. Either the argmax is taken at every temperature, or one \
             random number serves all the rows."
        } else if fits(CHANCES) {
            "Those are the shares for temperature 1. Divide the logits by the temperature, before \
             the softmax."
        } else if fits(chances(1.0 / temperature)) {
            "Those are the shares for logits that are multiplied by the temperature. Divide them."
        } else if fits(cut_at(due[0], due[1])) {
            "Those are the shares when each probability is compared with u by itself. Compare \
             their running total."
        } else if fits(cut_at(CHANCES[0] / temperature, (1.0 - CHANCES[2]) / temperature)) {
            "Those are the shares when the probabilities are divided by the temperature. Divide the \
             logits, before the softmax."
        } else {
            "Take softmax(logits / temperature), and one uniform number u from 0 to 1. The token is \
             the first whose running total of probabilities is above u."
        };
        let happened = format!(
            "The grader taught a small model to give three tokens the chances {}. At temperature \
             {temperature} they should be drawn {} of the time. In {count} rows, yours were drawn {}.",
            percents(CHANCES),
            percents(due),
            percents(shares)
        );
        return wrong(happened, advice);
    }
    let (twins, due_twins) = (share(&|pair| pair[0] == pair[1]), due.iter().map(|p| p * p).sum());
    if !is_near(twins, due_twins) {
        return wrong(
            format!(
                "At temperature {temperature}, a row's two new tokens should be equal {:.0}% of the \
                 time. Yours were {:.0}% of the time.",
                100.0 * due_twins,
                100.0 * twins
            ),
            "The draws depend on each other. Take a new random number for each token of each row.",
        );
    }
    Ok([0, 1, 2]
        .map(|token| (share(&|pair| pair[0] == token) + share(&|pair| pair[1] == token)) / 2.0))
}
