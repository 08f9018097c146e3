//! What the drawing page should show, worked out natively. `draw.test.mjs` compiles this.
//!
//! `native WEIGHTS` reads lines of a class and 784 pixels. For each, it prints the ten
//! probabilities and the 784 gradients.

#[path = "../../examples/mnist/lenet.rs"]
mod lenet;

use ndgrad::{checkpoint, prelude::*};

fn main() {
    let model = lenet::lenet([28, 28], 10, &mut Rng::new(0));
    checkpoint::load(std::env::args_os().nth(1).unwrap(), &model).unwrap();
    for line in std::io::stdin().lines() {
        let line = line.unwrap();
        let (class, pixels) = line.split_once(',').unwrap();
        let pixels = pixels.split(',').map(|pixel| pixel.parse().unwrap()).collect();
        let picture = Tensor::from(Array::from_vec(pixels, [1, 1, 28, 28])).requires_grad();
        let logits = model.forward(&picture);
        let label = Array::from_vec(vec![class.parse().unwrap()], [1]);
        cross_entropy(&logits, &label).sum().backward();
        let answer = [logits.array().softmax(-1).to_vec(), picture.grad().unwrap().to_vec()];
        println!("{:?}", answer.concat());
    }
}
