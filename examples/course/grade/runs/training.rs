//! What the two training runs share: the rates, the progress, and what the losses give away.

use std::f64::consts::LN_10;
use std::time::{Duration, Instant};

use super::super::common::terminal::progress;
use super::Screen;
use super::talk::{Result, Talk, wrong};

/// How many times a run shows its loss.
const REPORTS: usize = 5;

/// How a model is trained.
pub struct Recipe {
    /// The number of steps.
    pub steps: usize,
    /// How many of them one command takes.
    pub stride: usize,
    /// The highest learning rate.
    pub peak: f64,
    /// What makes the first loss of this model wrong.
    pub first_loss_advice: &'static str,
}

/// What a run of training showed.
pub struct History {
    /// The mean loss of its last fifth.
    pub last_loss: f64,
    /// The time of one step.
    pub pace: Duration,
}

impl Recipe {
    /// The rate climbs for a tenth of the run, while Adam's averages settle, and then falls in a
    /// straight line, so that the last steps add little noise.
    fn rate(&self, step: usize) -> f64 {
        let done = (step as f64 + self.stride as f64 / 2.0) / self.steps as f64;
        self.peak * (done / 0.1).min((1.0 - done) / 0.9)
    }

    /// Trains the model. `train` takes some steps at a rate, and gives their mean loss.
    pub fn follow(
        &self,
        talk: &mut Talk,
        screen: &mut Screen,
        mut train: impl FnMut(&mut Talk, usize, &str) -> Result<f64>,
    ) -> Result<History> {
        let rate = |step| format!("{:.6}", self.rate(step));
        // One step alone shows the untrained loss, and the pace. It may take plain Python a minute.
        talk.limit = talk.patience * 60;
        let start = Instant::now();
        self.check_first(train(talk, 1, &rate(0))?)?;
        let mut history = History { last_loss: LN_10, pace: start.elapsed() };
        let minutes = history.pace.as_secs_f64() * self.steps as f64 / 60.0;
        if minutes > 5.0 {
            screen.say(&format!("At the pace of its first step, this takes {minutes:.0} minutes."));
        }

        let (mut done, length) = (1, self.steps / REPORTS);
        for end in (1..=REPORTS).map(|report| report * length) {
            let (mut total, first) = (0.0, done);
            let stops = (end - length..end).step_by(self.stride).map(|step| step + self.stride);
            for stop in progress(stops.filter(|&stop| stop > 1), length / self.stride) {
                talk.expect(history.pace * self.stride as u32);
                let loss = train(talk, stop - done, &rate(stop - self.stride))?;
                check_later(loss, stop, stop - done)?;
                (total, done) = (total + loss * (stop - done) as f64, stop);
                history.pace = start.elapsed() / done as u32;
            }
            history.last_loss = total / (done - first) as f64;
            let (loss, seconds) = (history.last_loss, start.elapsed().as_secs_f64());
            screen.lines(&format!(
                "step {done:3} of {}   loss {loss:.3}   {seconds:.1} s",
                self.steps
            ));
        }
        Ok(history)
    }

    fn check_first(&self, loss: f64) -> Result<()> {
        if (LN_10 - 0.4..LN_10 + 1.0).contains(&loss) {
            return Ok(());
        }
        wrong(
            format!(
                "The first loss is {loss:.3}. A new model knows nothing, and gives each of the ten \
                 digits about a tenth, so it should be near ln 10 = 2.303."
            ),
            self.first_loss_advice,
        )
    }
}

fn check_later(loss: f64, step: usize, steps: usize) -> Result<()> {
    let happened = format!("The first loss was right, but by step {step} it is {loss:.3}.");
    if (0.0..4.0 * LN_10).contains(&loss) {
        Ok(())
    } else if steps > 1 && (1.0..2.5).contains(&(loss / steps as f64)) {
        wrong(
            happened,
            format!("That would fit the sum of {steps} losses. Answer with their mean."),
        )
    } else {
        wrong(
            happened,
            "The training has blown up. See that each step uses the rate that it is given, zeroes \
             the gradients first, and subtracts its change. A NaN comes from 0/0, from the log of \
             0, or from an exp that overflows.",
        )
    }
}

/// The caption of the results that a run shows.
pub const SAMPLES: &str = "The first few that are right, and then the first mistakes, if any:";

/// The advice for a loss that stays where it began.
pub const NOT_FALLING: &str = "The loss has hardly fallen, so the model is not learning. See that \
    every parameter is a leaf that needs a gradient and is handed to Adam, that the gradients are \
    zeroed before each step, that recording is on, and that the model is kept from one command to \
    the next.";

/// The advice for a loss that falls, but not far enough.
pub const FALLING_SLOWLY: &str = "The loss falls, but not far enough. See that the gradients are \
    zeroed before each step, that every parameter is handed to Adam, that Adam's state is kept \
    between commands, that the rate is the one given, and that the weights start as defined.";

/// `values` as digits. `command` made them.
pub fn digits(values: &[f64], below: usize, command: &str) -> Result<Vec<usize>> {
    match values.iter().find(|&&x| x.fract() != 0.0 || !(0.0..below as f64).contains(&x)) {
        None => Ok(values.iter().map(|&x| x as usize).collect()),
        Some(x) => wrong(
            format!("`{command}` gave {x}, where a whole number from 0 to {} is due.", below - 1),
            "It should give the position of the logit that it chose, along the last axis, and not \
             the logit itself.",
        ),
    }
}
