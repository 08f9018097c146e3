//! Figures of a GPT: its embeddings, its attention, a block, sampling, and the cache.

use ndgrad::nn::{self, layer_norm};
use ndgrad::prelude::*;

use super::canvas::{CELL, Canvas, Ink::*, Look, number, numbers};

/// Layer norm with weight 1 and bias 0. With no eps, round numbers stay round.
fn norm(x: &Tensor) -> Tensor {
    let width = x.size(-1);
    layer_norm(x, &Tensor::ones([width]), &Tensor::zeros([width]), 0.0)
}

/// Three tokens looked up in a table, and then normalised.
pub fn tokens() -> Canvas {
    let table = Tensor::new([[0.0, 0.0, 20.0, 20.0], [4.0, 2.0, 8.0, 6.0], [1.0, 3.0, 5.0, 7.0]]);
    let tokens = Array::from([2, 0, 2]);
    let rows = table.getitem(&tokens);
    let mut canvas = Canvas::new(278.0);
    canvas.heading(22.0, "Embedding: each token picks its row");
    canvas.text((94.0, 48.0), Plain, "table");
    canvas.grid((30.0, 60.0), Value, table.array(), |i, _| {
        Look::ghost_if(tokens.iter().all(|token| token != i))
    });
    canvas.text((236.0, 48.0), Plain, "tokens");
    canvas.grid((256.0, 60.0), Value, rows.array(), |i, _| Look::strong_if(i == 0));
    let middle = |row: usize| 73.0 + CELL.1 * row as f32;
    for (position, token) in tokens.iter().enumerate() {
        canvas.text((19.0, middle(position)), Faint, &position.to_string());
        canvas.arrow(&[(162.0, middle(token)), (224.0, middle(position))], Faint);
        canvas.text((238.0, middle(position)), Plain, &token.to_string());
    }
    canvas.arrow(&[(320.0, 144.0), (320.0, 180.0)], Faint);
    canvas.heading(166.0, "Layer norm: each row by itself");
    canvas.wide_grid((176.0, 186.0), 52.0, Value, norm(&rows).array(), |i, _| {
        Look::strong_if(i == 0)
    });
    for position in 0..rows.size(0) {
        let row = rows.array().select(0, position);
        let shifted = &row - row.mean();
        let spread = (&shifted * &shifted).mean().sqrt();
        let text = format!("mean {}, spread {}", numbers(&row.mean()), numbers(&spread));
        canvas.label((30.0, 126.0 + middle(position)), Plain, &text);
    }
    canvas
}

/// The queries, keys and values of the worked example, each as a column.
fn example() -> [Array; 3] {
    let columns = [[2.0, 1.0, -1.0], [1.0, 2.0, 0.0], [10.0, 20.0, 40.0]];
    columns.map(|column| Array::new(column).reshape([3, 1]))
}

/// The example's scores, with the queries beside them and the keys above. Returns them, masked.
fn scores(canvas: &mut Canvas, look: impl Fn(usize, usize) -> Look) -> Array {
    let [q, k, _] = example();
    let hidden = f32::NEG_INFINITY;
    let mask = Array::new([[0.0, hidden, hidden], [0.0, 0.0, hidden], [0.0, 0.0, 0.0]]);
    let scores = q.matmul(&k.t()) + mask;
    canvas.label((76.0, 55.0), Plain, "keys");
    canvas.wide_grid((112.0, 42.0), 48.0, Value, &k.t(), |_, _| Look::Normal);
    canvas.label((14.0, 115.0), Plain, "queries");
    canvas.grid((72.0, 76.0), Value, &q, |i, _| look(i, 0));
    canvas.wide_grid((112.0, 76.0), 48.0, Value, &scores, look);
    scores
}

/// Draws weights @ values = result, for the example's last rows of weights.
fn mix(canvas: &mut Canvas, weights: &Array, look: impl Fn(usize, usize) -> Look) {
    let [.., v] = example();
    let top = 255.0 - CELL.1 * weights.size(0) as f32 / 2.0;
    canvas.text((86.0, top - 12.0), Plain, "weights");
    canvas.wide_grid((14.0, top), 48.0, Value, weights, &look);
    canvas.text((180.0, 255.0), Plain, "@");
    canvas.text((218.0, 204.0), Plain, "values");
    canvas.grid((202.0, 216.0), Value, &v, |_, _| Look::Normal);
    canvas.text((256.0, 255.0), Plain, "=");
    canvas.text((302.0, top - 12.0), Plain, "result");
    canvas.wide_grid((278.0, top), 48.0, Value, &weights.matmul(&v), |i, _| look(i, 0));
}

/// One head of causal attention, with token 1's row picked out.
pub fn attention() -> Canvas {
    let look = |i, j| if j > i { Look::Ghost } else { Look::strong_if(i == 1) };
    let mut canvas = Canvas::new(308.0);
    canvas.heading(22.0, "Each query scores the keys up to its own");
    let weights = scores(&mut canvas, look).softmax(-1);
    canvas.label((266.0, 89.0), Faint, "the future is masked");
    canvas.heading(180.0, "Softmax of each row, and then mix the values");
    mix(&mut canvas, &weights, look);
    canvas
}

/// The same attention when only the last token is new.
pub fn cache() -> Canvas {
    let mut canvas = Canvas::new(308.0);
    canvas.heading(22.0, "Only the new token's row is computed");
    let scores = scores(&mut canvas, |i, _| if i < 2 { Look::Ghost } else { Look::Strong });
    canvas.label((266.0, 102.0), Faint, "not needed again");
    canvas.label((266.0, 141.0), Plain, "the new token");
    canvas.heading(180.0, "It needs every key, and every value");
    mix(&mut canvas, &scores.slice(0, 2..).softmax(-1), |_, _| Look::Strong);
    canvas.rect((112.0, 42.0), (96.0, CELL.1), Plain, Look::Strong);
    canvas.rect((202.0, 216.0), (CELL.0, 2.0 * CELL.1), Plain, Look::Strong);
    canvas.label((266.0, 55.0), Plain, "two from the cache");
    canvas
}

/// One token through a GPT of one block, whose linear layers only copy.
pub fn block() -> Canvas {
    let table = Tensor::new([[1.0, 0.0], [0.0, 1.0], [1.0, -1.0]]);
    let mut x = table.slice(0, ..1) + Tensor::new([2.0, 1.0]);
    let mut canvas = Canvas::new(440.0);
    let show = |canvas: &mut Canvas, top: f32, name: &str, x: &Tensor| {
        canvas.card((84.0, top), 136.0, &[(Plain, name), (Value, &numbers(x.array()))]);
    };
    show(&mut canvas, 14.0, "token + position", &x);
    type Half = fn(&Tensor) -> Tensor;
    let halves: [(&str, Half); 2] = [
        ("qkv, attention, proj", |x| nn::attention(x, x, x, true)),
        ("up, GELU, down", |x| x.gelu()),
    ];
    for (place, (name, half)) in halves.into_iter().enumerate() {
        let (top, normed) = (56.0 + 146.0 * place as f32, norm(&x));
        let change = half(&normed);
        x = &x + &change;
        canvas.arrow(&[(84.0, top), (84.0, top + 102.0)], Plain);
        canvas.arrow(&[(84.0, top + 14.0), (226.0, top + 14.0)], Faint);
        let lines = [(Plain, "layer norm"), (Value, &numbers(normed.array())[..])];
        canvas.card((306.0, top - 7.0), 156.0, &lines);
        canvas.arrow(&[(306.0, top + 35.0), (306.0, top + 53.0)], Faint);
        canvas.card(
            (306.0, top + 55.0),
            156.0,
            &[(Plain, name), (Value, &numbers(change.array()))],
        );
        canvas.arrow(&[(228.0, top + 76.0), (96.0, top + 76.0)], Faint);
        canvas.tag((84.0, top + 76.0), Plain, "+");
        canvas.label((22.0, top + 44.0), Faint, "residual");
        show(&mut canvas, top + 104.0, "x", &x);
    }
    canvas.arrow(&[(84.0, 348.0), (84.0, 382.0)], Plain);
    show(&mut canvas, 384.0, "last norm", &norm(&x));
    canvas.arrow(&[(152.0, 405.0), (226.0, 405.0)], Plain);
    let logits = numbers(norm(&x).matmul(table.t()).array());
    canvas.card((306.0, 384.0), 156.0, &[(Plain, "@ tableᵀ: the logits"), (Value, &logits)]);
    canvas
}

/// The probabilities of three tokens end to end, at three temperatures, and one random number.
pub fn sampling() -> Canvas {
    let (logits, u) = (Array::new([2.0, 1.0, 0.0]), 0.8);
    let at = |total: f32| 14.0 + 372.0 * total;
    let mut canvas = Canvas::new(240.0);
    for (row, temperature) in [0.5, 1.0, 2.0].into_iter().enumerate() {
        let (top, p) = (38.0 + 66.0 * row as f32, (&logits / temperature).softmax(-1));
        canvas.heading(top - 16.0, &format!("Temperature {temperature}"));
        canvas.label((130.0, top - 16.0), Value, &numbers(&p));
        let mut total = 0.0;
        for (token, p) in p.iter().enumerate() {
            let look = Look::strong_if(total <= u && u < total + p);
            let name = if p > 0.05 { token.to_string() } else { String::new() };
            canvas.cell((at(total), top), (at(p) - at(0.0), CELL.1), Value, look, &name);
            total += p;
        }
    }
    canvas.line(&[(at(u), 30.0), (at(u), 208.0)], Plain);
    canvas.text((at(u), 220.0), Plain, &format!("u = {}", number(u)));
    for end in [0.0, 1.0] {
        canvas.text((at(end), 220.0), Faint, &number(end));
    }
    canvas
}
