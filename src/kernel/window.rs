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

    /// The pixels that the window covers, stop after stop. A place on the padding is moved to the
    /// nearest pixel, which the window covers anyway, and so cannot change its maximum.
    pub fn covered_pixels(&self) -> Vec<usize> {
        let along = move |axis: usize, stop: usize| {
            let places = stop * self.stride[axis]..stop * self.stride[axis] + self.size[axis];
            places.map(move |place| {
                place.saturating_sub(self.padding[axis]).min(self.image[axis] - 1)
            })
        };
        let mut pixels = Vec::new();
        for (y, x) in (0..self.out[0]).flat_map(|y| (0..self.out[1]).map(move |x| (y, x))) {
            along(0, y).for_each(|row| {
                pixels.extend(along(1, x).map(|column| row * self.image[1] + column))
            });
        }
        pixels
    }

    /// Sets `winners[stop]` to the pixel of `plane` that holds the first maximum of that window.
    /// A NaN beats every number. `covered` comes from [`Self::covered_pixels`].
    #[inline(always)]
    pub fn find_maxima<T: Plain + PartialOrd>(
        &self,
        covered: &[usize],
        plane: &[T],
        winners: &mut [usize],
    ) {
        let is_nan = |x: T| x.partial_cmp(&x).is_none();
        let has_nan = plane.iter().fold(false, |found, &x| found | is_nan(x));
        match self.size[0] * self.size[1] {
            area if has_nan => {
                find_best(covered, area, plane, winners, |x, best| x > best || is_nan(x))
            }
            // With the usual area as a constant, the inner loop is unrolled.
            4 => find_best(covered, 4, plane, winners, |x, best| x > best),
            area => find_best(covered, area, plane, winners, |x, best| x > best),
        }
    }
}

#[inline(always)]
fn find_best<T: Copy>(
    covered: &[usize],
    area: usize,
    plane: &[T],
    winners: &mut [usize],
    beats: impl Fn(T, T) -> bool,
) {
    for (winner, pixels) in winners.iter_mut().zip(covered.chunks_exact(area)) {
        let (mut at, mut best) = (pixels[0], plane[pixels[0]]);
        for &pixel in &pixels[1..] {
            let x = plane[pixel];
            // A branch here would be guessed wrong half of the time.
            at = std::hint::select_unpredictable(beats(x, best), pixel, at);
            best = if beats(x, best) { x } else { best };
        }
        *winner = at;
    }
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
