//! Softmax and standardize, one row at a time, so that a row stays in the cache through all the
//! passes over it. Made of whole-array ops, each pass would be a trip through memory.

use std::ops::Add;

use super::{only_f32, set_each};
use crate::array::{Array, larger};
use crate::element::Element;
use crate::kernel::{self, fold_row, math};

pub fn softmax<T: Element>(x: &Array<T>, axis: usize) -> Option<Array<T>> {
    only_f32([x], |x| {
        zip_rows(
            x,
            axis,
            #[inline(always)]
            |[row], out| {
                let scale = 1.0 / shifted_exp(row, out).1;
                set_each(out, |_, e| e * scale);
            },
        )
    })
}

pub fn log_softmax<T: Element>(x: &Array<T>, axis: usize) -> Option<Array<T>> {
    only_f32([x], |x| {
        zip_rows(
            x,
            axis,
            #[inline(always)]
            |[row], out| {
                let (max, total) = shifted_exp(row, out);
                let log_total = total.ln();
                set_each(out, |i, _| (row[i] - max) - log_total);
            },
        )
    })
}

pub fn softmax_back<T: Element>(
    grad_out: &Array<T>,
    out: &Array<T>,
    axis: usize,
) -> Option<Array<T>> {
    only_f32([grad_out, out], |arrays| {
        zip_rows(
            arrays,
            axis,
            #[inline(always)]
            |[g, p], grad| {
                set_each(grad, |i, _| g[i] * p[i]);
                let expected = fold_row(grad, f32::add);
                set_each(grad, |i, _| p[i] * (g[i] - expected));
            },
        )
    })
}

pub fn standardize<T: Element>(x: &Array<T>, eps: f64) -> Option<Array<T>> {
    only_f32([x], |[x]| {
        zip_rows(
            [x],
            x.ndim() - 1,
            #[inline(always)]
            |[x], out| {
                let (mean, scale) = mean_and_scale(x, eps, out);
                set_each(out, |i, _| (x[i] - mean) * scale);
            },
        )
    })
}

pub fn standardize_back<T: Element>(
    grad_out: &Array<T>,
    out: &Array<T>,
    x: &Array<T>,
    eps: f64,
) -> Option<Array<T>> {
    only_f32([grad_out, out, x], |arrays| {
        zip_rows(
            arrays,
            x.ndim() - 1,
            #[inline(always)]
            |[g, y, x], grad| {
                let (_, scale) = mean_and_scale(x, eps, grad);
                set_each(grad, |i, _| g[i] * y[i]);
                let (mean_g, mean_gy) = (mean(g), mean(grad));
                set_each(grad, |i, _| scale * (g[i] - mean_g - y[i] * mean_gy));
            },
        )
    })
}

/// Calls `f(rows, out)` on each row along `axis` of arrays of one shape, to fill the result's.
fn zip_rows<const N: usize>(
    arrays: [&Array; N],
    axis: usize,
    f: impl Fn([&[f32]; N], &mut [f32]) + Sync,
) -> Array {
    let arrays = arrays.map(|array| array.transpose(axis, -1).contiguous());
    let (values, width) = (arrays.each_ref().map(Array::values), arrays[0].size(-1));
    let out = kernel::fill_rows(
        [arrays[0].len() / width.max(1), width],
        2 * width,
        #[inline(always)]
        |i, out| f(std::array::from_fn(|k| &values[k][i * width..][..out.len()]), out),
    );
    Array::from_buffer(out, arrays[0].shape()).transpose(axis, -1)
}

/// Sets `out` to e^(x − max), and returns the maximum and the sum of `out`.
#[inline(always)]
fn shifted_exp(row: &[f32], out: &mut [f32]) -> (f32, f32) {
    let max = fold_row(row, larger);
    math::exp_into(row, max, out);
    (max, fold_row(out, f32::add))
}

/// The mean of `x`, and 1 / √(variance + eps). It overwrites `scratch`.
#[inline(always)]
fn mean_and_scale(x: &[f32], eps: f64, scratch: &mut [f32]) -> (f32, f32) {
    let centre = mean(x);
    set_each(scratch, |i, _| (x[i] - centre) * (x[i] - centre));
    (centre, 1.0 / (mean(scratch) + eps as f32).sqrt())
}

#[inline(always)]
fn mean(row: &[f32]) -> f32 {
    fold_row(row, f32::add) / row.len() as f32
}
