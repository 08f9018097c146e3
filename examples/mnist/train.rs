//! Step 12: the training loop, and the test of what it has learned.
//!
//! The batches come from a `DataLoader`, with their pixels scaled to floats. The simplest model
//! flattens each image to 784 numbers, and gives those to an `Mlp` with ten outputs.

use ndgrad::prelude::*;

/// Some images, `[batch, 1, rows, columns]`, and their labels, `[batch]`.
pub type Batch = (Tensor, Array<usize>);

/// Takes one step downhill for each batch, at the next of `rates`. Returns the loss that each
/// batch had before its step, and stops at one that is not finite.
pub fn train_epoch(
    model: &impl Module,
    optimizer: &mut impl Optimizer,
    batches: impl IntoIterator<Item = Batch>,
    rates: impl IntoIterator<Item = f64>,
) -> Vec<f32> {
    let mut losses = Vec::new();
    for ((images, labels), rate) in batches.into_iter().zip(rates) {
        let loss = cross_entropy(&model.forward(&images), &labels).mean();
        losses.push(loss.item());
        if !loss.item().is_finite() {
            break;
        }
        optimizer.zero_grad();
        loss.backward();
        drop(loss); // Its graph holds the weights, and the step would have to copy them.
        optimizer.set_learning_rate(rate);
        optimizer.step();
    }
    losses
}

/// The share of the images, from 0 to 1, whose highest logit is that of their label.
pub fn accuracy(model: &impl Module, batches: impl IntoIterator<Item = Batch>) -> f64 {
    let (mut right, mut seen) = (0, 0);
    for (images, labels) in batches {
        let guesses = no_grad(|| model.forward(&images).argmax(-1));
        right += guesses.eq(&labels).count_nonzero();
        seen += labels.len();
    }
    right as f64 / seen as f64
}
