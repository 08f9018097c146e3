//! What the optimizers share: one pass over a parameter and its state.

use crate::array::Array;
use crate::float::Float;
use crate::kernel;
use crate::nn::Parameter;

/// Applies `rule([value, state…], gradient)` to each element of a parameter and of its state,
/// in place. With whole-array ops, every term of the rule would be a trip through memory.
pub fn update<T: Float, const N: usize>(
    targets: [&Parameter<T>; N],
    grad: &Array<T>,
    rule: impl Fn([T; N], T) -> [T; N] + Sync + Copy,
) {
    let (mut locked, grad) = (targets.map(Parameter::lock), grad.contiguous());
    kernel::update(
        locked.each_mut().map(|tensor| tensor.array_mut().as_mut_slice()),
        grad.values(),
        rule,
    );
}

/// Zero for a value that is too small to matter (below about 2·10⁻³¹ in f32).
///
/// Where the gradient stays zero, as it does for a pixel that is always blank, a moving average
/// decays into the subnormal numbers, on which many processors are a hundred times slower. The
/// margin keeps its product with a learning rate normal too.
#[inline(always)]
pub fn flush<T: Float>(x: T) -> T {
    if x.abs() < T::MIN_POSITIVE * T::from_f64(16_777_216.0) { T::ZERO } else { x }
}
