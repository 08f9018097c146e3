//! A window that slides over images: what convolution and pooling have in common.
//!
//! The image gets `padding` extra pixels on each side. The window starts in its corner, and moves
//! by `stride` pixels (no relation to a layout's strides) from one *stop* to the next, so along an
//! axis it has (image + 2·padding − size) / stride + 1 stops. A *place* is one cell of the window.
//! Its places are `dilation` pixels apart, usually 1; with more, count the gaps in its size.

use super::*;

/// Every field is `[vertical, horizontal]`.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub image: [usize; 2],
    pub size: [usize; 2],
    pub stride: [usize; 2],
    pub padding: [usize; 2],
    pub dilation: [usize; 2],
    /// The number of stops.
    pub out: [usize; 2],
}

impl Window {
    /// Checks that the window fits images of `shape`, and counts its stops.
    #[track_caller]
    pub fn new(
        op: &str,
        shape: &[usize],
        [size, stride, padding, dilation]: [[usize; 2]; 4],
    ) -> Self {
        let &[_, _, height, width] = shape else {
            panic!("{op}: shape {shape:?} must be [batch, channels, height, width]")
        };
        let (image, reach) = ([height, width], [0, 1].map(|i| (size[i] - 1) * dilation[i] + 1));
        let stops =
            |i: usize| Some((image[i] + 2 * padding[i]).checked_sub(reach[i])? / stride[i] + 1);
        let (Some(down), Some(across)) = (stops(0), stops(1)) else {
            panic!(
                "{op}: a window of {reach:?} is larger than the images of shape {shape:?} with padding {padding:?}"
            )
        };
        checked_len::<f64>(op, &[shape[0], shape[1], size[0], size[1], down, across]);
        Self { image, size, stride, padding, dilation, out: [down, across] }
    }

    /// The number of pixels in one *plane*: one channel of one image.
    pub fn area(&self) -> usize {
        self.image[0] * self.image[1]
    }

    /// The number of places within the window.
    pub fn places(&self) -> usize {
        self.size[0] * self.size[1]
    }

    pub fn stops(&self) -> usize {
        self.out[0] * self.out[1]
    }

    /// Which pixel of a plane lies under this `place` of the window at this `stop`, or `None` for
    /// the padding. All three are counted in row-major order.
    pub fn pixel(&self, place: usize, stop: usize) -> Option<usize> {
        let along = |axis: usize, place: usize, stop: usize| {
            let on_padded = stop * self.stride[axis] + place * self.dilation[axis];
            on_padded.checked_sub(self.padding[axis]).filter(|&i| i < self.image[axis])
        };
        let row = along(0, place / self.size[1], stop / self.out[1])?;
        let column = along(1, place % self.size[1], stop % self.out[1])?;
        Some(row * self.image[1] + column)
    }

    /// Calls `visit(cell, pixel)` for each cell of the patches that is a copy of a pixel, and not of
    /// the padding. Both are counted in row-major order, through all the planes.
    fn for_each_copy(&self, planes: usize, mut visit: impl FnMut(usize, usize)) {
        for plane in 0..planes {
            for place in 0..self.places() {
                for stop in 0..self.stops() {
                    let Some(pixel) = self.pixel(place, stop) else { continue };
                    let cell = (plane * self.places() + place) * self.stops() + stop;
                    visit(cell, plane * self.area() + pixel);
                }
            }
        }
    }

    /// *im2col*: writes what the window sees at each stop as one column of a matrix of *patches*.
    /// `[batch, channels, height, width]` becomes `[batch, channels·places, stops]`.
    pub fn unfold<T: Float>(&self, images: &Array<T>) -> Array<T> {
        let (batch, channels, pixels) = (images.size(0), images.size(1), images.to_vec());
        let mut patches = vec![T::ZERO; batch * channels * self.places() * self.stops()];
        self.for_each_copy(batch * channels, |cell, pixel| patches[cell] = pixels[pixel]);
        Array::from_vec(patches, [batch, channels * self.places(), self.stops()])
    }

    /// *col2im*, the reverse of [`unfold`](Self::unfold): adds each value to the pixel that it
    /// came from. A pixel is in many patches, and so gets many.
    pub fn fold<T: Float>(&self, patches: &Array<T>) -> Array<T> {
        let (batch, channels) = (patches.size(0), patches.size(1) / self.places());
        let (values, mut sums) = (patches.to_vec(), vec![T::ZERO; batch * channels * self.area()]);
        let add = |cell: usize, pixel: usize| sums[pixel] = sums[pixel] + values[cell];
        self.for_each_copy(batch * channels, add);
        Array::from_vec(sums, [batch, channels, self.image[0], self.image[1]])
    }
}

/// `[vertical, horizontal]` from one number or two, each `least` or more.
#[track_caller]
pub fn pair(op: &str, name: &str, given: impl Ints, least: i128) -> [usize; 2] {
    let given = given.ints();
    assert!(
        matches!(given.len(), 1 | 2)
            && given.iter().all(|value| (least..=i32::MAX.into()).contains(value)),
        "{op}: the {name} must be one or two numbers from {least} to {}, not {given:?}",
        i32::MAX
    );
    [given[0] as usize, given[given.len() - 1] as usize]
}
