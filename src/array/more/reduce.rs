//! The other reductions: minima, products, spreads, truth, and sums of integers.

use super::*;

impl<T: Element> Array<T> {
    /// The smallest element, as a 0-d array. NaN wins.
    #[track_caller]
    pub fn min(&self) -> Self {
        self.min_over(..)
    }

    /// The smallest elements along `axes`. NaN wins.
    #[doc(alias = "amin")]
    #[track_caller]
    pub fn min_over(&self, axes: impl Axes) -> Self {
        self.reduce(&resolve_choice("min", &axes, self.shape()), T::default(), smaller)
    }

    /// Where the first smallest element is; otherwise like [`argmax`](Self::argmax).
    #[track_caller]
    pub fn argmin(&self, axes: impl Axes) -> Array<usize> {
        self.arg_of(&resolve_choice("argmin", &axes, self.shape()), T::lt)
    }

    /// Adds in a wider type, and panics where a total would wrap round.
    #[track_caller]
    pub(crate) fn sum_of_integers(&self, axes: &Reduction, (widen, narrow): Widening<T>) -> Self {
        let (shape, mut totals) = (axes.out_shape(self.shape()), Vec::new());
        let rows = self.permute_to(&axes.reduced_last(self.ndim()));
        let (mut values, count) = (rows.iter(), axes.count(self.shape()));
        for _ in 0..shape.iter().product() {
            let total = values.by_ref().take(count).map(widen).sum();
            let Some(total) = narrow(total) else {
                panic!(
                    "sum: the total {total} does not fit in {}; cast first, as in `.cast::<i64>().sum()`",
                    std::any::type_name::<T>()
                )
            };
            totals.push(total);
        }
        Self::from_vec(totals, &shape[..])
    }
}

impl<T: Float> Array<T> {
    /// The product of all elements, as a 0-d array.
    pub fn prod(&self) -> Self {
        self.prod_over(..)
    }

    /// The products along `axes`.
    #[track_caller]
    pub fn prod_over(&self, axes: impl Axes) -> Self {
        self.reduce(&axes.resolve("prod", self.shape()), T::ONE, T::mul)
    }

    /// The variance of all elements; see [`var_over`](Self::var_over).
    pub fn var(&self, correction: usize) -> Self {
        self.var_over(.., correction)
    }

    /// The variances along `axes`: Σ(x − mean)² / (n − `correction`). A correction of 0 gives the
    /// population variance, and 1, PyTorch's default, the sample variance.
    #[track_caller]
    pub fn var_over(&self, axes: impl Axes, correction: usize) -> Self {
        let axes = axes.resolve("var", self.shape());
        // Centre first. The shortcut, mean(x²) − mean(x)², cancels away every digit of a large x.
        // And centre twice, since a large mean is rounded: equal elements must give exactly 0.
        let near = self - self.mean_over(keepdim(&axes));
        let squares = (&near - near.mean_over(keepdim(&axes))).powf(2.0);
        squares.sum_over(&axes) / axes.count(self.shape()).saturating_sub(correction) as f64
    }

    /// The standard deviation of all elements: the square root of [`var`](Self::var).
    pub fn std(&self, correction: usize) -> Self {
        self.var(correction).sqrt()
    }

    /// The standard deviations along `axes`: the square root of [`var_over`](Self::var_over).
    #[track_caller]
    pub fn std_over(&self, axes: impl Axes, correction: usize) -> Self {
        self.var_over(&axes.resolve("std", self.shape()), correction).sqrt()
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
        let shift = self.max_over(keepdim(&axes)).map(|x| if x.is_finite() { x } else { T::ZERO });
        let shifted = (self - &shift).exp().sum_over(&axes).log();
        &shifted + shift.reshape(shifted.shape())
    }
}

impl Array<bool> {
    /// Whether every element is true.
    pub fn all(&self) -> bool {
        self.iter().all(|x| x)
    }

    /// Whether some element is true.
    pub fn any(&self) -> bool {
        self.iter().any(|x| x)
    }

    /// How many elements are true.
    pub fn count_nonzero(&self) -> usize {
        self.iter().filter(|&x| x).count()
    }

    /// Whether every element along `axes` is true.
    #[track_caller]
    pub fn all_over(&self, axes: impl Axes) -> Self {
        self.reduce(&axes.resolve("all", self.shape()), true, |a, b| a & b)
    }

    /// Whether some element along `axes` is true.
    #[track_caller]
    pub fn any_over(&self, axes: impl Axes) -> Self {
        self.reduce(&axes.resolve("any", self.shape()), false, |a, b| a | b)
    }
}
