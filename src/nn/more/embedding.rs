//! A learned vector for each token.

use crate::nn::common::*;

/// A table of vectors. Token numbers of shape `[…]` give vectors of shape `[…, width]`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Embedding<T: Float = f32> {
    /// Of shape `[tokens, width]`.
    pub weight: Parameter<T>,
}

impl Embedding {
    /// A table drawn from the standard normal distribution.
    #[track_caller]
    pub fn new(tokens: usize, width: usize, rng: &mut Rng) -> Self {
        Self { weight: Parameter::new(Array::randn([tokens, width], rng)) }
    }
}

impl<T: Float> Embedding<T> {
    /// A separate copy in another float type.
    pub fn cast<U: Float>(&self) -> Embedding<U> {
        Embedding { weight: self.weight.cast() }
    }
}

impl<T: Float> Module<T, Array<usize>> for Embedding<T> {
    fn forward(&self, tokens: &Array<usize>) -> Tensor<T> {
        self.weight.tensor().getitem(tokens)
    }

    fn parameters(&self) -> Parameters<T> {
        Parameters::new().parameter("weight", &self.weight)
    }

    fn describe(&self) -> String {
        let weight = self.weight.array();
        format!("Embedding({} → {})", weight.size(0), weight.size(-1))
    }
}
