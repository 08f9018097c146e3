//! Softmax, cross entropy and the norms, one row at a time, so that a row stays in the cache through
//! all the passes over it. Made of whole-array ops, each pass would be a trip through memory.

use std::ops::Add;

use super::{only_f32, only_f32_many, set_each};
use crate::array::{Array, larger};
use crate::kernel::{self, Buffer, fold_row, math, vectorized};
use crate::number::Element;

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

/// From `[x, weight, bias]`.
pub fn layer_norm<T: Element>(args: [&Array<T>; 3], eps: f64) -> Option<Array<T>> {
    only_f32(args, |[x, weight, bias]| {
        let (weight, bias) = (weight.contiguous(), bias.contiguous());
        let (weight, bias) = (weight.values(), bias.values());
        zip_rows(
            [x],
            x.ndim() - 1,
            #[inline(always)]
            |[x], out| {
                standardize_row(x, eps, out);
                let (weight, bias) = (&weight[..out.len()], &bias[..out.len()]);
                set_each(out, |i, y| y * weight[i] + bias[i]);
            },
        )
    })
}

/// From `[grad_out, x, weight]`, the gradients of `x`, the weight and the bias.
pub fn layer_norm_back<T: Element>(args: [&Array<T>; 3], eps: f64) -> Option<[Array<T>; 3]> {
    let width = Some(args[2].len()).filter(|_| !args[1].is_empty())?;
    only_f32_many(args, |args| {
        // Each group of rows has its own totals for the weight and the bias.
        let ([g, x, weight], group) = (args.map(Array::contiguous), 64 * width);
        let mut totals = Array::zeros([x.len().div_ceil(group), 2, width]);
        let (mut grad, w) = (Buffer::stale(x.len()), weight.values());
        let given = g.values().chunks(group).zip(x.values().chunks(group));
        let made = grad.chunks_mut(group).zip(totals.as_mut_slice().chunks_mut(2 * width));
        kernel::for_each(2 * x.len(), given.zip(made), |((g, x), (grad, totals))| {
            let ((dw, db), y) = (totals.split_at_mut(width), &mut vec![0.0; width][..]);
            let rows = g.chunks(width).zip(x.chunks(width)).zip(grad.chunks_mut(width));
            vectorized(
                #[inline(always)]
                || {
                    for ((g, x), grad) in rows {
                        let scale = standardize_row(x, eps, y);
                        let [g, y, w] = [&g[..width], &y[..width], &w[..width]];
                        let grad = &mut grad[..width];
                        set_each(&mut dw[..width], |i, total| total + g[i] * y[i]);
                        set_each(&mut db[..width], |i, total| total + g[i]);
                        set_each(grad, |i, _| g[i] * w[i] * y[i]);
                        let mean_gy = mean(grad);
                        set_each(grad, |i, _| g[i] * w[i]);
                        let mean_g = mean(grad);
                        set_each(grad, |i, g| scale * (g - mean_g - y[i] * mean_gy));
                    }
                },
            );
        });
        let totals = totals.sum_over(0);
        [Array::from_buffer(grad, x.shape()), totals.select(0, 0), totals.select(0, 1)]
    })
}

pub fn cross_entropy<T: Element>(logits: &Array<T>, labels: &Array<usize>) -> Option<Array<T>> {
    let width = Some(logits.size(-1)).filter(|_| !logits.is_empty())?;
    only_f32([logits], |[logits]| {
        let (logits, labels) = (logits.contiguous(), labels.contiguous());
        let (mut losses, group) = (Buffer::stale(labels.len()), (1usize << 14).div_ceil(width));
        let given = logits.values().chunks(group * width).zip(labels.values().chunks(group));
        kernel::for_each(
            logits.len(),
            given.zip(losses.chunks_mut(group)),
            |((x, labels), out)| {
                let mut powers = Buffer::stale(width);
                vectorized(
                    #[inline(always)]
                    || {
                        for ((row, &label), loss) in x.chunks(width).zip(labels).zip(out) {
                            let (max, total) = shifted_exp(row, &mut powers);
                            *loss = total.ln() - (row[label] - max);
                        }
                    },
                );
            },
        );
        Array::from_buffer(losses, &logits.shape()[..logits.ndim() - 1])
    })
}

pub fn cross_entropy_back<T: Element>(
    grad_out: &Array<T>,
    logits: &Array<T>,
    labels: &Array<usize>,
) -> Option<Array<T>> {
    only_f32([grad_out, logits], |args| {
        let ([g, logits], labels) = (args.map(Array::contiguous), labels.contiguous());
        let (g, x, labels, width) = (g.values(), logits.values(), labels.values(), logits.size(-1));
        let grad = kernel::fill_rows(
            [g.len(), width],
            2 * width,
            #[inline(always)]
            |i, grad| {
                let total = shifted_exp(&x[i * width..][..width], grad).1;
                let (at_label, share) = ((grad[labels[i]] / total - 1.0) * g[i], g[i] / total);
                set_each(grad, |_, e| e * share);
                grad[labels[i]] = at_label;
            },
        );
        Array::from_buffer(grad, logits.shape())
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
pub fn shifted_exp(row: &[f32], out: &mut [f32]) -> (f32, f32) {
    let max = fold_row(row, larger);
    math::exp_into(row, max, out);
    (max, fold_row(out, f32::add))
}

/// Standardizes `x` into `out`, and returns 1 / √(variance + eps).
#[inline(always)]
fn standardize_row(x: &[f32], eps: f64, out: &mut [f32]) -> f32 {
    let (x, rough) = (&x[..out.len()], mean(x));
    set_each(out, |i, _| x[i] - rough);
    let error = mean(out);
    set_each(out, |_, d| (d - error) * (d - error));
    let scale = 1.0 / (mean(out) + eps as f32).sqrt();
    set_each(out, |i, _| (x[i] - rough - error) * scale);
    scale
}

#[inline(always)]
fn mean(row: &[f32]) -> f32 {
    fold_row(row, f32::add) / row.len() as f32
}
