//! LeCun's LeNet-5, with ReLU and max pooling. The `draw` example compiles this file into its page.

use ndgrad::prelude::*;

/// A network from images of this size, `[batch, 1, rows, columns]`, to logits, `[batch, classes]`.
pub fn lenet(size: [usize; 2], classes: usize, rng: &mut Rng) -> Sequential {
    // Each pooling halves a side, and the unpadded convolution trims 4: 28, 14, 10, 5.
    let [rows, columns] = size.map(|side| (side / 2 - 4) / 2);
    Sequential::new(Conv2d::new(1, 6, 5, rng).padding(2))
        .then(Relu)
        .then(MaxPool2d::new(2))
        .then(Conv2d::new(6, 16, 5, rng))
        .then(Relu)
        .then(MaxPool2d::new(2))
        .then(Flatten)
        .then(Mlp::new([16 * rows * columns, 120, 84, classes], rng))
}
