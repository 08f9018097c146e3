//! A window sliding over an image: the inner loops of convolution and pooling.

use std::ops::{Add, Range};

use super::Plain;

/// Every field is `[height, width]`.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub image: [usize; 2],
    pub size: [usize; 2],
    pub stride: [usize; 2],
    pub padding: [usize; 2],
    /// How many places the window stops at.
    pub out: [usize; 2],
}

impl Window {
    /// The stops along `axis` at which the window's pixel `k` is on the image, not on padding.
    fn stops_inside(&self, axis: usize, k: usize) -> Range<usize> {
        let stops_before =
            |edge: usize| edge.saturating_sub(k).div_ceil(self.stride[axis]).min(self.out[axis]);
        stops_before(self.padding[axis])..stops_before(self.padding[axis] + self.image[axis])
    }

    /// Calls `visit(patch index, image index, len)` for each run of `len` stops along a row: the
    /// run is dense in the patch matrix, and has the window's stride in the image.
    #[inline(always)]
    fn for_each_run(&self, channels: usize, mut visit: impl FnMut(usize, usize, usize)) {
        let ([height, width], stops) = (self.image, self.out[0] * self.out[1]);
        let (area, row_step) = (self.size[0] * self.size[1], self.stride[0] * width);
        for ky in 0..self.size[0] {
            let ys = self.stops_inside(0, ky);
            for kx in 0..self.size[1] {
                let xs = self.stops_inside(1, kx);
                if xs.is_empty() || ys.is_empty() {
                    continue;
                }
                let top = ys.start * self.stride[0] + ky - self.padding[0];
                let left = xs.start * self.stride[1] + kx - self.padding[1];
                for channel in 0..channels {
                    let row = channel * area + ky * self.size[1] + kx;
                    let patch = row * stops + ys.start * self.out[1] + xs.start;
                    let pixel = (channel * height + top) * width + left;
                    for y in 0..ys.len() {
                        visit(patch + y * self.out[1], pixel + y * row_step, xs.len());
                    }
                }
            }
        }
    }

    /// Copies what the window sees of a `[channels, height, width]` image into `patches`, one
    /// column for each stop. Places that fall on padding are left as they are.
    #[inline(always)]
    pub fn unfold<T: Plain>(&self, channels: usize, image: &[T], patches: &mut [T]) {
        let step = self.stride[1];
        self.for_each_run(
            channels,
            #[inline(always)]
            |patch, pixel, len| {
                let run = &mut patches[patch..patch + len];
                if step == 1 {
                    copy_short(run, &image[pixel..pixel + len]);
                } else {
                    run.iter_mut().enumerate().for_each(|(i, x)| *x = image[pixel + i * step]);
                }
            },
        );
    }

    /// The reverse of [`Self::unfold`]: adds each value of `patches` to the pixel it came from.
    #[inline(always)]
    pub fn fold<T: Plain + Add<Output = T>>(
        &self,
        channels: usize,
        patches: &[T],
        image: &mut [T],
    ) {
        let step = self.stride[1];
        self.for_each_run(
            channels,
            #[inline(always)]
            |patch, pixel, len| {
                let run = &patches[patch..patch + len];
                if step == 1 {
                    add_short(&mut image[pixel..pixel + len], run);
                } else {
                    for (i, &x) in run.iter().enumerate() {
                        image[pixel + i * step] = image[pixel + i * step] + x;
                    }
                }
            },
        );
    }

    /// The rows or columns of the image that the window covers at `stop` along `axis`.
    #[inline(always)]
    fn covered(&self, axis: usize, stop: usize) -> Range<usize> {
        let (start, padding) = (stop * self.stride[axis], self.padding[axis]);
        start.saturating_sub(padding)..(start + self.size[axis] - padding).min(self.image[axis])
    }

    /// Calls `visit(stop, pixel, value)` with the first maximum of each window on one channel.
    /// A NaN beats every number. Each window must hold a pixel of the image.
    #[inline(always)]
    pub fn for_each_maximum<T: Plain + PartialOrd>(
        &self,
        plane: &[T],
        mut visit: impl FnMut(usize, usize, T),
    ) {
        let width = self.image[1];
        for y in 0..self.out[0] {
            let rows = self.covered(0, y);
            for x in 0..self.out[1] {
                let columns = self.covered(1, x);
                let first = rows.start * width + columns.start;
                let mut best = (first, plane[first]);
                for row in rows.clone() {
                    for pixel in row * width + columns.start..row * width + columns.end {
                        best = better(best, (pixel, plane[pixel]));
                    }
                }
                visit(y * self.out[1] + x, best.0, best.1);
            }
        }
    }
}

#[inline(always)]
fn better<I, T: PartialOrd>(best: (I, T), next: (I, T)) -> (I, T) {
    let wins = (next.1 > best.1) | next.1.partial_cmp(&next.1).is_none();
    std::hint::select_unpredictable(wins, next, best)
}

/// `copy_from_slice` for runs so short that calling `memcpy` would cost more than the copy.
#[inline(always)]
fn copy_short<T: Copy>(to: &mut [T], from: &[T]) {
    /// Copies the first `N` values and the last `N`, which may overlap.
    #[inline(always)]
    fn both_ends<T: Copy, const N: usize>(to: &mut [T], from: &[T]) {
        let last = to.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[last..last + N].copy_from_slice(&from[last..last + N]);
    }
    match to.len() {
        4..8 => both_ends::<T, 4>(to, from),
        8..16 => both_ends::<T, 8>(to, from),
        16..=32 => both_ends::<T, 16>(to, from),
        _ => to.copy_from_slice(from),
    }
}

/// `to += from`, likewise. The compiler's own loop uses vectors only from 32 values up.
#[inline(always)]
fn add_short<T: Copy + Add<Output = T>>(mut to: &mut [T], mut from: &[T]) {
    #[inline(always)]
    fn take<T: Copy + Add<Output = T>, const N: usize>(to: &mut &mut [T], from: &mut &[T]) -> bool {
        let (Some(to), Some(from)) = (to.split_off_mut(..N), from.split_off(..N)) else {
            return false;
        };
        let sum: [T; N] = std::array::from_fn(|i| to[i] + from[i]);
        to.copy_from_slice(&sum);
        true
    }
    while take::<T, 8>(&mut to, &mut from) {}
    take::<T, 4>(&mut to, &mut from);
    take::<T, 2>(&mut to, &mut from);
    take::<T, 1>(&mut to, &mut from);
}
