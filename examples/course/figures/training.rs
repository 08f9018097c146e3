//! Figures of learning: descent on a curve and in a valley, and a small network.

use ndgrad::nn::linear;
use ndgrad::prelude::*;

use super::canvas::{CELL, Canvas, Ink, Ink::*, Look, Point, number, numbers};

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

/// Three optimizers on the loss (x² + 25y²) / 2, from one starting point.
pub fn valley() -> Canvas {
    let mut canvas = Canvas::new(426.0);
    let paths = [
        ("Plain descent, rate 0.07", path(|w| Sgd::new([w], 0.07))),
        ("Momentum 0.6, at the same rate", path(|w| Sgd::new([w], 0.07).momentum(0.6))),
        ("Adam, rate 0.3", path(|w| Adam::new([w], 0.3))),
    ];
    for (row, (name, path)) in paths.into_iter().enumerate() {
        let middle = 86.0 + 138.0 * row as f32;
        let at = |(x, y): Point| (300.0 + 52.0 * x, middle - 52.0 * y);
        canvas.heading(middle - 64.0, name);
        // Lines of equal loss are ellipses, five times as long as they are wide.
        for radius in [1.5, 3.0, 4.5] {
            let angles = (0..=96).map(|i| f64::from(i) * std::f64::consts::TAU / 96.0);
            let ellipse = angles.map(|a| (radius * -a.cos(), radius * a.sin() / 5.0));
            let points = Vec::from_iter(ellipse.map(|(x, y)| (x as f32, y as f32)));
            for arc in points.split(|&(x, _)| x > 1.7).filter(|arc| arc.len() > 1) {
                canvas.line(&Vec::from_iter(arc.iter().copied().map(at)), Faint);
            }
        }
        canvas.text(at((0.0, 0.0)), Plain, "×");
        let points = Vec::from_iter(path.into_iter().map(at));
        canvas.line(&points, Grad);
        canvas.dot(points[0], Value);
        canvas.dot(points[points.len() - 1], Grad);
    }
    canvas
}

/// The start, and the place after each of twenty steps. In f64, so that no rounding shows.
fn path<O: Optimizer<f64>>(optimizer: impl Fn(&Parameter<f64>) -> O) -> Vec<Point> {
    let w = Parameter::new(Array::new([-5.0, 0.75]).cast::<f64>());
    let steepness = Tensor::from(Array::new([0.5, 12.5]).cast::<f64>());
    let place = || (w.tensor().to_vec()[0] as f32, w.tensor().to_vec()[1] as f32);
    let (mut optimizer, mut path) = (optimizer(&w), vec![place()]);
    for _ in 0..20 {
        optimizer.zero_grad();
        (w.tensor() * w.tensor() * &steepness).sum().backward();
        optimizer.step();
        path.push(place());
    }
    path
}
