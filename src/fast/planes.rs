//! A band of an image, copied so that a convolution can read its patches without unfolding them.
//!
//! Write the padded rows of a plane end to end. What one place of the window sees as it slides is
//! then one unbroken run: a row of the patch matrix, with a few spare stops after each row of the
//! image. The other places see the same run, shifted. With a stride of 2 that holds once the odd
//! and even rows and columns are dealt into four planes.

use std::ops::Range;

use crate::kernel::Buffer;
use crate::kernel::matmul::indirect::OVERHANG;
use crate::number::Float;

/// How one axis of the image is dealt out.
pub struct Axis {
    len: usize,
    stride: usize,
    stops: usize,
    /// The pixel at which each plane starts. Below 0 is padding.
    origins: Vec<isize>,
    /// For each place: the plane that it reads, and from how far in.
    places: Vec<[usize; 2]>,
    /// The length of a plane.
    span: usize,
}

impl Axis {
    /// At stop `s`, place `k` is on pixel `firsts[k] + s·stride` of `len`. `firsts` ascends.
    pub fn new(len: usize, stride: usize, stops: usize, firsts: &[isize]) -> Self {
        let mut axis = Self { len, stride, stops, origins: vec![], places: vec![], span: stops };
        for &first in firsts {
            // Places that are far apart get a plane each, and what lies between them is left out.
            let shares = |origin: &isize| {
                let gap = first.abs_diff(*origin);
                gap.is_multiple_of(stride) && gap / stride < stops.max(firsts.len())
            };
            let plane = axis.origins.iter().position(shares).unwrap_or_else(|| {
                axis.origins.push(first);
                axis.origins.len() - 1
            });
            let shift = first.abs_diff(axis.origins[plane]) / stride;
            axis.places.push([plane, shift]);
            axis.span = axis.span.max(stops + shift);
        }
        axis
    }

    /// The part of a plane that is on the image, and the pixel at which that starts.
    fn inside(&self, origin: isize) -> (Range<usize>, usize) {
        let before = |edge: isize| ((edge - origin).max(0) as usize).div_ceil(self.stride);
        let part = before(0).min(self.span)..before(self.len as isize).min(self.span);
        (part.clone(), (origin + (part.start * self.stride) as isize) as usize)
    }
}

/// The layout of the copy: for each pair of origins, a plane for each channel.
pub struct Planes {
    down: Axis,
    across: Axis,
    channels: usize,
    /// From one row to the next.
    pub pitch: usize,
}

impl Planes {
    pub fn new(channels: usize, down: Axis, across: Axis) -> Self {
        // The zeros to the right of one row can also be those to the left of the next.
        let parts = across.origins.iter().map(|&origin| across.inside(origin).0);
        let needs = parts.map(|part| part.end.max(across.span - part.start));
        Self { pitch: needs.fold(across.stops, usize::max), down, across, channels }
    }

    fn start(&self, y: usize, x: usize, channel: usize) -> usize {
        let plane = (y * self.across.origins.len() + x) * self.channels + channel;
        plane * (self.down.span * self.pitch + self.across.span)
    }

    /// Where each row of the patch matrix starts.
    pub fn patch_rows(&self) -> Vec<usize> {
        let mut rows = Vec::new();
        for channel in 0..self.channels {
            for &[y, down] in &self.down.places {
                let row = |&[x, across]: &[usize; 2]| {
                    self.start(y, x, channel) + down * self.pitch + across
                };
                rows.extend(self.across.places.iter().map(row));
            }
        }
        rows
    }

    /// Copies the band of `image` that starts `top` stops down.
    pub fn copy<T: Float>(&self, image: &[T], top: usize) -> Buffer<T> {
        let Self { down, across, .. } = self;
        let mut buffer = Buffer::stale(self.start(down.origins.len(), 0, 0) + OVERHANG);
        // Borrowed in the loops, it makes the compiler test unused fields, which valgrind reports.
        let planes = &mut buffer[..];
        planes.fill(T::ZERO);
        for (y, origin) in down.origins.iter().enumerate() {
            let (rows, first_row) = down.inside(origin + (top * down.stride) as isize);
            for (x, &origin) in across.origins.iter().enumerate() {
                let (columns, left) = across.inside(origin);
                for channel in (0..self.channels).filter(|_| !columns.is_empty()) {
                    let plane = &mut planes[self.start(y, x, channel)..];
                    for (i, row) in rows.clone().enumerate() {
                        let from = (channel * down.len + first_row + i * down.stride) * across.len;
                        let to = &mut plane[row * self.pitch..][columns.clone()];
                        copy_every(across.stride, &image[from + left..], to);
                    }
                }
            }
        }
        buffer
    }
}

#[inline(always)]
fn copy_every<T: Copy>(step: usize, from: &[T], to: &mut [T]) {
    match step {
        1 => to.copy_from_slice(&from[..to.len()]),
        // Rows are too short for the compiler's vector loops. The last four may overlap the rest.
        2 if to.len() >= 4 && from.len() >= 2 * to.len() => {
            for i in 0..to.len().div_ceil(4) {
                let i = (4 * i).min(to.len() - 4);
                let from = &from[2 * i..][..8];
                to[i..][..4].copy_from_slice(&[from[0], from[2], from[4], from[6]]);
            }
        }
        _ => super::set_each(to, |i, _| from[i * step]),
    }
}
