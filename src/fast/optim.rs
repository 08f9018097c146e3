//! An optimizer's step, in one pass over a parameter and its state. With whole-array ops, every
//! term of the rule is a trip through memory.

use super::on;
use crate::array::Array;
use crate::kernel;
use crate::number::Float;

pub fn sgd_step<T: Float>(
    value: &mut Array<T>,
    velocity: &mut Option<&mut Array<T>>,
    grad: &Array<T>,
    settings: [f64; 3],
) -> Option<()> {
    on()?;
    let [rate, momentum, decay] = settings.map(T::from_f64);
    match velocity {
        None => {
            update([value], grad, move |[value], grad| [value - rate * decayed(grad, decay, value)])
        }
        Some(velocity) => update([value, velocity], grad, move |[value, velocity], grad| {
            let velocity = flush(momentum * velocity + decayed(grad, decay, value));
            [value - rate * velocity, velocity]
        }),
    }
    Some(())
}

/// Step `t` on `[value, mean, square]`.
pub fn adam_step<T: Float>(
    state: [&mut Array<T>; 3],
    grad: &Array<T>,
    t: f64,
    [rate, beta1, beta2, eps, decay, shrink]: [f64; 6],
) -> Option<()> {
    on()?;
    let step_size = T::from_f64(rate / (1.0 - beta1.powf(t)));
    let root_scale = T::from_f64(1.0 / (1.0 - beta2.powf(t)).sqrt());
    let [shrink, decay, eps] = [shrink, decay, eps].map(T::from_f64);
    let [beta1, rest1, beta2, rest2] = [beta1, 1.0 - beta1, beta2, 1.0 - beta2].map(T::from_f64);
    update(state, grad, move |[value, mean, square], grad| {
        let grad = decayed(grad, decay, value);
        let mean = beta1 * mean + rest1 * grad;
        let square = beta2 * square + rest2 * grad * grad;
        let step = step_size * mean / (square.sqrt() * root_scale + eps);
        // A tiny square still has a root that counts, so keep it for as long as it is normal.
        let square = if square < T::MIN_POSITIVE { T::ZERO } else { square };
        [shrink * value - step, flush(mean), square]
    });
    Some(())
}

/// Applies `rule([value, state…], gradient)` to each element, in place.
fn update<T: Float, const N: usize>(
    targets: [&mut Array<T>; N],
    grad: &Array<T>,
    rule: impl Fn([T; N], T) -> [T; N] + Sync + Copy,
) {
    kernel::update(targets.map(Array::as_mut_slice), grad.contiguous().values(), rule);
}

#[inline(always)]
fn decayed<T: Float>(grad: T, decay: T, value: T) -> T {
    if decay == T::ZERO { grad } else { grad + decay * value }
}

/// Zero for a value that is too small to matter (below about 2·10⁻³¹ in f32).
///
/// Where the gradient stays zero, as it does for a pixel that is always blank, a moving average
/// decays into the subnormal numbers, on which many processors are a hundred times slower. The
/// margin keeps its product with a learning rate normal too.
#[inline(always)]
fn flush<T: Float>(x: T) -> T {
    if x.abs() < T::MIN_POSITIVE * T::from_f64(16_777_216.0) { T::ZERO } else { x }
}
