//! Figures of the matrix product: its gradient, and how the fast one cuts up its work.

use ndgrad::prelude::*;

use super::canvas::{CELL, Canvas, Ink, Ink::*, Look, number};

/// One product and its two gradients, each of which is another product.
pub fn gradient() -> Canvas {
    let x = Tensor::new([[1.0, 2.0]]).requires_grad();
    let y = Tensor::new([[3.0, 4.0], [5.0, 6.0]]).requires_grad();
    let (out, g) = (x.matmul(&y), Array::new([[1.0, 10.0]]));
    out.backward_with(&g);
    let (grad_x, grad_y) = (x.grad().unwrap(), y.grad().unwrap());
    let (x, y, out) = (x.array(), y.array(), out.array());

    let mut canvas = Canvas::new(378.0);
    canvas.heading(22.0, "Forward");
    product(&mut canvas, 48.0, [("x", Value, x), ("y", Value, y), ("out", Value, out)]);
    canvas.heading(146.0, "Backward, from g, the gradient of out");
    product(
        &mut canvas,
        172.0,
        [("g", Grad, &g), ("yᵀ", Value, &y.t()), ("grad_x", Grad, &grad_x)],
    );
    product(
        &mut canvas,
        292.0,
        [("xᵀ", Value, &x.t()), ("g", Grad, &g), ("grad_y", Grad, &grad_y)],
    );
    canvas
}

/// Draws a @ b = out, with the working for the last element of out.
fn product(canvas: &mut Canvas, y: f32, matrices: [(&str, Ink, &Array); 3]) {
    let [(.., a), (.., b), (_, out_ink, out)] = matrices;
    let (row, column) = (out.size(0) - 1, out.size(1) - 1);
    for (place, (name, ink, matrix)) in matrices.into_iter().enumerate() {
        let x = 48.0 + 98.0 * place as f32;
        let (width, height) = (CELL.0 * matrix.size(1) as f32, CELL.1 * matrix.size(0) as f32);
        canvas.text((x, y), ink, name);
        canvas.grid((x - width / 2.0, y + 40.0 - height / 2.0), ink, matrix, |i, j| {
            Look::strong_if([i == row, j == column, (i, j) == (row, column)][place])
        });
    }
    canvas.text((97.0, y + 40.0), Plain, "@");
    canvas.text((195.0, y + 40.0), Plain, "=");
    let terms = (0..a.size(1)).map(|p| [a.get([row, p]), b.get([p, column])].map(number).join("·"));
    let working =
        format!("{} = {}", number(out.get([row, column])), Vec::from_iter(terms).join(" + "));
    canvas.label((290.0, y + 40.0), out_ink, &working);
}

/// Where a tile lies in the product, and one step of it. The sizes are those for f32 on AVX-512,
/// whichever processor draws them.
pub fn tiles() -> Canvas {
    let (strip, block, lanes) = (Array::ones([6, 256]), Array::ones([256, 256]), 16);
    let tile = strip.matmul(&block.slice(1, ..64));
    let (rows, columns) = (tile.size(0), tile.size(1));
    let mut canvas = Canvas::new(510.0);
    canvas.heading(22.0, "A strip of A times a panel of B adds to one tile");
    for (at, name) in [((14.0, 168.0), "A"), ((154.0, 42.0), "B"), ((154.0, 168.0), "result")] {
        let size =
            (if name == "A" { 116.0 } else { 132.0 }, if name == "B" { 116.0 } else { 90.0 });
        canvas.rect(at, size, Faint, Look::Normal);
        canvas.label((at.0 + 6.0, at.1 + size.1 - 12.0), Plain, name);
    }
    for panel in 0..block.size(1) / columns {
        let (x, look) = (154.0 + 22.0 * panel as f32, Look::strong_if(panel == 1));
        canvas.rect((x, 42.0), (22.0, 88.0), Value, look);
        canvas.rect((x, 190.0), (22.0, 12.0), Value, look);
    }
    canvas.rect((14.0, 190.0), (88.0, 12.0), Value, Look::Strong);
    canvas.arrow(&[(106.0, 196.0), (150.0, 196.0)], Plain);
    canvas.arrow(&[(187.0, 134.0), (187.0, 186.0)], Plain);
    let notes = [
        ((296.0, 70.0), "block of panels", &block, "level-2 cache"),
        ((14.0, 118.0), "strip", &strip, "level-1 cache"),
        ((296.0, 196.0), "tile", &tile, "registers"),
    ];
    for ((x, y), name, array, home) in notes {
        canvas.label((x, y), Plain, name);
        canvas.label((x, y + 17.0), Value, &format!("{} × {}", array.size(0), array.size(1)));
        canvas.label((x, y + 34.0), Faint, home);
    }
    canvas.line(&[(242.0, 70.0), (292.0, 70.0)], Faint);
    canvas.line(&[(44.0, 161.0), (44.0, 190.0)], Faint);
    canvas.line(&[(187.0, 202.0), (187.0, 213.0), (292.0, 213.0)], Faint);
    tile_step(&mut canvas, &tile.reshape([rows, columns / lanes, lanes]));
    canvas
}

/// One step along the inner axis, for a tile of shape `[rows, registers in a row, lanes]`.
fn tile_step(canvas: &mut Canvas, tile: &Array) {
    let (rows, across, lanes) = (tile.size(0), tile.size(1), tile.size(2));
    canvas.heading(
        286.0,
        &format!("One step: {} loads, {} multiply-adds", rows + across, tile.len()),
    );
    canvas.text(
        (254.0, 312.0),
        Plain,
        &format!("{across} registers of B, of {lanes} numbers each"),
    );
    canvas.label((14.0, 405.0), Plain, &format!("{rows} values"));
    canvas.label((14.0, 422.0), Plain, "of A");
    for j in 0..across {
        let x = 122.0 + 66.0 * j as f32;
        canvas.cell((x, 325.0), (66.0, 20.0), Value, Look::Strong, &format!("b{j}"));
        for i in 0..rows {
            let at = (x, 354.0 + 20.0 * i as f32);
            canvas.cell(at, (66.0, 20.0), Value, Look::Normal, &format!("+= a{i}·b{j}"));
        }
    }
    for i in 0..rows {
        let at = (82.0, 354.0 + 20.0 * i as f32);
        canvas.cell(at, (30.0, 20.0), Value, Look::Strong, &format!("a{i}"));
    }
    canvas.text((254.0, 490.0), Plain, &format!("the tile: {} registers of sums", rows * across));
}

/// A tile of sums as it grows, by a column of x times a row of y at each step.
pub fn outer() -> Canvas {
    let (x, y) = (Array::new([[1.0, 2.0], [3.0, 4.0]]), Array::new([[5.0, 6.0], [7.0, 8.0]]));
    let mut sums = Array::zeros([2, 2]);
    let mut canvas = Canvas::new(244.0);
    for p in 0..x.size(1) {
        let (top, term) = (58.0 + 116.0 * p as f32, x.slice(1, p..p + 1) * y.slice(0, p..p + 1));
        sums += &term;
        canvas.heading(top - 36.0, &format!("p = {p}: read 4 numbers, and add to every sum"));
        let parts = [(14.0, "x", &x), (104.0, "y", &y), (208.0, "products", &term)];
        for (part, (left, name, matrix)) in parts.into_iter().enumerate() {
            canvas.text((left + CELL.0, top - 12.0), Plain, name);
            let look = |i, j| Look::strong_if([j == p, i == p, false][part]);
            canvas.grid((left, top), Value, matrix, look);
        }
        canvas.text((354.0, top - 12.0), Plain, "the tile");
        canvas.grid((322.0, top), Value, &sums, |_, _| Look::Strong);
        canvas.arrow(&[(176.0, top + 26.0), (200.0, top + 26.0)], Faint);
        canvas.text((297.0, top + 12.0), Plain, "add");
        canvas.arrow(&[(280.0, top + 26.0), (314.0, top + 26.0)], Faint);
    }
    canvas
}
