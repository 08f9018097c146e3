//! The optimizers and `gpt_step`, with their slips.

use std::collections::HashMap;

use ndgrad::prelude::*;

use super::super::super::answer::part_two::History;
use super::super::super::random::program::Command;
use super::transformer::Cache;
use super::{Model, State};

/// What the optimizers remember.
#[derive(Default)]
pub struct Histories {
    /// The leaf is kept too, so that its id is not given again.
    by_key: HashMap<String, (Parameter, History)>,
    /// How many commands have stepped, and how many leaves they have stepped.
    counts: [i32; 2],
}

const FORGETS: &str = "The optimizer's state starts from zeros at every step. It must last from \
    one command to the next: keep it in the leaf's node, and change it there, not in a copy.";

impl Model {
    /// Carries out `momentum`, `adam` or `adamw`.
    pub(super) fn step(&self, state: &mut State, command: &Command) -> Option<()> {
        self.step_leaves(state, &command.args, &command.settings)
    }

    fn step_leaves(&self, state: &mut State, names: &[String], settings: &[f64]) -> Option<()> {
        let Histories { by_key, counts } = &mut state.histories;
        counts[0] += 1;
        let skipped = self.way("A leaf at one end of the list is never stepped.", 3);
        for (place, name) in names.iter().enumerate() {
            let leaf = state.engine.leaf(name)?;
            if skipped.is_some_and(|way| [place == 0, place + 1 == names.len(), place > 0][way]) {
                continue;
            }
            let key = leaf.tensor().id().to_string();
            let key = self.or(key, "shared-state", &[String::new()]);
            let key = self.or(key, BY_PLACE, &[place.to_string()]);
            let key = self.or(key, BY_NAME, std::slice::from_ref(name));
            let (_, history) = by_key.entry(key).or_insert((leaf.clone(), History::default()));
            if self.slips(FORGETS) {
                *history = History::default();
            }
            let grad = match leaf.grad() {
                Some(grad) if grad.iter().all(|g| g == 0.0) && self.slips(SKIPS_ZERO) => continue,
                Some(grad) => grad,
                None if self.slips(NONE_AS_ZERO) => leaf.array() * 0.0,
                None if self.slips(STOPS) => break,
                None => {
                    history.t += i32::from(self.slips(COUNTS_NONE));
                    if let (&[rate, .., decay], 5) = (settings, settings.len())
                        && self.slips("A leaf with no gradient is decayed. Skip it altogether.")
                    {
                        leaf.add_(&leaf.array(), -rate * decay);
                    }
                    continue;
                }
            };
            (history.m.ndim() == 0 || history.m.shape() == grad.shape()).then_some(())?;
            counts[1] += 1;
            let step = match *settings {
                [rate, keep] => self.momentum(history, &grad, rate, keep),
                _ => self.adam(history, *counts, &leaf.array(), grad, settings),
            };
            leaf.add_(
                &step,
                self.or(-1.0, "The step goes uphill. Subtract it from the value.", &[1.0]),
            );
            if self.slips("The step clears the leaf's gradient. It must keep it, as `sgd` does.") {
                leaf.zero_grad();
            }
        }
        Some(())
    }

    /// What is subtracted from the value.
    fn momentum(&self, history: &mut History, grad: &Array, rate: f64, keep: f64) -> Array {
        let old = history.m.clone();
        let swapped = "RATE and MOMENTUM have changed places.";
        let (rate, keep) = self.or((rate, keep), swapped, &[(keep, rate)]);
        let keep = self.or(keep, "MOMENTUM is fixed at 0.9. Use the command's.", &[0.9]);
        let text = "The old velocity has the wrong weight. It is MOMENTUM · velocity + grad.";
        let fade = self.or(keep, text, &[1.0, 1.0 - keep, -keep]);
        let text = "The gradient is scaled on its way into the velocity, as in a moving average. \
            Add it whole: velocity = MOMENTUM · velocity + grad.";
        let share = self.or(1.0, text, &[1.0 - keep, keep]);
        if self.slips("The rate is put into the velocity. Multiply by it only in the step.") {
            history.m = &old * keep + grad * rate;
            return history.m.clone();
        }
        let velocity = &old * fade + grad * share;
        let text = "What is kept is the last gradient, and not the velocity.";
        history.m = self.or(velocity.clone(), text, std::slice::from_ref(grad));
        let text = "The step goes by the old velocity. Bring it up to date first.";
        let along = self.or(velocity.clone(), text, &[old + grad * 0.0]);
        let text = "The step looks ahead, as Nesterov's does. Step by the velocity alone.";
        let along = self.or(along, text, &[velocity * keep + grad]);
        let text = "The step goes by the gradient, and not by the velocity.";
        self.or(along, text, std::slice::from_ref(grad)) * self.or(rate, NO_RATE, &[1.0])
    }

    fn adam(
        &self,
        history: &mut History,
        counts: [i32; 2],
        value: &Array,
        grad: Array,
        settings: &[f64],
    ) -> Array {
        let [rate, b1, b2, eps] = [0, 1, 2, 3].map(|i| settings[i]);
        let decay = settings.get(4).copied().unwrap_or(0.0);
        let [b1, b2] = self.or([b1, b2], "BETA1 and BETA2 have changed places.", &[[b2, b1]]);
        let [b1, b2] =
            self.or([b1, b2], "One beta is used for both averages.", &[[b1; 2], [b2; 2]]);
        let text = "A beta is not the one that was given. Read both from the command; in \
            `gpt_step` they are 0.9 and 0.999.";
        let [b1, b2] = self.or([b1, b2], text, &[[0.9, 0.999], [0.9, b2], [b1, 0.999], [b1, 0.99]]);
        let text =
            "EPS is not the one that was given, or is left out. It may be written like 1e-08.";
        let eps = self.or(eps, text, &[0.0, 1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3]);
        let coupled = self.way("decay-in-gradient", 2);
        let grad = if coupled.is_some() { grad + value * decay } else { grad };

        history.t += 1;
        let text = "There is one count of steps for all the leaves. Each has its own t, which \
            grows only when that leaf is stepped.";
        let t = self.or(history.t, text, &counts);
        let text = "t is off by one. It starts at 0, and grows before it is used, so that the \
            first step has t = 1.";
        let t = self.or(t, text, &[t + 1, t - 1, (t - 1).max(1)]);
        let t = self.or(t, "t never grows: each step is corrected as if it were the first.", &[1]);
        let t = self.or(t, "t grows twice in each step.", &[2 * t, 2 * t - 1]);

        let text = "An average has the wrong weights. It keeps BETA of its old value, and takes \
            1 - BETA of the new, each with its own BETA.";
        let weights =
            |b: f64, c: f64| [[b, 1.0], [1.0 - b, b], [1.0, 1.0 - b], [b, b], [b, 1.0 - c]];
        let [keep, take] = self.or([b1, 1.0 - b1], &format!("Look at m. {text}"), &weights(b1, b2));
        let m = &history.m * keep + &grad * take;
        let text2 = "v is not fed the square of the gradient.";
        let square = self.or(&grad * &grad, text2, &[grad.clone(), grad.abs(), &m * &m]);
        let [keep, take] = self.or([b2, 1.0 - b2], &format!("Look at v. {text}"), &weights(b2, b1));
        let v = &history.v * keep + square * take;

        let [c1, c2] = [1.0 - b1.powi(t), 1.0 - b2.powi(t)];
        let [c1, c2] = self.or([c1, c2], "no-bias-correction", &[[1.0; 2]]);
        let c1 = self.or(c1, "m gets no bias correction. Divide it by 1 - BETA1^t.", &[1.0]);
        let c2 = self.or(c2, "v gets no bias correction. Divide it by 1 - BETA2^t.", &[1.0]);
        let text = "The bias correction is wrong. Divide m by 1 - BETA1^t, and v by 1 - BETA2^t \
            before its root is taken. The power is of BETA alone.";
        let wrong = [
            [c1, c1],
            [c2, c2],
            [c2, c1],
            [c1, c2 * c2],
            [1.0 / c1, 1.0 / c2],
            [b1, b2].map(|b| (1.0 - b).powi(t)),
            [b1, b2].map(|b| 1.0 - b * f64::from(t)),
            [b1, b2].map(|b| b.powi(t)),
        ];
        let [c1, c2] = self.or([c1, c2], text, &wrong);
        let text = "The corrected averages are kept for the next step. Keep m and v as they were \
            before the correction, which is only for this step.";
        let (mean, square) = (&m / c1, &v / c2);
        let corrected = [[&mean, &square], [&mean, &v], [&m, &square]];
        let [kept_m, kept_v] = self.or([&m, &v], text, &corrected);
        let kept_m = self.or(kept_m, "m is not kept from step to step.", &[&history.m]).clone();
        let kept_v = self.or(kept_v, "v is not kept from step to step.", &[&history.v]).clone();
        (history.m, history.v) = (kept_m, kept_v);

        let below = self.or(square.sqrt() + eps, "eps-under-root", &[(&square + eps).sqrt()]);
        let below = self.or(below, "The root of v is not taken.", &[&square + eps]);
        let text = "EPS is added in the wrong place. Correct v, take its root, and then add EPS.";
        let wrong = [(v.sqrt() + eps) / c2.sqrt(), square.sqrt().map(|x| x.max(eps as f32))];
        let below = self.or(below, text, &wrong);
        let above = self.or(mean, "The step goes by the gradient, and not by m.", &[grad]);
        let step = above / below * self.or(rate, NO_RATE, &[1.0]);
        if coupled == Some(0) {
            return step;
        }
        let text = "The decay is left out. `adamw` first multiplies the leaf by 1 - RATE · DECAY.";
        let shrink = self.or(rate * decay, text, &[0.0]);
        let text = "The decay has the wrong size or sign. The factor is 1 - RATE · DECAY.";
        let shrink = self.or(shrink, text, &[decay, -shrink, rate * shrink, 2.0 * shrink]);
        let text = "The leaf decays where no DECAY was given. Plain `adam` has none.";
        let shrink = self.or(shrink, text, &[shrink + rate * 0.01, shrink + rate * 0.1]);
        let text = "The decay comes after the step, and shrinks that too. It must come first.";
        self.or(value.clone(), text, &[value - &step]) * shrink + step
    }

    /// Carries out `gpt_step`, and gives its answer.
    pub(super) fn gpt_step(
        &self,
        state: &mut State,
        command: &Command,
        args: &[Tensor],
    ) -> Option<f32> {
        let (tokens, [rate, heads]) = (args[0].array(), [0, 1].map(|i| command.settings[i]));
        let (n, length) = (tokens.size(0), tokens.size(1) - 1);
        let [early, late] = [0, 1].map(|start| tokens.slice(1, start..start + length));
        let pair = self.or([&early, &late], "targets-not-shifted", &[[&early; 2], [&late; 2]]);
        let text =
            "The inputs and the targets have changed places. The targets are the later ones.";
        let [inputs, targets] = self.or(pair, text, &[[&late, &early]]);
        let text = "The targets are read as if their slice were dense, or in the wrong order. Each \
            row of tokens gives its own, from its second token on.";
        let wrong = [tokens.reshape([-1]).slice(0, 1..=n * length), targets.t().reshape([-1])];
        let targets = self.or(targets.reshape([-1]), text, &wrong).cast::<usize>();
        let loss_of = |weights: &[Tensor]| {
            let logits = self.gpt(&mut Cache::default(), inputs, heads as usize, weights);
            let logits = logits.reshape([(n * length) as i64, -1]);
            let text = "The loss is given probabilities. `cross_entropy` takes the logits.";
            let logits = self.or(logits.clone(), text, &[logits.softmax(-1)]);
            let losses = cross_entropy(&logits, &targets).reshape([n, length]);
            let text = "Only some of the targets count. The loss is the mean over every position \
                of every row.";
            let some = [losses.slice(1, length - 1..), losses.slice(1, ..1), losses.slice(0, ..1)];
            let losses = self.or(losses, text, &some);
            let text = "The losses are summed, or divided by the wrong count. Take their mean, \
                over all n·length of them.";
            let counts = [1, n, length, n * (length + 1)].map(|count| losses.sum() / count as f64);
            self.or(losses.mean(), text, &counts)
        };
        let names = &command.args[1..];
        let leaves: Vec<_> =
            names.iter().map(|name| state.engine.leaf(name)).collect::<Option<_>>()?;
        let loss = loss_of(&args[1..]);
        loss.needs_grad().then_some(())?;
        let text = "The gradients are zeroed after the step. Zero them before the backward pass, \
            and leave the new ones on the leaves.";
        let is_late = self.slips(text);
        if !self.slips("not-zeroed") && !is_late {
            leaves.iter().for_each(Parameter::zero_grad);
        }
        loss.backward();
        if self.slips("The step is one of `sgd`. It should be one of `adam`.") {
            leaves.iter().for_each(|leaf| leaf.grad().iter().for_each(|g| leaf.add_(g, -rate)));
        } else if !self.slips("No step is taken: the weights stay as they were.") {
            let rate = self.or(rate, "The rate is fixed. Use RATE.", &[1e-3, 3e-4, 3e-3, 1e-2]);
            self.step_leaves(state, names, &[rate, 0.9, 0.999, 1e-8])?;
        }
        leaves.iter().filter(|_| is_late).for_each(Parameter::zero_grad);
        if self.slips("The answer is the loss after the step. It should be the one before.") {
            return Some(loss_of(&Vec::from_iter(leaves.iter().map(Parameter::tensor))).item());
        }
        Some(loss.item())
    }
}

const NO_RATE: &str = "The step is not multiplied by RATE.";
const BY_PLACE: &str = "The state is kept by a leaf's place in the list, and the list may change \
    from step to step. Keep it in the leaf's node.";
const BY_NAME: &str = "The state is kept by a leaf's name, so a new leaf with an old name takes \
    over the old one's. Keep it in the leaf's node.";
const SKIPS_ZERO: &str = "A gradient of 0 is skipped. Only a leaf with no gradient at all is.";
const NONE_AS_ZERO: &str = "A leaf with no gradient is stepped as if it had one of zeros. Skip it \
    altogether: its value and its state stay as they are.";
const STOPS: &str = "The loop ends at a leaf with no gradient. Skip that leaf, and go on.";
const COUNTS_NONE: &str = "t grows for a leaf that has no gradient. Skip it before you count.";
