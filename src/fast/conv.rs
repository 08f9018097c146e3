//! Convolution. The patches are many times larger than the image, so they are made for one image
//! at a time, and used while they are in the cache.

use super::on;
use crate::array::{Array, Window};
use crate::float::Float;
use crate::kernel::matmul::{Matrix, Multiply, Onto, tuned};
use crate::kernel::{self, Buffer, vectorized};

/// The batch is cut into at most this many groups, whatever the number of threads.
const GROUPS: usize = 16;

pub fn conv2d<T: Float>(
    x: &Array<T>,
    weight: &Array<T>,
    bias: Option<&Array<T>>,
    window: &Window,
) -> Option<Array<T>> {
    Some(Conv::new(x.size(0), weight.shape(), window)?.forward(x, weight, bias))
}

pub fn conv2d_back0<T: Float>(
    grad_out: &Array<T>,
    weight: &Array<T>,
    window: &Window,
) -> Option<Array<T>> {
    Some(Conv::new(grad_out.size(0), weight.shape(), window)?.input_grad(grad_out, weight))
}

pub fn conv2d_back1<T: Float>(
    grad_out: &Array<T>,
    x: &Array<T>,
    window: &Window,
) -> Option<Array<T>> {
    let weight = [grad_out.size(1), x.size(1), window.size[0], window.size[1]];
    Some(Conv::new(x.size(0), &weight, window)?.weight_grad(grad_out, x).reshape(weight))
}

impl From<&Window> for kernel::Window {
    fn from(&Window { image, size, stride, padding, dilation, out }: &Window) -> Self {
        Self { image, size, stride, padding, dilation, out }
    }
}

/// The sizes of one convolution.
struct Conv<T> {
    multiply: Multiply<T>,
    window: kernel::Window,
    batch: usize,
    channels: usize,
    filters: usize,
    /// The number of values in one image, and in one patch.
    image_len: usize,
    patch_len: usize,
    /// How many places the window stops at.
    stops: usize,
}

impl<T: Float> Conv<T> {
    fn new(batch: usize, weight: &[usize], window: &Window) -> Option<Self> {
        on()?;
        let (filters, channels) = (weight[0], weight[1]);
        Some(Self {
            multiply: tuned()?,
            window: window.into(),
            batch,
            channels,
            filters,
            image_len: channels * window.area(),
            patch_len: channels * window.places(),
            stops: window.stops(),
        })
    }

    /// out = weight · patches + bias.
    fn forward(&self, x: &Array<T>, weight: &Array<T>, bias: Option<&Array<T>>) -> Array<T> {
        let (x, weight, out_len) = (x.contiguous(), weight.contiguous(), self.filters * self.stops);
        let bias = bias.map(Array::contiguous);
        let weight = Matrix::dense(weight.values(), [self.filters, self.patch_len]);
        let mut out = Buffer::stale(self.batch * out_len);
        self.for_each_group(&mut out, self.group_size() * out_len, |images, out, patches| {
            for (image, out) in images.zip(out.chunks_mut(out_len)) {
                let patches = self.unfold(&x, image, patches);
                let onto = bias.as_ref().map_or(Onto::Zero, |bias| {
                    out.chunks_mut(self.stops)
                        .zip(bias.values())
                        .for_each(|(row, &bias)| row.fill(bias));
                    Onto::Output
                });
                (self.multiply)(weight, patches, onto, out);
            }
        });
        Array::from_buffer(out, &[self.batch, self.filters, self.window.out[0], self.window.out[1]])
    }

    /// The patches' gradient is weightᵀ · grad_out. A pixel is in many patches, so folding adds them up.
    fn input_grad(&self, grad_out: &Array<T>, weight: &Array<T>) -> Array<T> {
        let (grad_out, weight) = (grad_out.contiguous(), weight.flatten(1, -1).t().contiguous());
        let weight_t = Matrix::dense(weight.values(), [self.patch_len, self.filters]);
        let mut grad = Buffer::stale(self.batch * self.image_len);
        self.for_each_group(
            &mut grad,
            self.group_size() * self.image_len,
            |images, grad, patches| {
                for (image, grad) in images.zip(grad.chunks_mut(self.image_len)) {
                    (self.multiply)(weight_t, self.part_of(&grad_out, image), Onto::Zero, patches);
                    grad.fill(T::ZERO);
                    vectorized(
                        #[inline(always)]
                        || self.window.fold(self.channels, patches, grad),
                    );
                }
            },
        );
        Array::from_buffer(
            grad,
            &[self.batch, self.channels, self.window.image[0], self.window.image[1]],
        )
    }

    /// The weight's gradient is grad_out · patchesᵀ, summed over the images. We find its
    /// transpose, patches · grad_outᵀ, so that the smaller matrix is the one to be turned.
    fn weight_grad(&self, grad_out: &Array<T>, x: &Array<T>) -> Array<T> {
        let (grad_out, x) = (grad_out.contiguous(), x.contiguous());
        let groups = self.batch.div_ceil(self.group_size());
        let mut sums = Array::from_elem([groups, self.patch_len, self.filters], T::ZERO);
        self.for_each_group(
            sums.as_mut_slice(),
            self.patch_len * self.filters,
            |images, sum, patches| {
                for image in images {
                    (self.multiply)(
                        self.unfold(&x, image, patches),
                        self.part_of(&grad_out, image).t(),
                        Onto::Output,
                        sum,
                    );
                }
            },
        );
        sums.sum_over(0).t()
    }

    fn group_size(&self) -> usize {
        self.batch.div_ceil(GROUPS).max(1)
    }

    /// Calls `work(images, part of out, room for patches)` for each group, on several threads.
    fn for_each_group(
        &self,
        out: &mut [T],
        part_len: usize,
        work: impl Fn(std::ops::Range<usize>, &mut [T], &mut [T]) + Sync,
    ) {
        let parts = out.chunks_mut(part_len.max(1)).zip((0..self.batch).step_by(self.group_size()));
        kernel::for_each(self.batch * self.patch_len * self.stops, parts, |(part, first)| {
            let mut patches = Buffer::stale(self.patch_len * self.stops);
            patches.fill(T::ZERO); // The padding, which unfolding never writes to.
            work(first..self.batch.min(first + self.group_size()), part, &mut patches);
        });
    }

    fn unfold<'a>(&self, x: &Array<T>, image: usize, patches: &'a mut [T]) -> Matrix<'a, T> {
        let image = &x.values()[image * self.image_len..][..self.image_len];
        vectorized(
            #[inline(always)]
            || self.window.unfold(self.channels, image, patches),
        );
        Matrix::dense(patches, [self.patch_len, self.stops])
    }

    /// One image's part of `grad_out`.
    fn part_of<'a>(&self, grad_out: &'a Array<T>, image: usize) -> Matrix<'a, T> {
        Matrix::dense(
            &grad_out.values()[image * self.filters * self.stops..],
            [self.filters, self.stops],
        )
    }
}
