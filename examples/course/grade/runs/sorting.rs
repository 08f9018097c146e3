//! `gpt-run`: the learner's GPT learns to sort six digits, and then sorts rows that it never saw.

use std::array;
use std::collections::HashSet;

use ndgrad::prelude::*;

use super::super::common::terminal::Ink;
use super::Screen;
use super::talk::{Result, Talk, spaced, wrong};
use super::training::{FALLING_SLOWLY, NOT_FALLING, Recipe, SAMPLES, digits};

const RECIPE: Recipe = Recipe {
    steps: 400,
    stride: 1,
    peak: 0.006,
    first_loss_advice: "See that both tables start within ±1/√WIDTH, that each linear layer starts \
        within ±1/√(its inputs), that the norms start at 1 and 0, and that the loss is a mean over \
        all the targets.",
};
const BATCH: usize = 32;
const UNSEEN: usize = 500;
/// The share of the unseen rows to get wholly right. benches/README.md has the seeds behind it.
const PASS_MARK: f64 = 0.95;
/// Five of a row's eleven targets are random digits, so no honest loss is below 5 · ln 10 / 11.
const FLOOR: f64 = 5.0 * std::f64::consts::LN_10 / 11.0;

type Digits = [usize; 6];

fn sorted(mut digits: Digits) -> Digits {
    digits.sort();
    digits
}

/// Trains and scores the model. `seed` decides the rows.
pub fn run(talk: &mut Talk, seed: u64, screen: &mut Screen) -> Result<String> {
    let mut rng = Rng::new(seed);
    let mut prompts = std::iter::repeat_with(|| -> Digits { array::from_fn(|_| rng.below(10)) });
    let unseen = Vec::from_iter(prompts.by_ref().take(UNSEEN));
    let kept_back: HashSet<_> = unseen.iter().collect();
    let mut rows = prompts.filter(|p| !kept_back.contains(p)).map(|p| [p, sorted(p)].concat());

    talk.time("gpt_start 10 11 32 4 2")?;
    let history = RECIPE.follow(talk, screen, |talk, _, rate| {
        talk.tell_rows("tokens", &Vec::from_iter(rows.by_ref().take(BATCH)));
        talk.number(&format!("gpt_train {rate} tokens"))
    })?;

    talk.expect(history.pace * (6 * UNSEEN / BATCH) as u32);
    let written = write(talk, &unseen, 6, 0.0, 10)?;
    let (right, missed): (Vec<_>, Vec<_>) =
        unseen.iter().zip(&written).partition(|&(&prompt, yours)| *yours == sorted(prompt));
    screen.say(SAMPLES);
    for (rows, count, ink, sign) in [(&right, 3, Ink::Green, '✓'), (&missed, 2, Ink::Red, '✗')]
    {
        for &(prompt, yours) in rows.iter().take(count) {
            let yours = screen.colour.paint(ink, format!("{}  {sign}", spaced(yours)));
            screen.lines(&format!("{}  →  {yours}", spaced(prompt)));
        }
    }
    let percent = 100.0 * right.len() as f64 / UNSEEN as f64;
    if percent >= 100.0 * PASS_MARK {
        return Ok(format!("{percent:.1}% of {UNSEEN} unseen rows sorted"));
    }
    let happened = format!(
        "Your model sorted {percent:.1}% of the unseen rows, and the pass mark is {:.0}%. Its last \
         losses were about {:.3}; a right model's are just above {FLOOR:.3}.",
        100.0 * PASS_MARK,
        history.last_loss
    );
    wrong(happened, explain(history.last_loss, &unseen, &written))
}

/// The `count` tokens that the engine writes after each of `prompts`.
pub fn write<const N: usize>(
    talk: &mut Talk,
    prompts: &[[usize; N]],
    count: usize,
    temperature: f64,
    vocabulary: usize,
) -> Result<Vec<Vec<usize>>> {
    talk.tell_rows("prompts", prompts);
    talk.tell(format!("gpt_write written prompts {count} {temperature}"));
    let rows =
        digits(&talk.print("written", &[prompts.len(), N + count])?, vocabulary, "gpt_write")?;
    let rows = rows.chunks(N + count);
    if let Some((row, prompt)) = rows.clone().zip(prompts).find(|(row, p)| !row.starts_with(*p)) {
        return wrong(
            format!(
                "`gpt_write` was given the row {}, and made it {}.",
                spaced(prompt),
                spaced(row)
            ),
            "Each row should start as it was given. The new tokens go at the end of each row, and \
             not at the end of the whole buffer.",
        );
    }
    Ok(rows.map(|row| row[N..].to_vec()).collect())
}

/// What the evidence says of a run that missed the mark.
pub fn explain(loss: f64, prompts: &[Digits], written: &[Vec<usize>]) -> &'static str {
    let mostly = |holds: &dyn Fn(Digits, &[usize]) -> bool| {
        let rows = prompts.iter().zip(written).filter(|&(&prompt, yours)| holds(prompt, yours));
        10 * rows.count() > 9 * prompts.len()
    };
    if loss < FLOOR - 0.05 {
        "That loss is too good: five of the eleven targets are random. So the model can see the \
         token that it is to guess. Look at the causal mask, and see that the targets are the \
         inputs moved on by one."
    } else if loss > 2.1 {
        NOT_FALLING
    } else if loss > FLOOR + 0.05 {
        FALLING_SLOWLY
    } else if mostly(&|_, yours| yours == written[0]) {
        "The model has learnt, but what it writes ignores the prompt: nearly every row is the same. \
         See that each row's token comes from that row's logits, and that `gpt_write` uses the \
         trained model."
    } else if mostly(&|prompt, yours| yours[0] == sorted(prompt)[0]) {
        "The model has learnt, and the first token that it writes is right, but later ones are not. \
         See that each new token joins the input before the next is chosen, that the last position \
         moves on with it, and that temperature 0 takes the argmax."
    } else {
        "The model has learnt, but even the first token that it writes is wrong. See that \
         `gpt_write` runs the trained model on the whole row, and takes the logits of the last \
         position."
    }
}
