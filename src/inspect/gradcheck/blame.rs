//! Which op is at fault?
//!
//! A nudge to an input moves every tensor of the graph, so it tests every op at once. For any
//! `grad_out`, the chain rule says that
//!
//! grad_out · (slope of out) = Σ over the arguments of (gradient of arg) · (slope of arg).
//!
//! The slopes are measured and the gradients come from that op's backward functions alone, so
//! the equation fails at a wrong op and nowhere else.

use super::evidence::{Evidence, probe};
use super::nudge::{Moved, Nudge, Subject, finite_or_zero};
use super::{Report, mistake, verdict};
use crate::autograd::{Tensor, topological_sort};
use crate::inspect::{record::record_calls, unreached::cuts};

/// Finds a backward function that is missing or returns the wrong shape, before the engine
/// panics on it.
#[inline]
pub fn check_shapes(end: &Tensor<f64>) -> Result<(), Report> {
    for tensor in topological_sort(end) {
        let Some(recipe) = tensor.recipe() else { continue };
        let args = Vec::from_iter(recipe.args().iter().map(Tensor::array));
        for (position, parent) in recipe.parents() {
            let Some(back) = recipe.back_funcs.get(position) else {
                let fault = format!("{recipe} has no backward function for argument {position}");
                return Err(vec![fault]);
            };
            let grad = back(&tensor.array().ones_like(), tensor.array(), &args);
            let (got, want) = (grad.shape(), parent.shape());
            if got != want {
                return Err(vec![
                    format!("{recipe} has a wrong backward function for argument {position}"),
                    format!("likely mistake: {}", mistake::of_shape(got, want)),
                    format!("the gradient has shape {got:?}, but the argument has shape {want:?}"),
                ]);
            }
        }
    }
    Ok(())
}

/// Why element `row` of the output does not move under `nudge` as backprop says it should.
#[inline]
pub fn diagnose(subject: &Subject, nudge: &Nudge, row: usize) -> Report {
    let (again, calls) = record_calls(|| Subject::new(subject.f, subject.inputs));
    let choose_others = |obstacle: &str| vec![format!("{obstacle}; choose other inputs")];
    let bits = |run: &Subject| run.out.array().map(f64::to_bits);
    if bits(&again) != bits(subject) {
        let advice = "fix its random numbers or its state";
        return vec![format!("the function gives another result each time; {advice}")];
    }
    if !nudge.slopes(&nudge.above, &nudge.below).get(row).is_finite() {
        return choose_others("no slope can be measured here: a value is NaN, infinite or huge");
    }
    let Some(graph) = nudge.line_up(&subject.out) else {
        return choose_others("the function takes another branch when an input moves");
    };
    if nudge.around(&subject.out).kinks().get(row) {
        let op = graph.iter().find(|tensor| tensor.kinks().any()).and_then(|x| x.at.recipe());
        let op = op.map_or("the function".into(), ToString::to_string);
        return choose_others(&format!("{op} has a kink or a jump here, so it has no derivative"));
    }

    // Of equal misfits, `max_by` takes the last, so go backwards to get the earliest op.
    let worst = graph.iter().map(misfit).enumerate().rev().max_by(|a, b| a.1.total_cmp(&b.1));
    if let Some((place, _)) = worst.filter(|&(_, misfit)| misfit > 1.0) {
        return verdict::report(&Evidence::gather(subject, place, graph[place].at));
    }
    let constant = graph.iter().find_map(|tensor| tensor.at.recipe().zip(moving_constant(tensor)));
    let input = nudge.input;
    let fault = if let Some(cut) = cuts(&calls, &again.out).get(&again.leaves[input].id()) {
        format!("the gradient is cut off by {cut}")
    } else if let Some((recipe, position)) = constant {
        format!("argument {position} of {recipe} depends on the inputs, but is a constant")
    } else if !subject.out.needs_grad() {
        "the output depends on the inputs, but is a constant".into()
    } else if !graph.iter().any(|tensor| tensor.at.id() == subject.leaves[input].id()) {
        format!(
            "input {input} affects the output, but only outside the graph, as through `.array()`"
        )
    } else {
        "no one op is clearly wrong; finite differences may be too rough at these inputs".into()
    };
    vec![fault]
}

/// The position of an argument that moves although it is not in the graph.
#[inline]
fn moving_constant(tensor: &Moved) -> Option<usize> {
    tensor.args().iter().position(|arg| !arg.at.needs_grad() && arg.slopes().ne(0.0).any())
}

/// By how much the equation above fails for the op that made `tensor`, in units of what rounding
/// could explain.
#[inline]
fn misfit(tensor: &Moved) -> f64 {
    let Some(recipe) = tensor.at.recipe().filter(|_| moving_constant(tensor).is_none()) else {
        return 0.0;
    };
    let (out, args) = (tensor.at.array(), tensor.args());
    let grad_out = probe(out, 0);
    let mut terms = vec![(-&grad_out, tensor)];
    terms.extend(recipe.parents().map(|(i, _)| (recipe.grad_of(i, &grad_out, out), &args[i])));

    let (mut gap, mut rounding) = (0.0, f64::MIN_POSITIVE);
    for (grad, moved) in terms {
        let products = moved.slopes().reshape(grad.shape()) * &grad;
        gap += products.sum().item();
        rounding += 1e-6 * products.abs().sum().item();
        rounding += 1e-8 * (finite_or_zero(moved.at.array()) * &grad).abs().sum().item();
    }
    if gap.is_finite() { gap.abs() / rounding } else { f64::INFINITY }
}
