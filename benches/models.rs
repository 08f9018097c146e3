//! The workloads of `pytorch/pytorch_models.py`, under the same names, written as a user would.

use ndgrad::grad;
use ndgrad::nn::{ConvTranspose2d, Lstm};
use ndgrad::prelude::*;

use crate::training::{Gpt, step};

/// One training step.
pub type Work = Box<dyn FnMut()>;
type Make = fn(&mut Rng) -> Work;

pub const WORKLOADS: [(&str, Make); 7] = [
    ("resnet", resnet),
    ("lstm", lstm),
    ("lstm_layer", lstm_layer),
    ("gpt_long", gpt_long),
    ("words", words),
    ("autoencoder", autoencoder),
    ("pinn", pinn),
];

fn with_adam<X: 'static>(model: impl Module<f32, X> + 'static, x: X, labels: Array<usize>) -> Work {
    let mut adam = Adam::new(model.parameters(), 1e-4);
    Box::new(move || step(&model, &mut adam, &x, &labels))
}

fn conv_norm(
    inputs: usize,
    outputs: usize,
    size: usize,
    stride: usize,
    rng: &mut Rng,
) -> Sequential {
    let conv = Conv2d::new(inputs, outputs, size, rng).stride(stride).padding(size / 2);
    Sequential::new(conv.without_bias()).then(BatchNorm::new(outputs))
}

struct Residual {
    body: Sequential,
    skip: Option<Sequential>,
}

impl Residual {
    fn new(inputs: usize, outputs: usize, stride: usize, rng: &mut Rng) -> Self {
        let first = conv_norm(inputs, outputs, 3, stride, rng);
        let body = first.then(Relu).then(conv_norm(outputs, outputs, 3, 1, rng));
        Self { body, skip: (stride > 1).then(|| conv_norm(inputs, outputs, 1, stride, rng)) }
    }
}

impl Module for Residual {
    fn forward(&self, x: &Tensor) -> Tensor {
        (self.body.forward(x) + self.skip.forward(x)).relu()
    }

    fn parameters(&self) -> Parameters {
        Parameters::new().child("body", &self.body).child("skip", &self.skip)
    }
}

pub fn resnet(rng: &mut Rng) -> Work {
    let blocks = [(16, 16, 1), (16, 32, 2), (32, 64, 2)];
    let blocks =
        blocks.map(|(inputs, outputs, stride)| Residual::new(inputs, outputs, stride, rng));
    let features = conv_norm(3, 16, 3, 1, rng).then(Relu).then(Vec::from(blocks));
    let model = features.then_fn(|x| x.mean_over([2, 3])).then(Linear::new(64, 10, rng));
    with_adam(model, Tensor::randn([64, 3, 32, 32], rng), Array::randint(10, 64, rng))
}

/// An LSTM written out step by step.
struct Unrolled {
    from_input: Linear,
    from_state: Linear,
}

impl Module for Unrolled {
    fn forward(&self, x: &Tensor) -> Tensor {
        let (inputs, width) = (self.from_input.forward(x), x.size(2));
        let (mut h, mut c) = (Tensor::zeros([x.size(0), width]), Tensor::zeros([x.size(0), width]));
        let mut states = Vec::new();
        for step in 0..x.size(1) {
            let gates = (inputs.select(1, step) + self.from_state.forward(&h)).split(1, width);
            let [i, f, g, o] = &gates[..] else { unreachable!("there are four gates") };
            c = f.sigmoid() * c + i.sigmoid() * g.tanh();
            h = o.sigmoid() * c.tanh();
            states.push(h.clone());
        }
        Tensor::stack(states, 1)
    }

    fn parameters(&self) -> Parameters {
        Parameters::new()
            .child("from_input", &self.from_input)
            .child("from_state", &self.from_state)
    }
}

fn character_model(recurrent: impl Module + Send + Sync + 'static, rng: &mut Rng) -> Work {
    let model = Sequential::new(Embedding::new(65, 128, rng)).then(recurrent);
    let model = model.then(Linear::new(128, 65, rng));
    with_adam(model, Array::randint(65, [32, 128], rng), Array::randint(65, [32, 128], rng))
}

pub fn lstm(rng: &mut Rng) -> Work {
    let [from_input, from_state] = [(); 2].map(|()| Linear::new(128, 4 * 128, rng));
    character_model(Unrolled { from_input, from_state }, rng)
}

pub fn lstm_layer(rng: &mut Rng) -> Work {
    character_model(Lstm::new(128, 128, 1, rng), rng)
}

pub fn gpt_long(rng: &mut Rng) -> Work {
    let model = Gpt::new(1024, rng);
    with_adam(model, Array::randint(65, [1, 1024], rng), Array::randint(65, [1, 1024], rng))
}

pub fn words(rng: &mut Rng) -> Work {
    let context = Sequential::new(Embedding::new(20_000, 64, rng)).then(Flatten);
    let model =
        context.then(Linear::new(192, 64, rng)).then(Tanh).then(Linear::new(64, 20_000, rng));
    with_adam(model, Array::randint(20_000, [256, 3], rng), Array::randint(20_000, 256, rng))
}

pub fn autoencoder(rng: &mut Rng) -> Work {
    let model = Sequential::new(Conv2d::new(1, 16, 4, rng).stride(2).padding(1))
        .then(Relu)
        .then(Conv2d::new(16, 32, 4, rng).stride(2).padding(1))
        .then(Relu)
        .then(ConvTranspose2d::new(32, 16, 4, rng).stride(2).padding(1))
        .then(Relu)
        .then(ConvTranspose2d::new(16, 1, 4, rng).stride(2).padding(1));
    let (mut adam, images) =
        (Adam::new(model.parameters(), 1e-4), Tensor::rand([64, 1, 28, 28], rng));
    Box::new(move || {
        adam.zero_grad();
        bce_with_logits(&model.forward(&images), &images).mean().backward();
        adam.step();
    })
}

pub fn pinn(rng: &mut Rng) -> Work {
    let hidden = Sequential::new(Linear::new(1, 32, rng)).then(Tanh).then(Linear::new(32, 32, rng));
    let model = hidden.then(Tanh).then(Linear::new(32, 1, rng));
    let (mut adam, points) = (Adam::new(model.parameters(), 1e-4), Tensor::rand([256, 1], rng));
    Box::new(move || {
        let x = points.detach().requires_grad();
        let u = model.forward(&x);
        let slope = grad(&u.sum(), &x);
        let curve = grad(&slope.sum(), &x);
        adam.zero_grad();
        mse_loss(&curve, -u).mean().backward();
        adam.step();
    })
}
