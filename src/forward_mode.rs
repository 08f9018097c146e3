//! Forward-mode and second derivatives, by running the unchanged engine on [`Dual`] numbers.
//!
//! A forward pass on duals gives a derivative along one direction. A *backward* pass on duals
//! gives the derivative of the gradient along that direction, which is a second derivative.
//! The results are arrays. For a derivative that can go into a loss, use [`grad`](crate::grad).
//!
//! Each function takes an `f` of one tensor of duals. Numbers work in it as they are; bring in an
//! array or a layer with `.cast::<Dual<_>>()`.
//!
//! ```
//! # use ndgrad::{forward_mode::hessian, prelude::*};
//! // f(x, y) = x²y, at (3, 5).
//! let h = hessian(|p| p.getitem(0).powf(2.0) * p.getitem(1), &Array::new([3.0, 5.0]));
//! assert_eq!(h, Array::new([[10.0, 6.0], [6.0, 0.0]]));
//! ```
//!
//! To differentiate by a layer's weight, pass the weight to the layer's *function*:
//!
//! ```
//! # use ndgrad::{forward_mode::hessian, nn::linear, prelude::*};
//! // (w·[1, 2])² has the Hessian 2·[1, 2]ᵀ[1, 2].
//! let data = Tensor::from(Array::new([1.0, 2.0]).cast());
//! let h = hessian(|w| linear(&data, w, None).powf(2.0).sum(), &Array::zeros([1, 2]));
//! assert_eq!(h.to_vec(), [2.0, 4.0, 4.0, 8.0]);
//! ```

use crate::autograd::{Tensor, no_grad, with_grad};
use crate::{Array, Dual, Float};

/// `f(x)`, and the Jacobian-vector product: how fast `f` changes as `x` moves along `direction`.
///
/// # Panics
/// If `direction` and `x` differ in shape.
#[track_caller]
pub fn jvp<T: Float>(
    f: impl FnOnce(&Tensor<Dual<T>>) -> Tensor<Dual<T>>,
    x: &Array<T>,
    direction: &Array<T>,
) -> (Array<T>, Array<T>) {
    let x = moving("jvp", x, direction);
    values_and_tangents(no_grad(|| f(&x)).array())
}

/// The gradient of a scalar `f` at `x`, and the Hessian-vector product: how fast that gradient
/// changes as `x` moves along `direction`.
///
/// # Panics
/// If `direction` and `x` differ in shape, if `f` does not return a scalar, or if it depends on
/// `x` only outside the graph.
#[track_caller]
pub fn hvp<T: Float>(
    f: impl FnOnce(&Tensor<Dual<T>>) -> Tensor<Dual<T>>,
    x: &Array<T>,
    direction: &Array<T>,
) -> (Array<T>, Array<T>) {
    let x = moving("hvp", x, direction).requires_grad();
    let y = with_grad(|| f(&x));
    assert!(
        y.array().len() == 1,
        "hvp: the function must return a scalar, not shape {:?}",
        y.shape()
    );
    if y.needs_grad() {
        y.backward();
    }
    assert!(
        x.grad().is_some() || y.item().tangent == T::ZERO,
        "hvp: the result depends on x, but no gradient reaches it; compute with the tensor itself, \
         not through `array`, `no_grad` or `Parameter::set`"
    );
    values_and_tangents(&x.grad().unwrap_or_else(|| x.array().zeros_like()))
}

/// Every ∂fᵢ/∂xⱼ, with the axes of `f(x)` and then those of `x`. It runs `f` once for each element of `x`.
pub fn jacobian<T: Float>(
    f: impl Fn(&Tensor<Dual<T>>) -> Tensor<Dual<T>>,
    x: &Array<T>,
) -> Array<T> {
    if x.is_empty() {
        return Array::from_elem([jvp(&f, x, x).0.shape(), x.shape()].concat(), T::ZERO);
    }
    let columns: Vec<_> = (0..x.len()).map(|j| jvp(&f, x, &unit(x, j)).1).collect();
    Array::stack(&columns, -1).reshape([columns[0].shape(), x.shape()].concat())
}

/// Every ∂²f/∂xᵢ∂xⱼ of a scalar `f`, with the axes of `x` twice. It runs `f` forward and backward
/// once for each element of `x`.
///
/// # Panics
/// If `f` does not return a scalar.
#[track_caller]
pub fn hessian<T: Float>(
    f: impl Fn(&Tensor<Dual<T>>) -> Tensor<Dual<T>>,
    x: &Array<T>,
) -> Array<T> {
    // The Hessian is symmetric, so its columns are also its rows.
    let mut values = Vec::new();
    for j in 0..x.len() {
        values.extend(hvp(&f, x, &unit(x, j)).1.iter());
    }
    Array::from_vec(values, x.shape().repeat(2))
}

#[track_caller]
fn moving<T: Float>(op: &str, x: &Array<T>, direction: &Array<T>) -> Tensor<Dual<T>> {
    let (at, along) = (x.shape(), direction.shape());
    assert!(at == along, "{op}: the direction's shape {along:?} must be the point's, {at:?}");
    x.zip(direction, Dual::new).into()
}

fn values_and_tangents<T: Float>(duals: &Array<Dual<T>>) -> (Array<T>, Array<T>) {
    (duals.map(|dual| dual.value), duals.map(|dual| dual.tangent))
}

/// The direction in which only element `j` of `x` moves.
fn unit<T: Float>(x: &Array<T>, j: usize) -> Array<T> {
    let mut direction = x.zeros_like();
    direction.as_mut_slice()[j] = T::ONE;
    direction
}
