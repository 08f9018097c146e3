//! Convolution, as a matrix product.
//!
//! *Unfolding* an image writes what the window sees at each stop as one column of a matrix of
//! patches. Then `out = weight · patches`, and both gradients are those of a matmul. The patches
//! are many times larger than the image, so they are made for one image at a time, used while
//! they are in the cache, and made again for the backward pass.

use super::common::*;
use super::matmul::checked_bias;
use crate::array::{best_multiply, checked_len};
use crate::kernel::matmul::{Matrix, Onto};
use crate::kernel::{self, Buffer, Window, vectorized};

/// The batch is cut into at most this many groups, whatever the number of threads.
const GROUPS: usize = 16;

/// Slides the filters in `weight`, `[filters, channels, height, width]`, over the images in `x`,
/// `[batch, channels, height, width]`. As in PyTorch, the filters are not flipped.
///
/// `stride` and `padding` are each one number, or `[vertical, horizontal]`.
///
/// ```
/// # use ndgrad::{nn::conv2d, prelude::*};
/// let (x, weight) = (Tensor::new([[[[1.0, 2.0, 3.0]]]]), Tensor::new([[[[1.0, 10.0]]]]));
/// assert_eq!(conv2d(&x, &weight, None, 1, 0).to_vec(), [21.0, 32.0]);
/// ```
#[track_caller]
pub fn conv2d<T: Float>(
    x: &Tensor<T>,
    weight: &Tensor<T>,
    bias: Option<&Tensor<T>>,
    stride: impl Ints,
    padding: impl Ints,
) -> Tensor<T> {
    let conv = Conv::new(x.shape(), weight.shape(), stride, padding);
    let out = conv.forward(x.array(), weight.array(), checked_bias("conv2d", bias, weight));
    let mut back = BackFuncs::new();
    back.add(0, move |grad_out, _, args| conv.input_grad(grad_out, args[0], args[1]));
    back.add(1, move |grad_out, _, args| conv.weight_grad(grad_out, args[0], args[1]));
    back.add(2, |grad_out, _, _| grad_out.sum_over([0, 2, 3]));
    let args = Vec::from_iter([x, weight].into_iter().chain(bias));
    wrap_forward_fn(
        "conv2d",
        args,
        &[("stride", &conv.window.stride), ("padding", &conv.window.padding)],
        out,
        back,
    )
}

/// The sizes of one convolution.
#[derive(Clone, Copy)]
struct Conv {
    window: Window,
    batch: usize,
    channels: usize,
    filters: usize,
    /// The number of values in one image, and in one patch.
    image_len: usize,
    patch_len: usize,
    /// How many places the window stops at.
    stops: usize,
}

impl Conv {
    #[track_caller]
    fn new(x: &[usize], weight: &[usize], stride: impl Ints, padding: impl Ints) -> Self {
        assert!(
            x.len() == 4 && weight.len() == 4 && x[1] == weight[1] && !weight.contains(&0),
            "conv2d: input shape {x:?} does not fit weight shape {weight:?}: they must be \
             [batch, channels, height, width] and a non-empty [filters, channels, height, width]"
        );
        let window = window("conv2d", x, &weight[2..], stride, padding);
        let [image_len, patch_len] = [x, weight].map(|shape| shape[1..].iter().product());
        checked_len::<f64>(
            "conv2d",
            &[x[0], weight[0].max(patch_len), window.out[0], window.out[1]],
        );
        let stops = window.out[0] * window.out[1];
        Self {
            window,
            batch: x[0],
            channels: x[1],
            filters: weight[0],
            image_len,
            patch_len,
            stops,
        }
    }

    /// out = weight · patches + bias.
    fn forward<T: Float>(
        &self,
        x: &Array<T>,
        weight: &Array<T>,
        bias: Option<Array<T>>,
    ) -> Array<T> {
        let (x, weight, out_len) = (x.contiguous(), weight.contiguous(), self.filters * self.stops);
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
                best_multiply()(weight, patches, onto, out);
            }
        });
        Array::from_buffer(out, &[self.batch, self.filters, self.window.out[0], self.window.out[1]])
    }

    /// The patches' gradient is weightᵀ · grad_out. A pixel is in many patches, so folding adds them up.
    fn input_grad<T: Float>(
        &self,
        grad_out: &Array<T>,
        x: &Array<T>,
        weight: &Array<T>,
    ) -> Array<T> {
        let (grad_out, weight) = (grad_out.contiguous(), weight.flatten(1, -1).t().contiguous());
        let weight_t = Matrix::dense(weight.values(), [self.patch_len, self.filters]);
        let mut grad = Buffer::stale(x.len());
        self.for_each_group(
            &mut grad,
            self.group_size() * self.image_len,
            |images, grad, patches| {
                for (image, grad) in images.zip(grad.chunks_mut(self.image_len)) {
                    best_multiply()(weight_t, self.part_of(&grad_out, image), Onto::Zero, patches);
                    grad.fill(T::ZERO);
                    vectorized(
                        #[inline(always)]
                        || self.window.fold(self.channels, patches, grad),
                    );
                }
            },
        );
        Array::from_buffer(grad, x.shape())
    }

    /// The weight's gradient is grad_out · patchesᵀ, summed over the images. We find its
    /// transpose, patches · grad_outᵀ, so that the smaller matrix is the one to be turned.
    fn weight_grad<T: Float>(
        &self,
        grad_out: &Array<T>,
        x: &Array<T>,
        weight: &Array<T>,
    ) -> Array<T> {
        let (grad_out, x) = (grad_out.contiguous(), x.contiguous());
        let groups = self.batch.div_ceil(self.group_size());
        let mut sums = Array::from_elem([groups, self.patch_len, self.filters], T::ZERO);
        self.for_each_group(sums.as_mut_slice(), weight.len(), |images, sum, patches| {
            for image in images {
                best_multiply()(
                    self.unfold(&x, image, patches),
                    self.part_of(&grad_out, image).t(),
                    Onto::Output,
                    sum,
                );
            }
        });
        sums.sum_over(0).t().reshape(weight.shape())
    }

    fn group_size(&self) -> usize {
        self.batch.div_ceil(GROUPS).max(1)
    }

    /// Calls `work(images, part of out, room for patches)` for each group, on several threads.
    fn for_each_group<T: Float>(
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

    fn unfold<'a, T: Float>(
        &self,
        x: &Array<T>,
        image: usize,
        patches: &'a mut [T],
    ) -> Matrix<'a, T> {
        let image = &x.values()[image * self.image_len..][..self.image_len];
        vectorized(
            #[inline(always)]
            || self.window.unfold(self.channels, image, patches),
        );
        Matrix::dense(patches, [self.patch_len, self.stops])
    }

    /// One image's part of `grad_out`.
    fn part_of<'a, T: Float>(&self, grad_out: &'a Array<T>, image: usize) -> Matrix<'a, T> {
        Matrix::dense(
            &grad_out.values()[image * self.filters * self.stops..],
            [self.filters, self.stops],
        )
    }
}

/// Checks that a window fits images of `shape`, and counts its stops.
#[track_caller]
pub(super) fn window(
    op: &str,
    shape: &[usize],
    size: impl Ints,
    stride: impl Ints,
    padding: impl Ints,
) -> Window {
    let &[_, _, height, width] = shape else {
        panic!("{op}: shape {shape:?} must be [batch, channels, height, width]")
    };
    let (size, stride) = (pair(op, "window size", size, 1), pair(op, "stride", stride, 1));
    let (image, padding) = ([height, width], pair(op, "padding", padding, 0));
    let stops = |i: usize| Some((image[i] + 2 * padding[i]).checked_sub(size[i])? / stride[i] + 1);
    let (Some(down), Some(across)) = (stops(0), stops(1)) else {
        panic!(
            "{op}: a window of {size:?} is larger than the images of shape {shape:?} with padding {padding:?}"
        )
    };
    Window { image, size, stride, padding, out: [down, across] }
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
