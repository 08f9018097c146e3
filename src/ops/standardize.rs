//! The heart of layer norm and batch norm, as one op. Made of `mean`, `-`, `*` and `sqrt`, it
//! would take some twenty trips through memory, forward and back; this takes two.

use super::common::*;
use crate::array::set_each;
use crate::kernel::fold_row;

/// (x − mean) / √(variance + eps) along the last axis, with the population variance.
#[track_caller]
pub fn standardize<T: Float>(x: &Tensor<T>, eps: f64) -> Tensor<T> {
    let out = x.array().map_rows(
        x.ndim() - 1,
        #[inline(always)]
        |x, out| {
            let (mean, scale) = mean_and_scale(x, eps, out);
            set_each(out, |i, _| (x[i] - mean) * scale);
        },
    );
    let back = BackFuncs::unary(move |grad_out, out, x| standardize_back(grad_out, out, x, eps));
    wrap_forward_fn("standardize", [x], &[("eps", &eps)], out, back)
}

/// With y = (x − mean)·scale, an element acts directly, through the mean, and through the
/// variance. Those are the three terms of scale·(g − mean(g) − y·mean(g·y)).
fn standardize_back<T: Float>(
    grad_out: &Array<T>,
    out: &Array<T>,
    x: &Array<T>,
    eps: f64,
) -> Array<T> {
    Array::zip_rows(
        [grad_out, out, x],
        x.ndim() - 1,
        #[inline(always)]
        |[g, y, x], grad| {
            let (_, scale) = mean_and_scale(x, eps, grad);
            set_each(grad, |i, _| g[i] * y[i]);
            let (mean_g, mean_gy) = (mean(g), mean(grad));
            set_each(grad, |i, _| scale * (g[i] - mean_g - y[i] * mean_gy));
        },
    )
}

/// The mean of `x`, and 1 / √(variance + eps). It overwrites `scratch`.
#[inline(always)]
fn mean_and_scale<T: Float>(x: &[T], eps: f64, scratch: &mut [T]) -> (T, T) {
    let centre = mean(x);
    set_each(scratch, |i, _| (x[i] - centre) * (x[i] - centre));
    (centre, T::ONE / (mean(scratch) + T::from_f64(eps)).sqrt())
}

#[inline(always)]
fn mean<T: Float>(row: &[T]) -> T {
    fold_row(row, T::add) / T::from_f64(row.len() as f64)
}
