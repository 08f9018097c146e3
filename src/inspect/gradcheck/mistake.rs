//! What went wrong? Undo each common mistake in turn, and see whether the residual vanishes.

use std::fmt;

use super::evidence::{Evidence, GONE, probe};
use super::span::{Span, dot, norm, unit};
use crate::array::{Array, broadcasts_to};
use crate::autograd::Tensor;
use crate::inspect::text::rounded;

/// The most telling come first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Mistake {
    IgnoresGradOut,
    Sign,
    TransposedResult,
    TransposedGradOut,
    TransposedArgument(usize),
    OneCopy,
    Overwritten,
    Averaged,
    Factor(f64),
    Zeros,
}

impl fmt::Display for Mistake {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let swapped = "is transposed where it should not be, or the reverse";
        let unsummed = |how| format!("a missing unbroadcast: {how}");
        f.write_str(&match *self {
            Self::IgnoresGradOut => "it ignores grad_out; the chain rule multiplies by it".into(),
            Self::Sign => "the sign is wrong".into(),
            Self::TransposedResult => "the gradient is transposed".into(),
            Self::TransposedGradOut => format!("grad_out {swapped}"),
            Self::TransposedArgument(i) => format!("argument {i} {swapped}"),
            Self::OneCopy => unsummed("one copy's gradient is kept, where all should accumulate"),
            Self::Overwritten => {
                "the gradient is overwritten where it should accumulate: use += for =".into()
            }
            Self::Averaged => unsummed("the copies' gradients are averaged, not summed"),
            Self::Factor(factor) => {
                format!("a constant factor: multiply the gradient by {}", rounded(factor, 4))
            }
            Self::Zeros => "it returns only zeros".into(),
        })
    }
}

/// The mistake behind a gradient of the wrong shape.
#[inline]
pub fn of_shape(got: &[usize], want: &[usize]) -> &'static str {
    let (mut got_sizes, mut want_sizes) = (got.to_vec(), want.to_vec());
    got_sizes.sort_unstable();
    want_sizes.sort_unstable();
    if got_sizes == want_sizes {
        "the gradient is transposed"
    } else if broadcasts_to(want, got) {
        "a missing unbroadcast: sum the gradient down to the argument's shape"
    } else {
        "a missing reshape or expand"
    }
}

/// The mistake in the backward function for `position`. Whatever lies in the span `excused` may
/// be another argument's fault, and is left out.
#[inline]
pub fn guess(evidence: &Evidence, position: usize, excused: &Span) -> Option<Mistake> {
    let suspect = Suspect { evidence, position, excused };
    let (out, arg) = (evidence.out, evidence.recipe.args()[position].array());
    let claim = |grad_out: &Array<f64>| evidence.claim(position, grad_out);
    let grad_out = probe(out, 0);
    let grad = claim(&grad_out);
    let is_broadcast = arg.len() < out.len() && broadcasts_to(arg.shape(), out.shape());

    if norm(&grad) == 0.0 {
        return Some(Mistake::Zeros);
    }
    if claim(&(&grad_out * 2.0)) == grad {
        return Some(Mistake::IgnoresGradOut);
    }
    if suspect.is_mended_by(|grad_out| -claim(grad_out)) {
        return Some(Mistake::Sign);
    }
    if let Some(mistake) = suspect.transposed() {
        return Some(mistake);
    }
    // The factor that leaves the least residual, by least squares.
    let effect = suspect.effect(&grad);
    let factor = 1.0 + dot(&suspect.residual(&grad_out), &effect) / dot(&effect, &effect);
    if suspect.is_mended_by(|grad_out| claim(grad_out) * factor) {
        let near = |x: f64, whole: f64| (x - whole).abs() < GONE * x.abs();
        if is_broadcast && near(factor, (out.len() / arg.len()) as f64) {
            return Some(Mistake::Averaged);
        }
        // One wrong number is always off by some factor, which means nothing unless it is round.
        let is_round =
            [factor, 1.0 / factor].iter().any(|&x| x.abs() < 100.0 && near(x, x.round()));
        if is_round || grad.ne(0.0).count_nonzero() > 1 && factor.abs() > GONE {
            return Some(Mistake::Factor(factor));
        }
    }
    let mistake = if is_broadcast { Mistake::OneCopy } else { Mistake::Overwritten };
    suspect.overwrites().then_some(mistake)
}

struct Suspect<'a> {
    evidence: &'a Evidence<'a>,
    position: usize,
    excused: &'a Span,
}

impl Suspect<'_> {
    #[inline]
    fn residual(&self, grad_out: &Array<f64>) -> Array<f64> {
        self.excused.remove_from(&self.evidence.residual(grad_out))
    }

    #[inline]
    fn effect(&self, grad: &Array<f64>) -> Array<f64> {
        self.excused.remove_from(&self.evidence.effect(self.position, grad))
    }

    /// Whether the residual would vanish with `mended` as the backward function.
    fn is_mended_by(&self, mended: impl Fn(&Array<f64>) -> Array<f64>) -> bool {
        (0..3).map(|seed| probe(self.evidence.out, seed)).all(|grad_out| {
            let change = mended(&grad_out) - self.evidence.claim(self.position, &grad_out);
            let residual = self.residual(&grad_out);
            norm(&(&residual - self.effect(&change))) < GONE * norm(&residual)
        })
    }

    /// Only with square matrices does a wrong transpose get past the shapes.
    #[inline]
    fn transposed(&self) -> Option<Mistake> {
        let Evidence { recipe, out, .. } = self.evidence;
        let back = recipe.back_funcs.get(self.position)?;
        let args = Vec::from_iter(recipe.args().iter().map(Tensor::array));
        let is_square = |array: &Array<f64>| matches!(array.shape(), [.., m, n] if m == n);
        if is_square(args[self.position]) && self.is_mended_by(|g| back(g, out, &args).t()) {
            return Some(Mistake::TransposedResult);
        }
        if is_square(out) && self.is_mended_by(|grad_out| back(&grad_out.t(), out, &args)) {
            return Some(Mistake::TransposedGradOut);
        }
        let mends = |&i: &usize| {
            let (mut args, transposed) = (args.clone(), args[i].t());
            args[i] = &transposed;
            self.is_mended_by(|grad_out| back(grad_out, out, &args))
        };
        (0..args.len()).filter(|&i| is_square(args[i])).find(mends).map(Mistake::TransposedArgument)
    }

    /// With `=` for `+=`, each element of the argument hears from one element of the output at
    /// most, and what the other outputs would have sent it is lost.
    #[inline]
    fn overwrites(&self) -> bool {
        let Some(senders) = self.sole_senders() else { return false };
        let slopes = self.evidence.arg_slopes[self.position].unbind(0);
        let slopes = Vec::from_iter(slopes.iter().map(|row| self.excused.remove_from(row)));
        let moving = slopes.iter().filter(|row| norm(row) > 0.0).count();
        let are_independent = Span::new(&slopes).rank() == moving;
        let noise = GONE * norm(&self.residual(&probe(self.evidence.out, 0)));

        // Was what output `k` lost meant for elements that heard from another output?
        let was_overwritten = |(k, lost): (usize, Array<f64>)| {
            let taken = (0..slopes.len()).filter(|&i| senders[i].is_some_and(|other| other != k));
            let taken = Vec::from_iter(taken.map(|i| slopes[i].clone()));
            let explain = |rows: &[Array<f64>]| norm(&Span::new(rows).remove_from(&lost)) < noise;
            if are_independent {
                return explain(&taken);
            }
            // Rows that depend on each other could add up to anything, so one alone must do.
            !senders.contains(&Some(k)) && taken.chunks(1).any(explain)
        };
        let out = self.evidence.out;
        let losses = (0..out.len()).map(|k| (k, self.residual(&unit(out, k))));
        // A few are enough to go by.
        let mut losses = losses.filter(|(_, lost)| norm(lost) > noise).take(8).peekable();
        losses.peek().is_some() && losses.all(was_overwritten)
    }

    /// For each element of the argument, the element of the output that sends it a gradient;
    /// unless some element hears from two.
    #[inline]
    fn sole_senders(&self) -> Option<Vec<Option<usize>>> {
        let Evidence { recipe, out, .. } = self.evidence;
        let mut senders = vec![None; recipe.args()[self.position].array().len()];
        for k in 0..out.len() {
            let grad = self.evidence.claim(self.position, &unit(out, k));
            for (sender, grad) in senders.iter_mut().zip(grad.iter()) {
                if grad != 0.0 && sender.replace(k).is_some() {
                    return None;
                }
            }
        }
        Some(senders)
    }
}
