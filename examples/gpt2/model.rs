//! GPT-2, with a KV cache. The parameters have the names that OpenAI gave them.
//!
//! A token attends only to those before it, so its keys and values never change as the text grows.
//! The *KV cache* keeps them, and then each step runs the network on the new token alone.

use ndgrad::nn::{AttentionMask, attention_with, linear};
use ndgrad::prelude::*;

/// The share of a token's vector that each head of attention gets.
pub const HEAD_WIDTH: usize = 64;

/// What sets one GPT-2 apart from another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sizes {
    /// The number of different tokens.
    pub vocabulary: usize,
    /// The most tokens that the model can read.
    pub context: usize,
    /// The length of the vector that stands for each token.
    pub width: usize,
    /// The width inside a block's two-layer perceptron.
    pub hidden: usize,
    /// The number of blocks.
    pub depth: usize,
}

/// For each block, the keys and the values of the tokens so far, both `[heads, time, HEAD_WIDTH]`.
pub struct Cache(Vec<[Tensor; 2]>);

impl Cache {
    /// The cache of a text with no tokens yet.
    pub fn new(sizes: Sizes) -> Self {
        let nothing = Tensor::zeros([sizes.width / HEAD_WIDTH, 0, HEAD_WIDTH]);
        Self(vec![[nothing.clone(), nothing]; sizes.depth])
    }

    /// How many tokens the model has read.
    pub fn time(&self) -> usize {
        self.0[0][0].size(1)
    }
}

/// The network, which scores every token as the next of a text.
pub struct Gpt2 {
    /// Its sizes.
    pub sizes: Sizes,
    token: Embedding,
    position: Embedding,
    blocks: Vec<Block>,
    norm: LayerNorm,
}

impl Gpt2 {
    /// A model that waits for its weights to be loaded.
    pub fn new(sizes: Sizes) -> Self {
        // To draw a hundred million numbers, only to load others over them, would double the memory.
        let rng = &mut Rng::new(0).for_loading();
        Self {
            sizes,
            token: Embedding::new(sizes.vocabulary, sizes.width, rng),
            position: Embedding::new(sizes.context, sizes.width, rng),
            blocks: (0..sizes.depth).map(|_| Block::new(sizes, rng)).collect(),
            norm: LayerNorm::new(sizes.width),
        }
    }

    /// Reads `tokens`, which follow those in `cache`. Returns the logits of the token after them.
    pub fn read(&self, tokens: &[usize], cache: &mut Cache) -> Array {
        let _no_grad = NoGrad::new();
        let positions = Array::from(cache.time()..cache.time() + tokens.len());
        let mut x = self.token.forward(&Array::from(tokens)) + self.position.forward(&positions);
        for (block, past) in self.blocks.iter().zip(&mut cache.0) {
            x = block.forward(&x, past);
        }
        // Tied weights: a token's logit is the dot product with the vector that it came in as.
        let last = self.norm.forward(&x.select(0, -1));
        linear(&last, &self.token.weight.tensor(), None).array().clone()
    }

    /// Every weight, by name.
    pub fn parameters(&self) -> Parameters {
        Parameters::new()
            .child("wte", &self.token)
            .child("wpe", &self.position)
            .groups("h", self.blocks.iter().map(Block::parameters))
            .child("ln_f", &self.norm)
            .child("lm_head", &self.token)
    }
}

/// Attention and then a perceptron, each added to its input, `[time, width]`.
struct Block {
    norm1: LayerNorm,
    qkv: Linear,
    proj: Linear,
    norm2: LayerNorm,
    up: Linear,
    down: Linear,
}

impl Block {
    fn new(Sizes { width, hidden, .. }: Sizes, rng: &mut Rng) -> Self {
        Self {
            norm1: LayerNorm::new(width),
            qkv: Linear::new(width, 3 * width, rng),
            proj: Linear::new(width, width, rng),
            norm2: LayerNorm::new(width),
            up: Linear::new(width, hidden, rng),
            down: Linear::new(hidden, width, rng),
        }
    }

    fn forward(&self, x: &Tensor, past: &mut [Tensor; 2]) -> Tensor {
        let x = x + self.attend(&self.norm1.forward(x), past);
        &x + self.down.forward(&self.up.forward(&self.norm2.forward(&x)).gelu())
    }

    fn attend(&self, x: &Tensor, [keys, values]: &mut [Tensor; 2]) -> Tensor {
        let qkv = self.qkv.forward(x).reshape([x.size(0), 3, keys.size(0), HEAD_WIDTH]);
        let [query, key, value] = [0, 1, 2].map(|i| qkv.select(1, i).transpose(0, 1));
        *keys = Tensor::concat([&*keys, &key], 1);
        *values = Tensor::concat([&*values, &value], 1);
        let mixed = attention_with(&query, keys, values, &AttentionMask::new().causal());
        self.proj.forward(&mixed.transpose(0, 1).reshape(x.shape()))
    }

    fn parameters(&self) -> Parameters {
        Parameters::new()
            .child("ln_1", &self.norm1)
            .child("attn.c_attn", &self.qkv)
            .child("attn.c_proj", &self.proj)
            .child("ln_2", &self.norm2)
            .child("mlp.c_fc", &self.up)
            .child("mlp.c_proj", &self.down)
    }
}
