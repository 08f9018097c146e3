//! Finding the first NaN or infinity.

use std::collections::HashMap;

use super::record::{Call, Key, record_calls};
use super::steps::{Share, Step, steps};
use super::text::{brief, index_of, is_summarised, reads_as_its_message};
use crate::array::{Array, broadcasts_to};
use crate::autograd::{Role, Tensor, with_grad};
use crate::escape::printable;
use crate::number::Float;

/// Runs `forward` and a backward pass from its result, and finds the first op that makes a NaN or
/// an infinity. The stored gradients stay as they were.
///
/// A NaN that comes in with the inputs is reported where it is first used. An *infinity* that
/// comes in, or that `masked_fill` puts in, may well be a mask, as in causal attention. It is
/// reported only if it leads to a NaN, or reaches the result or a gradient.
///
/// ```
/// # use ndgrad::prelude::*;
/// use ndgrad::inspect::check_finite;
///
/// let x = Tensor::new([4.0, 0.0]).requires_grad();
/// assert!(check_finite(|| x.exp().sum()).is_ok());
/// let error = check_finite(|| x.sqrt().sum()).unwrap_err();
/// assert!(error.to_string().starts_with("backward: sqrt at "));
/// ```
///
/// # Errors
/// Names the pass, the op and its line, and shows what the op was given.
#[doc(alias = "detect_anomaly", alias = "nan")]
pub fn check_finite<T: Float>(forward: impl FnOnce() -> Tensor<T>) -> Result<(), NonFiniteError> {
    let (end, calls) = record_calls(|| with_grad(forward));
    let sources = check_forward(&calls, &end).map_err(NonFiniteError)?;
    check_backward(&end, &sources).map_err(NonFiniteError)
}

/// What [`check_finite`] found, in words. `Debug` prints the same, so that `unwrap` reads well.
#[derive(Clone)]
pub struct NonFiniteError(String);
reads_as_its_message!(NonFiniteError);
impl std::error::Error for NonFiniteError {}

/// For each tensor with an infinity that has done no harm yet, where that infinity came from.
type Sources = HashMap<Key, String>;

fn check_forward<T: Float>(calls: &[Call<T>], end: &Tensor<T>) -> Result<Sources, String> {
    let mut sources = Sources::new();
    for call @ Call { args, out, role, .. } in calls {
        let op = || printable(call);
        for (position, arg) in args.iter().enumerate() {
            let Some(found) = first_bad(arg.array()) else { continue };
            let source = format!("came in with argument {position} of {}", op());
            // Had an op made this NaN, the search would have ended there.
            if has_nan(arg.array()) {
                return Err(format!("forward: {found} {source}; no op here made it"));
            }
            sources.entry(Key::of(arg)).or_insert(source);
        }

        let Some(found) = first_bad(out.array()) else { continue };
        let inherited = args.iter().find_map(|arg| sources.get(&Key::of(arg)));
        let source = match inherited {
            _ if has_nan(out.array()) => None,
            Some(source) if !overflowed(args, out.array()) => Some(source.clone()),
            _ => (*role == Role::Mask).then(|| format!("was put in by {}", op())),
        };
        let Some(source) = source else {
            return Err(format!("forward: {} made {found}{}", op(), given(args, &sources)));
        };
        sources.insert(Key::of(out), source);
    }
    let Some(found) = first_bad(end.array()) else { return Ok(sources) };
    let source = sources.get(&Key::of(end)).map_or("was made by no op that ran here", |s| s);
    Err(format!("forward: the result holds {found}, which {source}"))
}

/// Whether an op that was given an infinity also made one of its own.
///
/// An op can pass an infinity on in two ways. It may leave it in its place and perhaps flip its
/// sign, as `-x` does. Or it may keep the sign and move it, as a transpose does. So an infinity in
/// `out` is new only if the arguments are all finite at that place, and none of them holds an
/// infinity of that sign anywhere.
fn overflowed<T: Float>(args: &[Tensor<T>], out: &Array<T>) -> bool {
    let mut new = out.clone();
    for arg in args.iter().map(Tensor::array) {
        if broadcasts_to(arg.shape(), out.shape()) {
            new = new.masked_fill(&arg.map(|x| !x.is_finite()), T::ZERO);
        }
    }
    let has = |array: &Array<T>, infinity: f64| array.iter().any(|x| x.to_f64() == infinity);
    let is_new =
        |infinity| has(&new, infinity) && !args.iter().any(|arg| has(arg.array(), infinity));
    is_new(f64::INFINITY) || is_new(f64::NEG_INFINITY)
}

fn check_backward<T: Float>(end: &Tensor<T>, sources: &Sources) -> Result<(), String> {
    for Step { tensor, grad: grad_out, shares } in steps(end, end.array().ones_like()) {
        let Some(recipe) = tensor.recipe() else { continue };
        for Share { position, grad, meeting, .. } in shares {
            let fault = match (first_bad(&grad), meeting.and_then(|(_, total)| first_bad(&total))) {
                (Some(found), _) => format!("made {found}"),
                (_, Some(found)) => format!("added to another path's gradient and made {found}"),
                (None, None) => continue,
            };
            let fault =
                printable(format!("{recipe} {fault} in the gradient of argument {position}"));
            let (grad_out, args) = (brief(&grad_out), given(recipe.args(), sources));
            return Err(format!("backward: {fault}\n  gradient in: {grad_out}{args}"));
        }
    }
    Ok(())
}

/// A line for each argument.
fn given<T: Float>(args: &[Tensor<T>], sources: &Sources) -> String {
    let line = |(position, arg): (usize, &Tensor<T>)| {
        let array = arg.array();
        let mut line = format!("\n  argument {position}: {}", brief(array));
        if is_summarised(array) && !array.is_empty() {
            line += &format!(", from {} to {}", brief(&array.min()), brief(&array.max()));
        }
        line.extend(sources.get(&Key::of(arg)).map(|from| format!("\n    its infinity {from}")));
        line
    };
    args.iter().enumerate().map(line).collect()
}

fn has_nan<T: Float>(array: &Array<T>) -> bool {
    array.iter().any(T::is_nan)
}

/// The first NaN, or failing that the first infinity: such as `NaN at [0, 2]`.
fn first_bad<T: Float>(array: &Array<T>) -> Option<String> {
    let bad = array.iter().enumerate().filter(|(_, x)| !x.is_finite());
    let (flat, x) = bad.min_by_key(|(_, x)| !x.is_nan())?;
    let (x, index) = (x.to_f64(), index_of(flat, array.shape()));
    Some(if index.is_empty() { format!("{x}") } else { format!("{x} at {index:?}") })
}
