//! Figures of learning: descent on a curve, and a small network.

use ndgrad::nn::linear;
use ndgrad::prelude::*;

use super::canvas::{CELL, Canvas, Ink, Ink::*, Look, number, numbers};

/// The first steps of gradient descent on L = (2w − 6)².
pub fn descent() -> Canvas {
    let loss_and_slope = |w: f32| {
        let w = Tensor::new(w).requires_grad();
        let error = 2.0 * &w - 6.0;
        let loss = &error * &error;
        loss.backward();
        (loss.item(), w.grad().unwrap().item())
    };
    let at = |w: f32, loss: f32| (130.0 * w - 78.0, 278.0 - 12.0 * loss);
    let mut canvas = Canvas::new(346.0);
    canvas.arrow(&[(24.0, 278.0), (24.0, 34.0)], Faint);
    canvas.arrow(&[(24.0, 278.0), (374.0, 278.0)], Faint);
    canvas.heading(20.0, "loss = (2w − 6)²");
    canvas.text((385.0, 277.0), Plain, "w");
    let curve = (14..=55).map(|i| i as f32 / 16.0).map(|w| at(w, loss_and_slope(w).0));
    canvas.line(&Vec::from_iter(curve), Value);
    canvas.text((at(3.0, 0.0).0, 292.0), Faint, "3");
    let mut w = 1.0;
    for top in [46.0, 100.0, 154.0, 208.0] {
        let (loss, slope) = loss_and_slope(w);
        let ((x, y), next) = (at(w, loss), w - 0.05 * slope);
        canvas.line(&[(x, top - 6.0), (x, 282.0)], Faint);
        canvas.dot((x, y), Value);
        canvas.label((x + 7.0, top), Value, &format!("loss {}", (loss * 100.0).round() / 100.0));
        canvas.label((x + 7.0, top + 17.0), Grad, &format!("slope {}", number(slope)));
        canvas.text((x, 292.0), Plain, &((w * 1000.0).round() / 1000.0).to_string());
        canvas.arrow(&[(x + 1.0, 308.0), (at(next, 0.0).0 - 2.0, 308.0)], Grad);
        w = next;
    }
    canvas.text((200.0, 328.0), Grad, "Each step is −0.05·slope: the flatter, the shorter.");
    canvas
}

/// Step 10's MLP twice over: with its values, and with their gradients in the same places.
pub fn mlp() -> Canvas {
    let x = Tensor::new([1.0, 2.0]).requires_grad();
    let w0 = Tensor::new([[1.0, 1.0], [1.0, -1.0]]).requires_grad();
    let w1 = Tensor::new([[-2.0, 5.0]]).requires_grad();
    let (b0, b1) = (Tensor::zeros([2]).requires_grad(), Tensor::new([1.0]).requires_grad());
    let sums = linear(&x, &w0, Some(&b0));
    let hidden = sums.relu();
    let y = linear(&hidden, &w1, Some(&b1));
    let tensors = [&x, &sums, &hidden, &y, &w0, &w1, &b0, &b1];
    tensors.iter().for_each(|tensor| tensor.retain_grad());
    y.backward();

    let mut canvas = Canvas::new(366.0);
    canvas.heading(22.0, "Forward: values, with the weights on the arrows");
    network(&mut canvas, 78.0, Value, tensors.map(|tensor| tensor.array().clone()));
    canvas.heading(202.0, "Backward: the gradient of each");
    network(&mut canvas, 258.0, Grad, tensors.map(|tensor| tensor.grad().unwrap()));
    canvas
}

/// Four columns of units, with the weights between them and the biases beneath.
fn network(canvas: &mut Canvas, top: f32, ink: Ink, arrays: [Array; 8]) {
    let [x, sums, hidden, y, w0, w1, b0, b1] = arrays;
    let columns = [(32.0, x), (172.0, sums), (252.0, hidden), (366.0, y)];
    let unit = |column: usize, i: usize| {
        let (x, units) = &columns[column];
        (*x, top + if units.len() == 1 { 30.0 } else { 60.0 * i as f32 })
    };
    for (column, (_, units)) in columns.iter().enumerate() {
        for (i, value) in units.iter().enumerate() {
            let (x, y) = unit(column, i);
            canvas.cell((x - 16.0, y - 13.0), CELL, ink, Look::Strong, &number(value));
        }
    }
    let mut join = |column: usize, [i, j]: [usize; 2], weight: Option<f32>| {
        let (from, to) = (unit(column, i), unit(column + 1, j));
        let inset = (to.1 - from.1) / 10.0;
        let (from, to) = ((from.0 + 19.0, from.1 + inset), (to.0 - 19.0, to.1 - inset));
        canvas.arrow(&if matches!(ink, Grad) { [to, from] } else { [from, to] }, Faint);
        if let Some(weight) = weight {
            // Two of the first layer's arrows cross in the middle.
            let along = if column == 0 { 0.73 } else { 0.5 };
            let at = (from.0 + along * (to.0 - from.0), from.1 + along * (to.1 - from.1));
            canvas.tag(at, ink, &number(weight));
        }
    };
    for i in 0..2 {
        (0..2).for_each(|j| join(0, [i, j], Some(w0.get([j, i]))));
        join(1, [i, i], None);
        join(2, [i, 0], Some(w1.get([0, i])));
    }
    for (x, name) in
        [(32.0, "input"), (126.0, "w0"), (212.0, "relu"), (309.0, "w1"), (366.0, "output")]
    {
        canvas.text((x, top - 30.0), Plain, name);
    }
    canvas.text((172.0, top + 88.0), ink, &format!("b0: {}", numbers(&b0)));
    canvas.text((366.0, top + 58.0), ink, &format!("b1: {}", numbers(&b1)));
}
