//! `cnn-run`: the learner's CNN trains on MNIST, and guesses test images whose labels it never gets.

use ndgrad::io::idx;
use ndgrad::prelude::*;

use super::super::common::Stop;
use super::super::common::plot::dots;
use super::super::common::terminal::{Ink, commas};
use super::super::digits::{Exam, unpack_exam};
use super::Screen;
use super::talk::{Result, Talk, wrong};
use super::training::{FALLING_SLOWLY, NOT_FALLING, Recipe, SAMPLES, digits};

const RECIPE: Recipe = Recipe {
    steps: 500,
    stride: 10,
    peak: 0.015,
    first_loss_advice: "If it is too high, see that the pixels are divided by 255, that each weight \
        starts within ±1/√(the inputs to one unit), and that the loss is a mean over the batch. If \
        it is too low, see that it is divided by 64 only once.",
};
/// The share of the test images to get right. benches/README.md has the seeds that it comes from.
const PASS_MARK: f64 = 0.975;
/// A right run's last losses are below this.
const LOW_LOSS: f64 = 0.1;

/// Trains and scores the model.
pub fn run(talk: &mut Talk, screen: &mut Screen) -> Result<String> {
    let Exam { folder, images: path, labels } = unpack_exam()?;
    let images = idx::load::<u8>(&path).map_err(Stop::from)?;

    talk.limit = talk.patience * 120;
    talk.time(&format!("cnn_start {}", folder.display()))?;
    let mut done = 0;
    let history = RECIPE.follow(talk, screen, |talk, steps, rate| {
        let loss = talk.number(&format!("cnn_train {steps} {rate}"))?;
        done += steps;
        check_not_too_soon(loss, done).map(|()| loss)
    })?;

    // The test images are 157 batches, and loading them may be slow too.
    talk.expect(history.pace * 157 + talk.patience);
    talk.tell(format!("load_idx images {}", path.display()));
    let guesses = guess(talk, labels.len())?;
    show_some(&images, &guesses, &labels, screen);
    let right = count_right(&guesses, &labels);
    let percent = 100.0 * right as f64 / labels.len() as f64;
    if percent >= 100.0 * PASS_MARK {
        return Ok(format!("{percent:.2}% of {} test images", commas(labels.len())));
    }
    let happened = format!(
        "Your model got {percent:.2}% of the test images right, and the pass mark is {:.1}%. Its \
         last losses were about {:.3}; a right model's are below {LOW_LOSS}.",
        100.0 * PASS_MARK,
        history.last_loss
    );
    wrong(happened, explain(talk, history.last_loss, &guesses, &labels)?)
}

/// No model learns ten digits in 50 steps, but any learns one digit, or one batch.
fn check_not_too_soon(loss: f64, step: usize) -> Result<()> {
    if !(2..=50).contains(&step) || !(0.0..0.05).contains(&loss) {
        return Ok(());
    }
    wrong(
        format!("By step {step} the loss is {loss:.3}, which is too good to be true so soon."),
        "The labels of your batches seem to be all alike. The training file is in the order of its \
         labels, so without a shuffle a batch holds only one digit. If you do shuffle, see that the \
         labels are picked by the same shuffled numbers as the images, that each step moves on to \
         the next 64, and that `cnn_train` answers with the mean of its steps' losses.",
    )
}

fn guess(talk: &mut Talk, count: usize) -> Result<Vec<usize>> {
    talk.tell("cnn_guess guesses images");
    digits(&talk.print("guesses", &[count])?, 10, "cnn_guess")
}

fn count_right(guesses: &[usize], labels: &[usize]) -> usize {
    guesses.iter().zip(labels).filter(|(guess, label)| guess == label).count()
}

/// What the evidence says of a run that missed the mark.
fn explain(talk: &mut Talk, loss: f64, guesses: &[usize], labels: &[usize]) -> Result<String> {
    let share = |guesses: &[usize], labels: &[usize]| {
        count_right(guesses, labels) as f64 / guesses.len() as f64
    };
    if loss > 2.0 {
        return Ok(format!("{NOT_FALLING} See too that each image is taken with its own label."));
    }
    // An experiment: the same images on other scales.
    talk.tell("array scale 0 255\ndiv small images scale\nmul large images scale");
    for (name, advice) in [
        ("small", "divides the images by 255 first. So `cnn_guess` does not divide them."),
        ("large", "multiplies the images by 255 first. So `cnn_guess` divides them twice."),
    ] {
        talk.tell(format!("detach images {name}"));
        let rescaled = share(&guess(talk, labels.len())?, labels);
        if rescaled >= PASS_MARK {
            return Ok(format!("Your model passes if the grader {advice}"));
        }
    }
    let overall = share(guesses, labels);
    Ok(if share(&guesses[..64], labels) > 0.9 && overall < 0.7 {
        "The first guesses are right, and the later ones are not. Look at how `cnn_guess` cuts the \
         images into stretches, and at indices above 16,777,216, which an f32 cannot hold."
    } else if loss < 0.5 && overall < 0.5 {
        "The model has learnt, but the guesses do not show it. See that `cnn_guess` uses the \
         trained weights and not new ones, that it runs the same layers on images laid out in the \
         same way, and that it takes the argmax of each row."
    } else if loss < 0.4 * (1.0 - overall) {
        "The loss is far lower than so many wrong guesses allow. So the model may have seen only \
         a few examples, many times over, as when each `cnn_train` starts again at the first batch."
    } else if loss < LOW_LOSS {
        "The loss is as low as a right model's. See that `cnn_guess` runs the very same layers, \
         and that training goes on through the examples, and does not come back to the same ones."
    } else {
        FALLING_SLOWLY
    }
    .into())
}

/// Draws the first three images that were guessed right, and the first two that were not.
fn show_some(images: &Array<u8>, guesses: &[usize], labels: &[usize], screen: &mut Screen) {
    let (right, missed): (Vec<_>, Vec<_>) =
        (0..labels.len()).partition(|&i| guesses[i] == labels[i]);
    let mut lines = vec![String::new(); 8];
    for &i in right.iter().take(3).chain(missed.iter().take(2)) {
        let pixels = images.select(0, i).to_vec();
        let mut picture = dots(14, 7, |x, y| pixels[28 * y + x] > 100);
        picture.push(if guesses[i] == labels[i] {
            screen.colour.paint(Ink::Green, format!("{:^14}", format!("✓ {}", guesses[i])))
        } else {
            let caption = format!("✗ {} (it is {})", guesses[i], labels[i]);
            screen.colour.paint(Ink::Red, format!("{caption:^14}"))
        });
        lines.iter_mut().zip(picture).for_each(|(line, part)| *line += &(part + " "));
    }
    screen.say(SAMPLES);
    screen.lines(&lines.join("\n"));
}
