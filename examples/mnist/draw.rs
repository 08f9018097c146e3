//! What the network gets wrong, drawn for a terminal 80 columns wide.

use ndgrad::prelude::*;

use super::common::plot::{dots, loss_curve};
use super::common::terminal::{Colour, Ink, WIDTH, say};
use super::digits::Digits;
use super::train::Batch;

/// What the network made of one test image.
#[derive(Clone, Copy, Debug)]
pub struct Answer {
    /// The true class.
    pub label: usize,
    /// The class with the highest logit.
    pub guess: usize,
    /// The probability that it gave to its guess.
    pub confidence: f32,
    /// The cross-entropy, which is high if it gave the label little chance.
    pub loss: f32,
}

/// The network's answer for each image.
pub fn answers(model: &impl Module, batches: impl Iterator<Item = Batch>) -> Vec<Answer> {
    let mut answers = Vec::new();
    for (images, labels) in batches {
        let logits = no_grad(|| model.forward(&images));
        let (guesses, confidences) = (logits.argmax(-1), logits.array().softmax(-1).max_over(-1));
        let losses = cross_entropy(&logits, &labels);
        answers.extend((0..labels.len()).map(|i| Answer {
            label: labels.get(i),
            guess: guesses.get(i),
            confidence: confidences.get(i),
            loss: losses.array().get(i),
        }));
    }
    answers
}

/// Prints the loss curve, if there was any training, the confusion matrix and the worst mistakes.
pub fn all(losses: &[f32], answers: &[Answer], digits: &Digits) {
    let colour = Colour::detect();
    if !losses.is_empty() {
        say(format!("\n{}", loss_curve(losses, colour)));
    }
    say(format!("\n{}", confusion_matrix(answers, digits.classes(), colour)));
    say(format!("\n{}", worst_mistakes(answers, &digits.test_images(), colour)));
}

/// The columns to the left of a matrix, for the labels, and those that remain for its cells.
const MARGIN: usize = 5;
const ROOM: usize = WIDTH - MARGIN - 5;

/// How often each label got each guess: in figures if they fit, and otherwise in shades.
pub fn confusion_matrix(answers: &[Answer], classes: usize, colour: Colour) -> String {
    // With more classes than columns, neighbours share a cell.
    let group = classes.div_ceil(ROOM);
    let side = classes.div_ceil(group);
    let mut counts = vec![vec![0; side]; side];
    for answer in answers {
        counts[answer.label / group][answer.guess / group] += 1;
    }
    let largest = counts.iter().flatten().fold(classes, |a, &b| a.max(b));
    let width = largest.to_string().len() + 1;
    let lines = if classes * width <= ROOM {
        figures(&counts, (ROOM / classes).min(width.max(6)), colour)
    } else {
        shades(&counts, group, colour)
    };
    let title = colour.paint(Ink::Bold, "Confusion matrix");
    format!("{title}: a row for each label, a column for each guess\n{}", lines.join("\n"))
}

fn figures(counts: &[Vec<usize>], width: usize, colour: Colour) -> Vec<String> {
    let heads: String = (0..counts.len()).map(|guess| format!("{guess:width$}")).collect();
    let mut lines = vec![format!("{:MARGIN$}{}", "", colour.paint(Ink::Bold, heads))];
    for (label, row) in counts.iter().enumerate() {
        let cell = |(guess, &count): (usize, &usize)| match count {
            0 => colour.paint(Ink::Faint, format!("{:>width$}", "·")),
            _ => colour.paint(ink(label == guess), format!("{count:width$}")),
        };
        let cells: String = row.iter().enumerate().map(cell).collect();
        lines.push(colour.paint(Ink::Bold, format!("{label:MARGIN$}")) + &cells);
    }
    lines
}

fn shades(counts: &[Vec<usize>], group: usize, colour: Colour) -> Vec<String> {
    let width = (ROOM / counts.len()).min(2);
    let head = |cell: usize| format!("{:<1$}", cell * group, 5 * width);
    let heads: String = (0..counts.len()).step_by(5).map(head).collect();
    let mut lines = vec![format!("{:MARGIN$} {}", "", colour.paint(Ink::Bold, heads.trim_end()))];
    for (label, row) in counts.iter().enumerate() {
        let total: usize = row.iter().sum();
        let cell = |(guess, &count): (usize, &usize)| {
            let shade = match 100 * count / total.max(1) {
                0 => return colour.paint(Ink::Faint, format!("{:width$}", "·")),
                1..5 => "░",
                5..20 => "▒",
                20..50 => "▓",
                50.. => "█",
            };
            colour.paint(ink(label == guess), shade.repeat(width))
        };
        let cells: String = row.iter().enumerate().map(cell).collect();
        let head = colour.paint(Ink::Bold, format!("{:MARGIN$}", label * group));
        lines.push(format!("{head} {cells}"));
    }
    let grouping = if group > 1 { format!("; {group} classes to a cell") } else { String::new() };
    lines.push(format!("{:MARGIN$} at least ░ 1%  ▒ 5%  ▓ 20%  █ 50% of the row{grouping}", ""));
    lines
}

fn ink(is_right: bool) -> Ink {
    if is_right { Ink::Green } else { Ink::Red }
}

/// The dots along each side of a picture: one for each of MNIST's pixels.
const SIDE: usize = 28;

/// The wrongly guessed images with the highest losses, side by side.
pub fn worst_mistakes(answers: &[Answer], images: &Array<u8>, colour: Colour) -> String {
    let mut wrong: Vec<_> = answers.iter().zip(0..).filter(|(a, _)| a.guess != a.label).collect();
    if wrong.is_empty() {
        return colour.paint(Ink::Bold, "No mistakes");
    }
    wrong.sort_unstable_by(|(a, _), (b, _)| b.loss.total_cmp(&a.loss));

    const CARD: usize = SIDE / 2;
    let card = |&(answer, index): &(&Answer, usize)| {
        let verdict = format!("{} → {}", answer.label, answer.guess);
        let confidence = format!("{:.1}% sure", 100.0 * answer.confidence);
        let mut lines = picture(&images.select(0, index));
        lines.push(colour.paint(Ink::Red, format!("{verdict:^CARD$}")));
        lines.push(format!("{confidence:^CARD$}"));
        lines
    };
    let cards: Vec<_> = wrong.iter().take(WIDTH / (CARD + 2)).map(card).collect();
    let mut lines = vec![colour.paint(Ink::Bold, "Worst mistakes") + ": label → guess"];
    for row in 0..cards[0].len() {
        let parts: Vec<&str> = cards.iter().map(|card| card[row].as_str()).collect();
        lines.push(parts.join("  ").trim_end().into());
    }
    lines.join("\n")
}

/// An image of any size, scaled to fit, with a dot for each bright pixel.
fn picture(image: &Array<u8>) -> Vec<String> {
    let (rows, columns) = (image.size(0), image.size(1));
    let threshold = image.max().item() / 3;
    dots(SIDE / 2, SIDE / 4, |x, y| {
        let [column, row] = [x, y].map(|dot| dot * rows.max(columns) / SIDE);
        row < rows && column < columns && image.get([row, column]) > threshold
    })
}
