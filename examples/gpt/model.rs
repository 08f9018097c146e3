//! A decoder-only transformer: GPT-2's design, at a size for a CPU.

use ndgrad::prelude::*;

/// The most characters that the model sees at once.
pub const CONTEXT: usize = 64;
/// The length of the vector that stands for each character.
const WIDTH: usize = 128;
const HEADS: usize = 4;
const DEPTH: usize = 4;

/// From tokens, `[batch, time]`, to logits for the token after each, `[batch, time, vocabulary]`.
pub struct Gpt {
    token: Embedding,
    position: Embedding,
    blocks: Vec<Block>,
    norm: LayerNorm,
    head: Linear,
}

impl Gpt {
    /// An untrained model for this many different tokens.
    pub fn new(vocabulary: usize, rng: &mut Rng) -> Self {
        let model = Self {
            token: Embedding::new(vocabulary, WIDTH, rng),
            position: Embedding::new(CONTEXT, WIDTH, rng),
            blocks: (0..DEPTH).map(|_| Block::new(rng)).collect(),
            norm: LayerNorm::new(WIDTH),
            head: Linear::new(WIDTH, vocabulary, rng),
        };
        // With small weights and no bias, each block starts out changing little.
        for (name, parameter) in model.parameters() {
            let shape = parameter.shape();
            if shape.len() == 2 {
                parameter.set(Array::normal(shape, 0.0, 0.02, rng));
            } else if name.ends_with("bias") {
                parameter.set(Array::zeros(shape));
            }
        }
        model
    }
}

impl Module<f32, Array<usize>> for Gpt {
    fn forward(&self, tokens: &Array<usize>) -> Tensor {
        // Attention is blind to order, so each vector says both what and where.
        let positions = Array::from(0..tokens.size(1));
        let x = self.token.forward(tokens) + self.position.forward(&positions);
        self.head.forward(&self.norm.forward(&self.blocks.forward(&x)))
    }

    fn parameters(&self) -> Parameters {
        Parameters::new()
            .child("token", &self.token)
            .child("position", &self.position)
            .child("blocks", &self.blocks)
            .child("norm", &self.norm)
            .child("head", &self.head)
    }
}

/// Each position gathers from those before it, and then works on what it has. Both results are
/// *added* to the input, `[batch, time, WIDTH]`, which leaves the gradient a straight way back.
struct Block {
    norm1: LayerNorm,
    norm2: LayerNorm,
    qkv: Linear,
    proj: Linear,
    up: Linear,
    down: Linear,
}

impl Block {
    fn new(rng: &mut Rng) -> Self {
        Self {
            norm1: LayerNorm::new(WIDTH),
            norm2: LayerNorm::new(WIDTH),
            qkv: Linear::new(WIDTH, 3 * WIDTH, rng),
            proj: Linear::new(WIDTH, WIDTH, rng),
            up: Linear::new(WIDTH, 4 * WIDTH, rng),
            down: Linear::new(4 * WIDTH, WIDTH, rng),
        }
    }

    fn attend(&self, x: &Tensor) -> Tensor {
        let (batch, time) = (x.size(0), x.size(1));
        // One layer makes the queries, the keys and the values, and each head gets a slice of them.
        let qkv = self.qkv.forward(x).reshape([batch, time, 3, HEADS, WIDTH / HEADS]);
        let [query, key, value] = [0, 1, 2].map(|i| qkv.select(2, i).transpose(1, 2));
        // Causal, or a position could read the very character that it has to predict.
        let mixed = attention(&query, &key, &value, true); // [batch, HEADS, time, WIDTH / HEADS]
        self.proj.forward(&mixed.transpose(1, 2).reshape([batch, time, WIDTH]))
    }
}

impl Module for Block {
    fn forward(&self, x: &Tensor) -> Tensor {
        let x = x + self.attend(&self.norm1.forward(x));
        &x + self.down.forward(&self.up.forward(&self.norm2.forward(&x)).gelu())
    }

    fn parameters(&self) -> Parameters {
        Parameters::new()
            .child("norm1", &self.norm1)
            .child("norm2", &self.norm2)
            .child("qkv", &self.qkv)
            .child("proj", &self.proj)
            .child("up", &self.up)
            .child("down", &self.down)
    }
}
