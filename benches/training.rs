//! The models and the training step of `pytorch/pytorch_times.py`.

use ndgrad::prelude::*;

pub fn step<X>(
    model: &impl Module<f32, X>,
    optimizer: &mut impl Optimizer,
    x: &X,
    labels: &Array<usize>,
) {
    optimizer.zero_grad();
    cross_entropy(&model.forward(x), labels).mean().backward();
    optimizer.step();
}

/// `ops` recorded operations on 0-d tensors, forward and backward.
pub fn scalar_chain(x: &Tensor, half: &Tensor, ops: usize) {
    let mut y = x.clone();
    for _ in 0..ops / 2 {
        y = y * half + x;
    }
    y.backward();
}

pub fn lenet(rng: &mut Rng) -> Sequential {
    let first =
        Sequential::new(Conv2d::new(1, 6, 5, rng).padding(2)).then(Relu).then(MaxPool2d::new(2));
    let second = first.then(Conv2d::new(6, 16, 5, rng)).then(Relu).then(MaxPool2d::new(2));
    second.then(Flatten).then(Mlp::new([400, 120, 84, 10], rng))
}

const VOCABULARY: usize = 65;
const WIDTH: usize = 128;
const HEADS: usize = 4;
const DEPTH: usize = 4;

struct Block {
    norm: LayerNorm,
    qkv: Linear,
    proj: Linear,
    feed_forward: Sequential,
}

impl Block {
    fn new(rng: &mut Rng) -> Self {
        let (up, down) = (Linear::new(WIDTH, 4 * WIDTH, rng), Linear::new(4 * WIDTH, WIDTH, rng));
        Self {
            norm: LayerNorm::new(WIDTH),
            qkv: Linear::new(WIDTH, 3 * WIDTH, rng),
            proj: Linear::new(WIDTH, WIDTH, rng),
            feed_forward: Sequential::new(LayerNorm::new(WIDTH)).then(up).then(Gelu).then(down),
        }
    }
}

impl Module for Block {
    fn forward(&self, x: &Tensor) -> Tensor {
        let qkv = self.qkv.forward(&self.norm.forward(x));
        let qkv = qkv.reshape((x.size(0), x.size(1), 3, HEADS, -1)).permute([2, 0, 3, 1, 4]);
        let mixed = attention(&qkv.select(0, 0), &qkv.select(0, 1), &qkv.select(0, 2), true);
        let x = x + self.proj.forward(&mixed.transpose(1, 2).reshape(x.shape()));
        &x + self.feed_forward.forward(&x)
    }

    fn parameters(&self) -> Parameters {
        let attention = Parameters::new().child("norm", &self.norm).child("qkv", &self.qkv);
        attention.child("proj", &self.proj).child("feed_forward", &self.feed_forward)
    }
}

pub struct Gpt {
    token: Embedding,
    position: Embedding,
    body: Sequential,
}

impl Gpt {
    pub fn new(context: usize, rng: &mut Rng) -> Self {
        let blocks = Sequential::new(Vec::from_iter((0..DEPTH).map(|_| Block::new(rng))));
        Self {
            token: Embedding::new(VOCABULARY, WIDTH, rng),
            position: Embedding::new(context, WIDTH, rng),
            body: blocks.then(LayerNorm::new(WIDTH)).then(Linear::new(WIDTH, VOCABULARY, rng)),
        }
    }
}

impl Module<f32, Array<usize>> for Gpt {
    fn forward(&self, ids: &Array<usize>) -> Tensor {
        let positions = self.position.forward(&Array::from(0..ids.size(1)));
        self.body.forward(&(self.token.forward(ids) + positions))
    }

    fn parameters(&self) -> Parameters {
        Parameters::new()
            .child("token", &self.token)
            .child("position", &self.position)
            .child("body", &self.body)
    }
}
