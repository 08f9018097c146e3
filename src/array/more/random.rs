//! Random arrays.

use super::*;

impl Array<f32> {
    /// Uniform numbers from 0 up to, but not including, 1.
    #[track_caller]
    pub fn rand(shape: impl Ints, rng: &mut Rng) -> Self {
        // 24 bits, which an f32 holds exactly. With more, rounding could give 1.
        Self::draw("rand", shape, rng, |rng| rng.below(1 << 24) as f32 / (1 << 24) as f32)
    }

    /// Numbers from the standard normal distribution.
    #[track_caller]
    pub fn randn(shape: impl Ints, rng: &mut Rng) -> Self {
        Self::draw("randn", shape, rng, |rng| rng.normal() as f32)
    }
}

impl Array<usize> {
    /// Whole numbers in `0..limit`.
    #[track_caller]
    pub fn randint(limit: usize, shape: impl Ints, rng: &mut Rng) -> Self {
        assert!(limit > 0, "randint: there is no number below 0 to choose");
        Self::generate("randint", shape, |_| rng.below(limit))
    }

    /// The numbers `0..n` in a random order.
    #[doc(alias = "permutation")]
    pub fn randperm(n: usize, rng: &mut Rng) -> Self {
        let mut order = Self::from(0..n);
        rng.shuffle(order.as_mut_slice());
        order
    }
}

impl<T: Float> Array<T> {
    /// Uniform numbers between `low` and `high`, of any float type.
    #[track_caller]
    pub fn uniform(shape: impl Ints, low: f64, high: f64, rng: &mut Rng) -> Self {
        Self::draw("uniform", shape, rng, |rng| T::from_f64(low + (high - low) * rng.uniform()))
    }

    /// Normally distributed numbers, of any float type.
    #[track_caller]
    pub fn normal(shape: impl Ints, mean: f64, std: f64, rng: &mut Rng) -> Self {
        Self::draw("normal", shape, rng, |rng| T::from_f64(mean + std * rng.normal()))
    }

    #[track_caller]
    fn draw(op: &str, shape: impl Ints, rng: &mut Rng, next: impl Fn(&mut Rng) -> T) -> Self {
        if rng.is_for_loading {
            return Self::undrawn(&resolve_shape::<T>(op, &shape.ints()));
        }
        Self::generate(op, shape, |_| next(rng))
    }

    /// What [`Rng::for_loading`] gives: one NaN, seen as a whole array.
    pub(crate) fn undrawn(shape: &[usize]) -> Self {
        Self::scalar(T::from_f64(f64::NAN)).expand_to(shape)
    }

    pub(crate) fn is_undrawn(&self) -> bool {
        self.strides().iter().all(|&step| step == 0) && self.iter().next().is_some_and(T::is_nan)
    }

    /// Draws one index from each row of weights along the last axis, which the result lacks.
    /// The weights need not add up to 1.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let certain = Array::new([[0.0, 3.0, 0.0], [1.0, 0.0, 0.0]]);
    /// assert_eq!(certain.sample_categorical(&mut Rng::new(0)).to_vec(), [1, 0]);
    /// ```
    ///
    /// # Panics
    /// If a weight is negative or not finite, or a row has no positive weight.
    #[doc(alias = "multinomial")]
    #[track_caller]
    pub fn sample_categorical(&self, rng: &mut Rng) -> Array<usize> {
        let Some((&classes @ 1.., rows)) = self.shape().split_last() else {
            panic!("sample_categorical: shape {:?} has no last axis of weights", self.shape())
        };
        let mut choices = Vec::new();
        for weights in self.cast::<f64>().values().chunks(classes) {
            let total: f64 = weights.iter().sum();
            assert!(
                total > 0.0 && total.is_finite() && weights.iter().all(|&weight| weight >= 0.0),
                "sample_categorical: the weights in row {} must be finite, not negative and not all zero",
                choices.len()
            );
            // Lay the weights end to end, and see which one a random point falls on.
            let (point, mut reached) = (rng.uniform(), 0.0);
            let passed = weights.iter().take_while(|&weight| {
                reached += weight;
                reached / total <= point
            });
            choices.push(passed.count());
        }
        Array::from_vec(choices, rows)
    }
}
