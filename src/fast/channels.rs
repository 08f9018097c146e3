//! Batch norm, over `[batch, channels, pixels]` as it lies. Small planes are declined.

use std::ops::Add;

use super::{only_f32, only_f32_many, set_each};
use crate::array::Array;
use crate::kernel::{self, fold_row};
use crate::number::Element;

pub fn channel_moments<T: Element>(x: &Array<T>) -> Option<[Array<T>; 2]> {
    suits(x)?;
    only_f32_many([x], |[x]| {
        let (x, count) = (x.contiguous(), (x.size(0) * x.size(2)) as f32);
        for_channels(
            &x,
            #[inline(always)]
            |channel| {
                let first = x.values()[channel * x.size(2)];
                let mean = first + sum([&x, &x], channel, |x, _| x - first) / count;
                [mean, sum([&x, &x], channel, |x, _| (x - mean) * (x - mean)) / count]
            },
        )
    })
}

/// From `[x, mean, scale, bias]`.
pub fn batch_norm<T: Element>(args: [&Array<T>; 4]) -> Option<Array<T>> {
    suits(args[0])?;
    only_f32(args, |args| {
        let [x, mean, scale, bias] = args.map(Array::contiguous);
        zip_planes([&x, &x], [&mean, &scale, &bias], |x, _, [mean, scale, bias]| {
            (x - mean) * scale + bias
        })
    })
}

/// From `[grad_out, x, mean, spread, weight]`, the gradients of `x`, the weight and the bias.
pub fn batch_norm_back<T: Element>(args: [&Array<T>; 5]) -> Option<[Array<T>; 3]> {
    suits(args[0])?;
    only_f32_many(args, |args| {
        let [g, x, mean, spread, weight] = args.map(Array::contiguous);
        let [sum_gy, sum_g] = for_channels(
            &x,
            #[inline(always)]
            |channel| {
                let (mean, spread) = (mean.values()[channel], spread.values()[channel]);
                let sum_gy = sum([&g, &x], channel, |g, x| g * (x - mean)) / spread;
                [sum_gy, sum([&g, &g], channel, |g, _| g)]
            },
        );
        let count = (x.size(0) * x.size(2)) as f64;
        let settings = [&mean, &(&sum_g / count), &(&sum_gy / &spread / count), &(weight / spread)];
        let grad = zip_planes([&g, &x], settings, |g, x, [mean, mean_g, slope, scale]| {
            (g - mean_g - (x - mean) * slope) * scale
        });
        [grad, sum_gy.squeeze(1), sum_g.squeeze(1)]
    })
}

fn suits<T: Element>(x: &Array<T>) -> Option<()> {
    (x.size(2) >= 16 && !x.is_empty()).then_some(())
}

/// Two values for each channel of `x`, as two columns.
fn for_channels(x: &Array, find: impl Fn(usize) -> [f32; 2] + Sync) -> [Array; 2] {
    let found = kernel::fill_rows(
        [x.size(1), 2],
        2 * x.size(0) * x.size(2),
        #[inline(always)]
        |channel, out| out.copy_from_slice(&find(channel)),
    );
    let found = Array::from_buffer(found, &[x.size(1), 2]);
    [0, 1].map(|i| found.slice(1, i..i + 1).contiguous())
}

/// The sum of `term` over one channel of two dense arrays.
#[inline(always)]
fn sum([a, b]: [&Array; 2], channel: usize, term: impl Fn(f32, f32) -> f32) -> f32 {
    let (pixels, mut terms, mut total) = (a.size(2), [0.0; 1024], 0.0);
    let values = [a, b].map(Array::values);
    for start in (channel * pixels..a.len()).step_by(a.size(1) * pixels) {
        let [a, b] = values.map(|values| &values[start..][..pixels]);
        for (a, b) in a.chunks(terms.len()).zip(b.chunks(terms.len())) {
            let (terms, b) = (&mut terms[..a.len()], &b[..a.len()]);
            set_each(terms, |i, _| term(a[i], b[i]));
            total += f64::from(fold_row(terms, f32::add));
        }
    }
    total as f32
}

/// `f` of each pair of elements of two dense arrays, and of their channel's `settings`.
fn zip_planes<const N: usize>(
    [a, b]: [&Array; 2],
    settings: [&Array; N],
    f: impl Fn(f32, f32, [f32; N]) -> f32 + Sync,
) -> Array {
    let (channels, pixels, settings) = (a.size(1), a.size(2), settings.map(Array::values));
    let values = [a, b].map(Array::values);
    let out = kernel::fill_rows(
        [a.len() / pixels, pixels],
        pixels,
        #[inline(always)]
        |plane, out| {
            let (a, b) = (&values[0][plane * pixels..], &values[1][plane * pixels..]);
            let settings = settings.map(|values| values[plane % channels]);
            for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
                *out = f(a, b, settings);
            }
        },
    );
    Array::from_buffer(out, a.shape())
}
