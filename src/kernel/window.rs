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
    pub dilation: [usize; 2],
    /// How many places the window stops at.
    pub out: [usize; 2],
}

impl Window {
    /// The stops along `axis` at which the pixel `k` from the window's edge is on the image, not on padding.
    fn stops_inside(&self, axis: usize, k: usize) -> Range<usize> {
        let stops_before =
            |edge: usize| edge.saturating_sub(k).div_ceil(self.stride[axis]).min(self.out[axis]);
        stops_before(self.padding[axis])..stops_before(self.padding[axis] + self.image[axis])
    }

    /// For each pixel of the window, calls `visit` with the shape of the block that it sees as it
    /// slides, where that block is in the patch matrix, and where it is in the image.
    #[inline(always)]
    fn for_each_rectangle(&self, channels: usize, mut visit: impl FnMut([usize; 3], Place, Place)) {
        let ([height, width], stops) = (self.image, self.out[0] * self.out[1]);
        for ky in 0..self.size[0] {
            let ys = self.stops_inside(0, ky * self.dilation[0]);
            for kx in 0..self.size[1] {
                let xs = self.stops_inside(1, kx * self.dilation[1]);
                if xs.is_empty() || ys.is_empty() {
                    continue;
                }
                let start = (ky * self.size[1] + kx) * stops + ys.start * self.out[1] + xs.start;
                let patch =
                    Place { start, strides: [self.size[0] * self.size[1] * stops, self.out[1], 1] };
                let top = ys.start * self.stride[0] + ky * self.dilation[0] - self.padding[0];
                let left = xs.start * self.stride[1] + kx * self.dilation[1] - self.padding[1];
                let strides = [height * width, self.stride[0] * width, self.stride[1]];
                visit(
                    [channels, ys.len(), xs.len()],
                    patch,
                    Place { start: top * width + left, strides },
                );
            }
        }
    }

    /// Copies what the window sees of a `[channels, height, width]` image into `patches`, one
    /// column for each stop. Places that fall on padding are left as they are.
    #[inline(always)]
    pub fn unfold<T: Plain>(&self, channels: usize, image: &[T], patches: &mut [T]) {
        self.for_each_rectangle(
            channels,
            #[inline(always)]
            |shape, patch, seen| {
                combine(shape, (patches, patch), (image, seen), |_, pixel| pixel);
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
        self.for_each_rectangle(
            channels,
            #[inline(always)]
            |shape, patch, seen| {
                combine(shape, (image, seen), (patches, patch), T::add);
            },
        );
    }

    /// The pixels that the window covers, stop after stop. A place on the padding is moved to the
    /// nearest pixel, which the window covers anyway, and so cannot change its maximum.
    /// The window must not be dilated.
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

/// Where a block of shape `[channels, rows, columns]` lies in a slice.
#[derive(Clone, Copy)]
struct Place {
    start: usize,
    strides: [usize; 3],
}

impl Place {
    /// Whether a block that is not empty ends within `len` values.
    #[inline(always)]
    fn fits(&self, shape: [usize; 3], len: usize) -> bool {
        let reach = |axis: usize| (shape[axis] - 1) as u128 * self.strides[axis] as u128;
        reach(0).saturating_add(reach(1)).saturating_add(reach(2))
            < len.saturating_sub(self.start) as u128
    }
}

/// `to = op(to, from)` over two blocks. Their rows are too short for `memcpy` or for the
/// compiler's vector loops to pay, so we cut the blocks into upright bands of constant widths.
#[inline(always)]
fn combine<T: Copy>(
    shape: [usize; 3],
    (to, to_place): (&mut [T], Place),
    (from, from_place): (&[T], Place),
    op: impl Fn(T, T) -> T,
) {
    if shape.contains(&0) {
        return;
    }
    assert!(to_place.fits(shape, to.len()) && from_place.fits(shape, from.len()));
    let (to, from) = ((to.as_mut_ptr(), to_place), (from.as_ptr(), from_place));
    let mut done = 0;
    // SAFETY: both blocks are in bounds, and wide bands are used only on dense rows.
    unsafe {
        if to_place.strides[2] == 1 && from_place.strides[2] == 1 {
            done = bands::<T, 16>(done, shape, to, from, &op);
            done = bands::<T, 8>(done, shape, to, from, &op);
            done = bands::<T, 4>(done, shape, to, from, &op);
            done = bands::<T, 2>(done, shape, to, from, &op);
        }
        bands::<T, 1>(done, shape, to, from, &op);
    }
}

/// Does as many bands of `N` columns as fit, from column `left` on. Returns where it stopped.
///
/// # Safety
/// Both blocks are in bounds. Unless `N` is 1, their rows are dense.
#[inline(always)]
unsafe fn bands<T: Copy, const N: usize>(
    mut left: usize,
    [channels, rows, columns]: [usize; 3],
    to: (*mut T, Place),
    from: (*const T, Place),
    op: impl Fn(T, T) -> T,
) -> usize {
    while left + N <= columns {
        for channel in 0..channels {
            for row in 0..rows {
                let at = |Place { start, strides }| {
                    start + channel * strides[0] + row * strides[1] + left * strides[2]
                };
                // SAFETY: the `N` values lie within this row of each block.
                unsafe {
                    let (to, from) = (
                        to.0.add(at(to.1)).cast::<[T; N]>(),
                        from.0.add(at(from.1)).cast::<[T; N]>(),
                    );
                    let (old, new) = (to.read(), from.read());
                    to.write(std::array::from_fn(|i| op(old[i], new[i])));
                }
            }
        }
        left += N;
    }
    left
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unfold_and_fold_agree_with_plain_indexing_at_every_band_width() {
        for (width, step, padding) in
            (2..36).flat_map(|width| [(width, 1, 0), (width, 1, 3), (width, 2, 1)])
        {
            let (image, size) = ([3, width], [2, 2]);
            let out = image.map(|len| (len + 2 * padding - 2) / step + 1);
            let window = Window {
                image,
                size,
                stride: [step; 2],
                padding: [padding; 2],
                dilation: [1; 2],
                out,
            };
            // For each place in the patch matrix, the pixel of the two-channel image that it shows.
            let shows = |i: usize| {
                let (row, stop) = (i / (out[0] * out[1]), i % (out[0] * out[1]));
                let y =
                    (stop / out[1] * step + row / 2 % 2).checked_sub(padding).filter(|&y| y < 3)?;
                let x =
                    (stop % out[1] * step + row % 2).checked_sub(padding).filter(|&x| x < width)?;
                Some((row / 4 * 3 + y) * width + x)
            };
            let mut patches = vec![0; 8 * out[0] * out[1]];
            window.unfold(2, &Vec::from_iter(1..=6 * width), &mut patches);
            assert!(
                (0..patches.len()).all(|i| patches[i] == shows(i).map_or(0, |pixel| pixel + 1))
            );

            let (mut got, mut want) = (vec![0; 6 * width], vec![0; 6 * width]);
            window.fold(2, &Vec::from_iter(0..patches.len()), &mut got);
            (0..patches.len())
                .for_each(|i| shows(i).into_iter().for_each(|pixel| want[pixel] += i));
            assert_eq!(got, want);
        }
    }
}
