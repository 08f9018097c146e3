//! Pooling, one plane at a time.

use std::ops::Range;

use super::{on, set_each};
use crate::array::{Array, Window};
use crate::kernel;
use crate::number::Float;

/// For each axis, the pixels that the window covers at each stop.
fn covered(window: &Window) -> [Vec<Range<usize>>; 2] {
    [0, 1].map(|i| {
        let pixel = |padded: usize| padded.saturating_sub(window.padding[i]).min(window.image[i]);
        let starts = (0..window.out[i]).map(|stop| stop * window.stride[i]);
        starts.map(|start| pixel(start)..pixel(start + window.size[i])).collect()
    })
}

/// Each window's maximum, and the pixel of its plane that won.
pub fn max_pool2d<T: Float>(x: &Array<T>, window: &Window) -> Option<(Array<T>, Array<usize>)> {
    on()?;
    let (area, stops, width) = (window.area(), window.stops(), window.image[1]);
    let (x, [ys, xs]) = (x.contiguous(), covered(window));
    let (pixels, shape) = (x.values(), [x.size(0), x.size(1), ys.len(), xs.len()]);
    let winners = kernel::fill_rows(
        [x.len() / area, stops],
        area,
        #[inline(always)]
        |plane, winners| {
            let plane = &pixels[plane * area..][..area];
            let has_nan = plane.iter().fold(false, |found, &x| found | x.is_nan());
            let usual = !has_nan && window.size == [2, 2] && window.padding == [0, 0];
            for (rows, winners) in ys.iter().zip(winners.chunks_mut(xs.len())) {
                for (columns, winner) in xs.iter().zip(winners) {
                    let corner = rows.start * width + columns.start;
                    // With the usual size as a constant, the loops are unrolled.
                    *winner = match usual {
                        true => best(plane, corner, width, [2, 2], false),
                        false => best(plane, corner, width, [rows.len(), columns.len()], has_nan),
                    };
                }
            }
        },
    );
    let out = kernel::move_rows([x.len() / area, stops], area, |plane, out| {
        for (out, winner) in out.iter_mut().zip(&winners[plane * stops..]) {
            *out = pixels[plane * area + winner];
        }
    });
    Some((Array::from_buffer(out, &shape), Array::from_buffer(winners, &shape)))
}

/// The first maximum, or the last NaN, of a block of `size` in a plane of `width`.
#[inline(always)]
fn best<T: Float>(plane: &[T], corner: usize, width: usize, size: [usize; 2], nans: bool) -> usize {
    let (mut at, mut best) = (corner, plane[corner]);
    for row in 0..size[0] {
        let start = corner + row * width;
        let row = &plane[start..start + size[1]];
        // Most rows of a large window hold no new maximum, and vectors can see that.
        if size[1] >= 8 && !nans && !row.iter().fold(false, |found, &x| found | (x > best)) {
            continue;
        }
        for (i, &x) in row.iter().enumerate() {
            let beats = (x > best) | (nans && x.is_nan());
            // A branch here would be guessed wrong half of the time.
            at = std::hint::select_unpredictable(beats, start + i, at);
            best = if beats { x } else { best };
        }
    }
    at
}

pub fn max_pool2d_back<T: Float>(
    grad_out: &Array<T>,
    x: &Array<T>,
    winners: &Array<usize>,
) -> Option<Array<T>> {
    on()?;
    let (area, stops) = (x.size(2) * x.size(3), winners.size(2) * winners.size(3));
    let grad_out = grad_out.contiguous();
    let (incoming, winners) = (grad_out.values(), winners.values());
    let grad = kernel::move_rows([x.len() / area, area], area, |plane, grad| {
        grad.fill(T::ZERO);
        let winners = &winners[plane * stops..][..stops];
        for (&winner, &incoming) in winners.iter().zip(&incoming[plane * stops..]) {
            grad[winner] = grad[winner] + incoming;
        }
    });
    Some(Array::from_buffer(grad, x.shape()))
}

/// A window's sum is the sum of its columns' sums, and those serve a whole row of stops.
pub fn avg_pool2d<T: Float>(x: &Array<T>, window: &Window) -> Option<Array<T>> {
    on()?;
    if window.size == window.image && window.padding == [0, 0] {
        return Some(x.mean_over(crate::array::keepdim([2, 3])));
    }
    let (x, [ys, xs]) = (x.contiguous(), covered(window));
    let (area, width, places) = (window.area(), window.image[1], window.places() as f64);
    let out = kernel::move_rows([x.len() / area, window.stops()], area, |plane, out| {
        let (plane, mut line) = (&x.values()[plane * area..], vec![T::ZERO; width]);
        for (rows, out) in ys.iter().zip(out.chunks_mut(xs.len())) {
            line.fill(T::ZERO);
            rows.clone().for_each(|row| add_to(&mut line, &plane[row * width..]));
            let sum = |i: usize| line[xs[i].clone()].iter().fold(T::ZERO, |sum, &x| sum + x);
            set_each(out, |i, _| sum(i) / T::from_f64(places));
        }
    });
    Some(Array::from_buffer(out, &[x.size(0), x.size(1), ys.len(), xs.len()]))
}

pub fn avg_pool2d_back<T: Float>(grad_out: &Array<T>, window: &Window) -> Option<Array<T>> {
    on()?;
    let (shares, [ys, xs]) = ((grad_out / window.places() as f64).contiguous(), covered(window));
    let ([height, width], stops) = (window.image, window.stops());
    let grad =
        kernel::move_rows([shares.len() / stops, height * width], height * width, |plane, grad| {
            let mut line = vec![T::ZERO; width];
            grad.fill(T::ZERO);
            for (rows, shares) in ys.iter().zip(shares.values()[plane * stops..].chunks(xs.len())) {
                line.fill(T::ZERO);
                for (columns, &share) in xs.iter().zip(shares) {
                    set_each(&mut line[columns.clone()], |_, sum| sum + share);
                }
                rows.clone().for_each(|row| add_to(&mut grad[row * width..], &line));
            }
        });
    Some(Array::from_buffer(grad, &[shares.size(0), shares.size(1), height, width]))
}

#[inline(always)]
fn add_to<T: Float>(sums: &mut [T], values: &[T]) {
    sums.iter_mut().zip(values).for_each(|(sum, &value)| *sum = *sum + value);
}
