//! Seeded random numbers. There is no global generator: whatever is random takes an [`Rng`].

/// A seeded generator: Blackman and Vigna's xoshiro256++. It is not for cryptography.
///
/// ```
/// # use ndgrad::prelude::*;
/// let (mut a, mut b) = (Rng::new(7), Rng::new(7));
/// assert_eq!(a.below(100), b.below(100));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rng {
    state: [u64; 4],
    pub(crate) is_for_loading: bool,
}

impl Rng {
    /// A generator whose numbers depend on `seed` alone.
    pub fn new(mut seed: u64) -> Self {
        // SplitMix64 spreads the seed over the state, so that nearby seeds give unrelated numbers.
        let state = [(); 4].map(|()| {
            seed = seed.wrapping_add(0x9e37_79b9_7f4a_7c15);
            let z = (seed ^ (seed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
            let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
            z ^ (z >> 31)
        });
        Self { state, is_for_loading: false }
    }

    /// A generator with which to build a model whose weights will be
    /// [loaded](crate::checkpoint#large-models). An array of floats that is drawn from it is all
    /// NaN, and takes no time or memory. Its other numbers, such as a dropout's seed, are random.
    #[doc(alias = "skip_init", alias = "meta")]
    #[must_use]
    pub fn for_loading(&mut self) -> Self {
        Self { is_for_loading: true, ..Self::new(self.next_u64()) }
    }

    pub(crate) fn state(&self) -> [u64; 4] {
        self.state
    }

    /// `None` for the all-zero state, which no seed gives and which would yield zeros for ever.
    pub(crate) fn from_state(state: [u64; 4]) -> Option<Self> {
        (state != [0; 4]).then_some(Self { state, is_for_loading: false })
    }

    /// 64 random bits.
    pub fn next_u64(&mut self) -> u64 {
        let [a, b, c, d] = self.state;
        self.state = [a ^ b ^ d, a ^ b ^ c, a ^ c ^ (b << 17), (b ^ d).rotate_left(45)];
        a.wrapping_add(d).rotate_left(23).wrapping_add(a)
    }

    /// A number from 0 up to, but not including, 1.
    pub fn uniform(&mut self) -> f64 {
        (self.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// A number from the standard normal distribution, by Marsaglia's polar method.
    pub fn normal(&mut self) -> f64 {
        loop {
            let [x, y] = [(); 2].map(|()| 2.0 * self.uniform() - 1.0);
            let square = x * x + y * y;
            if square > 0.0 && square < 1.0 {
                return x * (-2.0 * square.ln() / square).sqrt();
            }
        }
    }

    /// A whole number in `0..limit`.
    ///
    /// # Panics
    /// If `limit` is 0.
    #[track_caller]
    pub fn below(&mut self, limit: usize) -> usize {
        assert!(limit > 0, "below: there is no number below 0 to choose");
        ((u128::from(self.next_u64()) * limit as u128) >> 64) as usize
    }

    /// Puts `items` in a random order (Fisher and Yates).
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_published_sequences() {
        // By hand, the first is ((1 + 4) << 23) + 1.
        let mut rng = Rng::from_state([1, 2, 3, 4]).unwrap();
        let first = [(); 4].map(|()| rng.next_u64());
        assert_eq!(first, [41943041, 58720359, 3588806011781223, 3591011842654386]);
        assert_eq!(Rng::new(0).state()[0], 0xe220_a839_7b1d_cdaf);
    }
}
