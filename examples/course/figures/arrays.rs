//! Figures of how an array is read: strides, a reduction, and a broadcast.

use ndgrad::ops::unbroadcast;
use ndgrad::prelude::*;

use super::canvas::{CELL, Canvas, Ink::*, Look, number};

/// Three views of one buffer, each with the two steps that its strides stand for.
pub fn strides() -> Canvas {
    let a = Array::new([[10.0, 11.0, 12.0], [13.0, 14.0, 15.0]]);
    let views = [("a", a.clone()), ("aᵀ", a.t()), ("Every second column", a.slice_step(1, .., 2))];
    let mut canvas = Canvas::new(420.0);
    for (row, (name, view)) in views.iter().enumerate() {
        let (y, strides) = (72.0 + 134.0 * row as f32, view.strides());
        canvas.heading(y - 50.0, &format!("{name}: shape {:?}, strides {strides:?}", view.shape()));
        canvas.label((14.0, y + 13.0), Faint, "buffer");
        for (place, value) in a.iter().enumerate() {
            let look = Look::ghost_if(view.iter().all(|read| read != value));
            canvas.cell((56.0 + CELL.0 * place as f32, y), CELL, Value, look, &number(value));
        }
        let steps = [("row", y + CELL.1, 14.0), ("column", y, -14.0)];
        for ((step, y, rise), stride) in steps.into_iter().zip(strides) {
            let (from, to) = (72.0, 72.0 + CELL.0 * *stride as f32);
            canvas.arrow(&[(from, y), (from, y + rise), (to, y + rise), (to, y)], Plain);
            canvas.label((from - 2.0, y + 1.8 * rise), Plain, &format!("next {step}: +{stride}"));
        }
        canvas.arrow(&[(256.0, y + 13.0), (282.0, y + 13.0)], Faint);
        let top = y + 13.0 - CELL.1 * view.size(0) as f32 / 2.0;
        canvas.grid((290.0, top), Value, view, |_, _| Look::Normal);
    }
    canvas
}

/// An array as `[outer, len, inner]`, and the elements that go into one sum.
pub fn reduction() -> Canvas {
    // Each element is its own position.
    let x = Array::arange(0.0, 120.0, 1.0).reshape([2, 3, 4, 5]);
    let (v, out) = (x.flatten(2, 3), x.sum_over(keepdim(1)).flatten(2, 3));
    let (outer, len, inner, o, i) = (v.size(0), v.size(1), v.size(2), 1, 6);
    let mut canvas = Canvas::new(346.0);
    canvas.heading(22.0, &format!("Axis 1 of {:?}, seen as {:?}", x.shape(), v.shape()));
    canvas.text((220.0, 48.0), Plain, &format!("inner = {inner}, counted by i"));
    canvas.arrow(&[(90.0, 60.0), (350.0, 60.0)], Plain);
    for block in 0..outer {
        let top = 70.0 + 120.0 * block as f32;
        let strip = |canvas: &mut Canvas, y: f32| {
            for column in 0..inner {
                let look = Look::strong_if((block, column) == (o, i));
                canvas.rect((90.0 + 13.0 * column as f32, y), (13.0, 18.0), Value, look);
            }
        };
        for j in 0..len {
            strip(&mut canvas, top + 18.0 * j as f32);
            canvas.label((357.0, top + 9.0 + 18.0 * j as f32), Faint, &format!("j = {j}"));
        }
        let middle = 96.5 + 13.0 * i as f32;
        canvas.arrow(&[(middle, top + 58.0), (middle, top + 78.0)], Plain);
        canvas.label((middle + 10.0, top + 68.0), Plain, &format!("combine len = {len} rows"));
        strip(&mut canvas, top + 82.0);
        canvas.label((357.0, top + 91.0), Faint, "out");
        canvas.line(&[(84.0, top), (78.0, top), (78.0, top + 100.0), (84.0, top + 100.0)], Faint);
        canvas.text((44.0, top + 50.0), Faint, &format!("o = {block}"));
    }
    canvas.label((14.0, 180.0), Plain, &format!("outer = {outer}"));
    let terms = Vec::from_iter(v.select(0, o).select(1, i).iter().map(|at| format!("v[{at}]")));
    let place = o * out.strides()[0] + i;
    canvas.text((200.0, 310.0), Plain, &format!("For a sum, at o = {o} and i = {i}:"));
    canvas.text((200.0, 328.0), Value, &format!("out[{place}] = {}", terms.join(" + ")));
    canvas
}

/// A column and a row are stretched, and the gradient is summed back to each one's shape.
pub fn broadcast() -> Canvas {
    let (column, row) = (Array::new([[10.0], [20.0]]), Array::new([1.0, 2.0, 3.0]));
    let (sum, grad) = (&column + &row, Array::new([[1.0, 2.0, 3.0], [10.0, 20.0, 30.0]]));
    let (wide, tall) = (column.expand(sum.shape()), row.expand(sum.shape()));
    let mut canvas = Canvas::new(336.0);
    canvas.heading(22.0, "Forward: broadcast repeats");
    canvas.grid((20.0, 62.0), Value, &wide, |_, j| Look::ghost_if(j > 0));
    canvas.text((134.0, 88.0), Plain, "+");
    canvas.grid((152.0, 62.0), Value, &tall, |i, _| Look::ghost_if(i > 0));
    canvas.text((266.0, 88.0), Plain, "=");
    canvas.grid((284.0, 62.0), Value, &sum, |_, _| Look::Normal);
    for (x, name, array) in [(68.0, "column", &column), (200.0, "row", &row), (332.0, "sum", &sum)]
    {
        canvas.text((x, 49.0), Plain, &format!("{name}, {:?}", array.shape()));
        let strides = format!("strides {:?}", array.expand(sum.shape()).strides());
        canvas.text((x, 128.0), Faint, &strides);
    }

    canvas.heading(166.0, "Backward: unbroadcast adds up the copies");
    canvas.text((200.0, 193.0), Plain, "gradient of the sum");
    canvas.grid((152.0, 206.0), Grad, &grad, |_, _| Look::Normal);
    canvas.text((56.0, 193.0), Plain, "of the column");
    canvas.grid((40.0, 206.0), Grad, &unbroadcast(&grad, column.shape()), |_, _| Look::Strong);
    for y in [219.0, 245.0] {
        canvas.arrow(&[(146.0, y), (80.0, y)], Grad);
    }
    let of_row = unbroadcast(&grad, row.shape()).unsqueeze(0);
    canvas.grid((152.0, 294.0), Grad, &of_row, |_, _| Look::Strong);
    canvas.label((258.0, 307.0), Plain, "of the row");
    for x in [168.0, 200.0, 232.0] {
        canvas.arrow(&[(x, 263.0), (x, 288.0)], Grad);
    }
    canvas.text((114.0, 232.0), Grad, "add");
    canvas.label((242.0, 275.0), Grad, "add");
    canvas
}
