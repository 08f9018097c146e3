//! Convolution. The patches are many times larger than the image, so they are never made: the
//! product reads them from [`Planes`], one band of rows at a time, while that is in the cache.

use super::on;
use super::planes::{Axis, Planes};
use crate::array::{Array, Window};
use crate::kernel::matmul::indirect::{AddProduct, OVERHANG, Product, tuned};
use crate::kernel::{self, Buffer};
use crate::number::Float;

/// The weight's gradient is summed in at most this many groups, whatever the number of threads.
const GROUPS: usize = 16;
/// About how many values a band holds.
const BAND: usize = 1 << 16;

/// out = weight · patches + bias.
pub fn conv2d<T: Float>(
    x: &Array<T>,
    weight: &Array<T>,
    bias: Option<&Array<T>>,
    window: &Window,
) -> Option<Array<T>> {
    let conv = Conv::new(x.size(0), weight.size(0), x.size(1), window)?;
    let planes = conv.planes();
    let steps = Vec::from_iter(planes.patch_rows().into_iter().enumerate().map(<[_; 2]>::from));
    let rows = Vec::from_iter((0..conv.filters).map(|filter| filter * steps.len()));
    let bias = bias.map_or(vec![T::ZERO; rows.len()], Array::to_vec);
    let passes = [Pass { planes, steps, corner: [0, 0] }];
    Some(conv.slide([x, weight], &rows, &bias, &passes, [window.out, [1, 1]]))
}

/// A pixel collects from every stop that saw it, which is a convolution of `grad_out` with the
/// filters turned round. With a stride, pixels that far apart meet the same places of the
/// window, so each such grid of pixels is a convolution of its own.
pub fn conv2d_back0<T: Float>(
    grad_out: &Array<T>,
    weight: &Array<T>,
    window: &Window,
) -> Option<Array<T>> {
    let conv = Conv::new(grad_out.size(0), weight.size(0), weight.size(1), window)?;
    // This pads `grad_out` with zeros, which the plain code never sees, and 0·∞ is NaN.
    weight.contiguous().values().iter().fold(true, |all, w| all & w.is_finite()).then_some(())?;
    let Window { image, size, stride, padding, dilation, out } = *window;
    // The places that pixel `corner` is ever under, and at which stops.
    let meets = |i: usize, corner: usize, stops: usize| {
        let gap = |k: usize| (corner + padding[i]) as isize - (k * dilation[i]) as isize;
        let places =
            Vec::from_iter((0..size[i]).rev().filter(|&k| gap(k) % stride[i] as isize == 0));
        let firsts = Vec::from_iter(places.iter().map(|&k| gap(k) / stride[i] as isize));
        (places, Axis::new(out[i], 1, stops, &firsts))
    };
    let mut passes = Vec::new();
    for y in 0..stride[0].min(image[0]) {
        for x in 0..stride[1].min(image[1]) {
            let (ys, down) = meets(0, y, conv.band);
            let (xs, across) = meets(1, x, (image[1] - x).div_ceil(stride[1]));
            let planes = Planes::new(conv.filters, down, across);
            let steps = planes.patch_rows().into_iter().enumerate().map(|(i, row)| {
                let (filter, y, x) =
                    (i / xs.len() / ys.len(), i / xs.len() % ys.len(), i % xs.len());
                [filter * conv.channels * window.places() + ys[y] * size[1] + xs[x], row]
            });
            passes.push(Pass { steps: steps.collect(), planes, corner: [y, x] });
        }
    }
    let rows = Vec::from_iter((0..conv.channels).map(|channel| channel * window.places()));
    let zeros = vec![T::ZERO; rows.len()];
    Some(conv.slide([grad_out, weight], &rows, &zeros, &passes, [image, stride]))
}

/// The weight's gradient is grad_out · patchesᵀ, summed over the images. We find its transpose,
/// patches · grad_outᵀ, so that the smaller matrix is the one to be turned.
pub fn conv2d_back1<T: Float>(
    grad_out: &Array<T>,
    x: &Array<T>,
    window: &Window,
) -> Option<Array<T>> {
    let conv @ Conv { batch, filters, channels, band, .. } =
        Conv::new(x.size(0), grad_out.size(1), x.size(1), window)?;
    let (grad_out, x, planes) = (grad_out.contiguous(), x.contiguous(), conv.planes());
    let ([height, width], rows) = (window.out, planes.patch_rows());
    // The transpose is fastest into rows of whole registers.
    let wide = filters.next_multiple_of(8);
    let step = |stop| [stop / width * planes.pitch + stop % width, stop * wide];
    let steps = Vec::from_iter((0..band * width).map(step));
    let (bands, pitch) = (height.div_ceil(band), filters.next_multiple_of(OVERHANG));
    let groups = GROUPS.min(batch * bands);
    let mut sums = Array::from_elem([groups, rows.len(), pitch], T::ZERO);
    let parts = sums.as_mut_slice().chunks_mut(rows.len() * pitch).enumerate();
    kernel::for_each(conv.work(), parts, |(group, sum)| {
        let mut turned = Buffer::stale(steps.len() * wide + OVERHANG);
        turned.fill(T::ZERO);
        for task in group * batch * bands / groups..(group + 1) * batch * bands / groups {
            let (image, top) = (task / bands, task % bands * band);
            let steps = &steps[..band.min(height - top) * width];
            let grad = &grad_out.values()[(image * filters * height + top) * width..];
            let shape = [steps.len(), filters];
            kernel::transpose_into(grad, window.stops(), &mut turned, wide, shape);
            let a = &planes.copy(&x.values()[image * channels * window.area()..], top);
            let next = [&x, &grad_out].map(|x| conv.image_after(image, x));
            (conv.add)(Product { a, b: &turned, rows: &rows, steps, columns: filters, next }, sum);
        }
    });
    let shape = [filters, channels, window.size[0], window.size[1]];
    Some(sums.sum_over(0).slice(1, ..filters).t().reshape(shape))
}

/// The sizes of one convolution.
#[derive(Clone, Copy)]
struct Conv<T> {
    add: AddProduct<T>,
    window: Window,
    batch: usize,
    filters: usize,
    channels: usize,
    /// How many rows of stops are done at once.
    band: usize,
}

/// One product, which gives a grid of the result's pixels from `corner` on.
struct Pass {
    planes: Planes,
    /// For each term of a pixel's sum, its offset in the weights and in the planes.
    steps: Vec<[usize; 2]>,
    corner: [usize; 2],
}

impl<T: Float> Conv<T> {
    fn new(batch: usize, filters: usize, channels: usize, window: &Window) -> Option<Self> {
        on().filter(|()| ![batch, filters, channels, window.area()].contains(&0))?;
        let [height, width] = window.out;
        let depth = filters.max(channels * window.stride[0].min(window.size[0]));
        let most = (BAND / depth).max(128).div_ceil(width);
        let band = height.div_ceil(height.div_ceil(most));
        Some(Self { add: tuned()?, window: *window, batch, filters, channels, band })
    }

    fn work(&self) -> usize {
        let patches = self.batch * self.channels * self.window.places() * self.window.stops();
        patches.saturating_mul(self.filters.div_ceil(16))
    }

    /// The next image of a dense batch, if it is small enough to wait in the cache.
    fn image_after<'a>(&self, image: usize, x: &'a Array<T>) -> &'a [T] {
        let len = x.len() / self.batch;
        x.values().chunks(len).nth(image + 1).filter(|_| len <= BAND).unwrap_or_default()
    }

    /// The layout in which the window slides over the input.
    fn planes(&self) -> Planes {
        let Window { image, size, stride, padding, dilation, out } = self.window;
        let axis = |i: usize, stops: usize| {
            let firsts = (0..size[i]).map(|k| (k * dilation[i]) as isize - padding[i] as isize);
            Axis::new(image[i], stride[i], stops, &Vec::from_iter(firsts))
        };
        Planes::new(self.channels, axis(0, self.band), axis(1, out[1]))
    }

    /// Makes images of `height` by `width`, with a channel for each of the weight's `rows`.
    /// The pixels of one pass are `down` and `across` apart.
    fn slide(
        &self,
        arrays: [&Array<T>; 2],
        rows: &[usize],
        bias: &[T],
        passes: &[Pass],
        [[height, width], [down, across]]: [[usize; 2]; 2],
    ) -> Array<T> {
        let [x, weight] = arrays.map(Array::contiguous);
        let mut out = Buffer::stale(self.batch * rows.len() * height * width);
        // A task is one band of one image: a part of each of its channels.
        let band_height = (self.band * down).min(height);
        let bands = height.div_ceil(band_height);
        let mut tasks = Vec::from_iter((0..self.batch * bands).map(|_| Vec::new()));
        for (i, plane) in out.chunks_mut(height * width).enumerate() {
            let parts = plane.chunks_mut(band_height * width);
            parts.zip(&mut tasks[i / rows.len() * bands..]).for_each(|(part, to)| to.push(part));
        }
        kernel::for_each(self.work(), tasks.into_iter().enumerate(), |(task, mut parts)| {
            let image = &x.values()[task / bands * (x.len() / self.batch)..];
            let next = [self.image_after(task / bands, &x), &[]];
            for Pass { planes, steps, corner: [top, left] } in passes {
                let lines = (parts[0].len() / width).saturating_sub(*top).div_ceil(down);
                let line = (width - left).div_ceil(across);
                let columns = lines.saturating_sub(1) * planes.pitch + line;
                let pitch = columns.next_multiple_of(OVERHANG);
                let mut sums = Buffer::stale(rows.len() * pitch);
                sums.chunks_mut(pitch).zip(bias).for_each(|(sums, &bias)| sums.fill(bias));
                let b = &planes.copy(image, task % bands * self.band);
                let a = weight.values();
                (self.add)(Product { a, b, rows, steps, columns, next }, &mut sums);
                for (part, sums) in parts.iter_mut().zip(sums.chunks(pitch)) {
                    for y in 0..lines {
                        let to = &mut part[(top + y * down) * width + left..];
                        spread(across, &sums[y * planes.pitch..][..line], to);
                    }
                }
            }
        });
        Array::from_buffer(out, &[self.batch, rows.len(), height, width])
    }
}

#[inline(always)]
fn spread<T: Copy>(step: usize, from: &[T], to: &mut [T]) {
    match step {
        1 => to[..from.len()].copy_from_slice(from),
        _ => from.iter().enumerate().for_each(|(i, &value)| to[i * step] = value),
    }
}
