//! Losses that hold a gradient give PyTorch's gradients. `pytorch.py` wrote them.

use ndgrad::io::safetensors::Reader;
use ndgrad::nn::linear;
use ndgrad::prelude::*;
use ndgrad::{grad, grads};

use crate::common::difference;

const ANSWERS: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/higher_order/pytorch.safetensors");

type Read<'a> = &'a dyn Fn(&str) -> Tensor<f64>;

/// Gives the model PyTorch's parameters, and compares the loss and its gradient by each.
fn check(case: &str, model: &dyn Module<f64>, loss: &dyn Fn(Read) -> Tensor<f64>) {
    let file = Reader::open(ANSWERS).unwrap();
    let read = |name: &str| file.tensor::<f64>(&format!("{case}.{name}")).unwrap();
    for (name, parameter) in model.parameters().iter() {
        parameter.set(read(&format!("state.{name}")));
    }
    let loss = loss(&|name| read(name).into());
    assert_eq!(difference(loss.array(), &read("loss"), 1e-10), None);
    loss.backward();
    for (name, parameter) in model.parameters().iter() {
        // The critic's last bias has no part in its slope, and so gets no gradient.
        let got = parameter.grad().unwrap_or(parameter.array().zeros_like());
        assert_eq!(difference(&got, &read(&format!("grad.{name}")), 1e-10), None, "{name}");
    }
}

#[test]
fn the_gradient_penalty_of_a_convolutional_critic() {
    let rng = &mut Rng::new(0);
    let critic = Sequential::new(Conv2d::new(2, 3, 3, rng).stride(2).padding(1).cast::<f64>())
        .then(LeakyRelu(0.2))
        .then(Conv2d::new(3, 2, 2, rng).cast())
        .then(Tanh)
        .then(Flatten)
        .then(Linear::new(8, 1, rng).cast());
    check("penalty", &critic, &|read| {
        let share = read("share");
        let between = (&share * read("real") + (1.0 - &share) * read("fake")).requires_grad();
        let slope = grad(&critic.forward(&between).sum(), &between);
        10.0 * (slope.flatten(1, -1).norm_over(1) - 1.0).powf(2.0).mean()
    });
}

#[test]
fn one_step_of_maml() {
    let rng = &mut Rng::new(0);
    let model = Sequential::new(Linear::new(4, 5, rng).cast::<f64>())
        .then(Tanh)
        .then(Linear::new(5, 3, rng).cast());
    check("maml", &model, &|read| {
        let inner = cross_entropy(&model.forward(&read("support")), &Array::from([0, 2, 1, 2]));
        let before = model.parameters().tensors();
        let steps = before.iter().zip(grads(&inner.mean(), &before));
        let after = Vec::from_iter(steps.map(|(weight, slope)| weight - 0.5 * slope));
        let hidden = linear(&read("query"), &after[0], Some(&after[1])).tanh();
        cross_entropy(&linear(&hidden, &after[2], Some(&after[3])), &Array::from([1, 0, 2])).mean()
    });
}
