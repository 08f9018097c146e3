//! Whole models, trained. The long literals are what PyTorch 2.13 gives in f64 for the same calls.

use ndgrad::prelude::*;

use crate::common::assert_close;

/// ½·sin(1.7i + phase), in row-major order: values that any framework can make.
fn wave(shape: &[usize], phase: usize) -> Array {
    let len: usize = shape.iter().product();
    let values = (0..len).map(|i| (0.5 * (1.7 * i as f64 + phase as f64).sin()) as f32);
    Array::from_iter(values).reshape(shape)
}

/// Starts parameter `k` from `wave(shape, k)`. Returns the loss before each of four steps, and
/// then the loss in eval mode.
fn losses<Input>(
    model: &impl Module<f32, Input>,
    x: &Input,
    mut optimizer: impl Optimizer,
) -> Array {
    for (k, (_, parameter)) in model.parameters().iter().enumerate() {
        parameter.set(wave(&parameter.shape(), k));
    }
    let loss = || cross_entropy(&model.forward(x), &Array::from([0, 2, 1, 2])).mean();
    let mut losses = Vec::new();
    for _ in 0..4 {
        let loss = loss();
        optimizer.zero_grad();
        loss.backward();
        optimizer.step();
        losses.push(loss.item());
    }
    model.eval();
    losses.push(loss().item());
    losses.into()
}

#[test]
fn an_mlp_trains_as_in_pytorch() {
    let model = Mlp::new([5, 6, 4, 3], &mut Rng::new(0));
    let names = ["0.weight", "0.bias", "2.weight", "2.bias", "4.weight", "4.bias"];
    assert_eq!(model.parameters().names(), names);
    let sgd = Sgd::new(model.parameters(), 0.1).momentum(0.9);
    let got = losses(&model, &(wave(&[4, 5], 9) * 4.0).into(), sgd);
    assert_close(&got, [1.007829665, 0.9879780589, 0.9513187048, 0.8999442865, 0.8335520976], 1e-6);
}

#[test]
fn a_convolutional_net_trains_as_in_pytorch() {
    let rng = &mut Rng::new(0);
    let conv = Conv2d::new(2, 3, [3, 2], rng).stride([1, 2]).padding([1, 0]).without_bias();
    let model = Sequential::new(conv)
        .then(BatchNorm::new(3))
        .then(LeakyRelu(0.1))
        .then(MaxPool2d::new(3).stride(2).padding(1))
        .then(AvgPool2d::new(2).stride(1).padding(1))
        .then(Sigmoid)
        .then(Flatten)
        .then(Linear::new(36, 3, rng));
    assert_eq!(
        model.parameters().names(),
        ["0.weight", "1.weight", "1.bias", "7.weight", "7.bias"]
    );
    let got = losses(&model, &wave(&[4, 2, 5, 8], 9).into(), Adam::new(model.parameters(), 0.01));
    assert_close(&got, [1.062765219, 1.033411213, 1.032059152, 1.033002597, 1.042455765], 1e-6);
}

#[test]
fn a_model_of_tokens_trains_as_in_pytorch() {
    let rng = &mut Rng::new(0);
    let model = Sequential::new(Embedding::new(5, 4, rng))
        .then(LayerNorm::new(4))
        .then(Linear::new(4, 6, rng).without_bias())
        .then(Gelu)
        .then(Flatten)
        .then(Linear::new(12, 3, rng))
        .then(Tanh);
    let tokens = Array::from([[0, 1], [4, 4], [2, 0], [1, 4]]);
    let got = losses(&model, &tokens, AdamW::new(model.parameters(), 0.01));
    assert_close(&got, [1.063532725, 1.051108975, 1.0391871, 1.027380082, 1.015387947], 1e-6);
}
