//! Softmax and its relatives.
//!
//! eˣ overflows an f32 from x = 89 on. Subtracting each row's maximum first changes no softmax,
//! because the factor e⁻ᵐᵃˣ cancels, and it leaves no exponent above 0.

use super::math::larger;
use super::{Array, Axes, Int, keepdim, resolve_axis, set_each};
use crate::float::Float;
use crate::kernel::{self, fold_row};

impl<T: Float> Array<T> {
    /// eˣ / Σeˣ along `axis`: scores turned into probabilities.
    #[track_caller]
    pub fn softmax(&self, axis: impl Int) -> Self {
        self.map_rows(
            resolve_axis("softmax", axis, self.shape()),
            #[inline(always)]
            |row, out| {
                let (_, total) = shifted_exp(row, out);
                let scale = T::ONE / total;
                set_each(out, |_, e| e * scale);
            },
        )
    }

    /// x − ln Σeˣ along `axis`: the logarithm of [`softmax`](Self::softmax), finite even where
    /// the probability rounds to zero.
    #[track_caller]
    pub fn log_softmax(&self, axis: impl Int) -> Self {
        self.map_rows(
            resolve_axis("log_softmax", axis, self.shape()),
            #[inline(always)]
            |row, out| {
                let (max, total) = shifted_exp(row, out);
                let log_total = total.ln();
                set_each(out, |i, _| (row[i] - max) - log_total);
            },
        )
    }

    /// ln Σeˣ of all elements, as a 0-d array.
    pub fn logsumexp(&self) -> Self {
        self.logsumexp_over(..)
    }

    /// ln Σeˣ along `axes`, without overflow.
    #[track_caller]
    pub fn logsumexp_over(&self, axes: impl Axes) -> Self {
        let axes = axes.resolve("logsumexp", self.shape());
        if self.is_empty() {
            return self.sum_over(&axes).log();
        }
        // An infinite maximum would give ∞ − ∞. Such a row needs no shift.
        let shift =
            self.max_over(keepdim(&axes)).map(|max| if max.is_finite() { max } else { T::ZERO });
        let shifted = (self - &shift).exp().sum_over(&axes).log();
        &shifted + shift.reshape(shifted.shape())
    }

    /// Calls `f(row, out)` on each row along `axis`, to fill the same row of the result.
    /// A row stays in the cache through all of `f`'s passes over it.
    pub(crate) fn map_rows(&self, axis: usize, f: impl Fn(&[T], &mut [T]) + Sync) -> Self {
        Self::zip_rows(
            [self],
            axis,
            #[inline(always)]
            |[row], out| f(row, out),
        )
    }

    /// [`map_rows`](Self::map_rows) for several arrays of one shape.
    pub(crate) fn zip_rows<const N: usize>(
        arrays: [&Self; N],
        axis: usize,
        f: impl Fn([&[T]; N], &mut [T]) + Sync,
    ) -> Self {
        let arrays = arrays.map(|array| array.transpose(axis, -1).contiguous());
        let (values, width) = (arrays.each_ref().map(Self::values), arrays[0].size(-1));
        let out = kernel::fill_rows(
            [arrays[0].len() / width.max(1), width],
            2 * width,
            #[inline(always)]
            |i, out| f(std::array::from_fn(|k| &values[k][i * width..][..out.len()]), out),
        );
        Self::from_buffer(out, arrays[0].shape()).transpose(axis, -1)
    }
}

/// Sets `out` to e^(x − max), and returns the maximum and the sum of `out`.
#[inline(always)]
fn shifted_exp<T: Float>(row: &[T], out: &mut [T]) -> (T, T) {
    let max = fold_row(row, larger);
    T::exp_into(row, max, out);
    (max, fold_row(out, T::add))
}
