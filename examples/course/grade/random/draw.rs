//! Drawing shapes, values and settings at random.
//!
//! Most functions take a command's first argument, and draw the rest, for a column of the table.

#![allow(missing_docs, reason = "each is named for what it draws")]

use ndgrad::prelude::*;

use super::fits::{batch, joint};
use super::program::list;

/// The arguments after the first, and the settings.
#[derive(Default)]
pub struct Drawn {
    pub others: Vec<Array>,
    pub settings: Vec<f64>,
}

fn settings(settings: Vec<f64>) -> Option<Drawn> {
    Some(Drawn { others: Vec::new(), settings })
}

fn others(others: Vec<Array>) -> Option<Drawn> {
    Some(Drawn { others, settings: Vec::new() })
}

pub fn one_in(rng: &mut Rng, times: usize) -> bool {
    rng.below(times) == 0
}

pub fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.below(items.len())].clone()
}

/// Now and then a size is long, which tries the tail of an unrolled or tiled loop.
fn size(rng: &mut Rng) -> usize {
    if one_in(rng, 20) {
        pick(rng, &[5, 7, 9, 12, 17, 35, 70])
    } else {
        pick(rng, &[1, 2, 2, 3, 3, 4])
    }
}

pub fn shape(rng: &mut Rng) -> Vec<usize> {
    loop {
        let ndim = pick(rng, &[0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 5]);
        let shape = Vec::from_iter((0..ndim).map(|_| size(rng)));
        if shape.iter().product::<usize>() <= 150 {
            return shape;
        }
    }
}

pub fn filled(shape: &[usize], mut value: impl FnMut() -> f32) -> Array {
    Array::from_vec((0..shape.iter().product()).map(|_: usize| value()).collect(), shape.to_vec())
}

/// Values of one style: positive, negative, mixed, or whole with zeros and ties.
pub fn values(rng: &mut Rng, shape: &[usize]) -> Array {
    let style = rng.below(7);
    filled(shape, || {
        let size = (3 + rng.below(27)) as f32 / 10.0;
        match style {
            0 | 1 => size,
            2 => -size,
            3 => rng.below(5) as f32 - 2.0,
            _ => pick(rng, &[size, -size]),
        }
    })
}

pub fn array(rng: &mut Rng) -> Array {
    let shape = shape(rng);
    values(rng, &shape)
}

pub fn rate(rng: &mut Rng) -> f64 {
    pick(rng, &[0.05, 0.1, 0.25, 0.5, 1.0, 2.0])
}

pub fn order(rng: &mut Rng, count: usize) -> Vec<usize> {
    let mut order = Vec::from_iter(0..count);
    rng.shuffle(&mut order);
    order
}

/// `axis`, counted from either end.
fn signed(rng: &mut Rng, axis: usize, x: &Array) -> f64 {
    axis as f64 - if one_in(rng, 3) { x.ndim() as f64 } else { 0.0 }
}

/// A shape that broadcasts to `shape`.
fn narrower(rng: &mut Rng, shape: &[usize]) -> Vec<usize> {
    let dropped = if one_in(rng, 2) { 0 } else { rng.below(shape.len() + 1) };
    shape[dropped..].iter().map(|&size| if one_in(rng, 3) { 1 } else { size }).collect()
}

/// A shape to which `shape` broadcasts.
fn wider(rng: &mut Rng, shape: &[usize]) -> Vec<usize> {
    let added = vec![1; pick(rng, &[0, 0, 0, 1, 1, 2])];
    added.iter().chain(shape).map(|&old| if old == 1 { size(rng) } else { old }).collect()
}

fn compatible(rng: &mut Rng, shape: &[usize]) -> Vec<usize> {
    if one_in(rng, 4) {
        return shape.to_vec();
    }
    let wide = wider(rng, shape);
    narrower(rng, &wide)
}

pub fn scalar(rng: &mut Rng, _: &Array) -> Option<Drawn> {
    others(vec![values(rng, &[])])
}

pub fn partner(rng: &mut Rng, x: &Array) -> Option<Drawn> {
    let shape = compatible(rng, x.shape());
    others(vec![values(rng, &shape)])
}

pub fn reshape(rng: &mut Rng, x: &Array) -> Option<Drawn> {
    let (mut left, mut shape) = (x.len(), Vec::new());
    for _ in 0..rng.below(4) {
        let size = pick(rng, &Vec::from_iter((1..=left).filter(|size| left % size == 0)));
        shape.push(size);
        left /= size;
    }
    shape.extend((left > 1).then_some(left));
    let mut sizes = list(if one_in(rng, 8) { x.shape() } else { &shape });
    if sizes.len() > 1 && one_in(rng, 3) {
        let place = 1 + rng.below(sizes.len() - 1);
        sizes[place] = -1.0;
    }
    settings(sizes)
}

pub fn permute(rng: &mut Rng, x: &Array) -> Option<Drawn> {
    settings(list(&order(rng, x.ndim())))
}

pub fn slice(rng: &mut Rng, x: &Array) -> Option<Drawn> {
    let axis = order(rng, x.ndim()).pop()?;
    let size = x.shape()[axis];
    let start = rng.below(size).min(rng.below(size));
    let end = size - rng.below(size - start).min(rng.below(size - start));
    settings(vec![
        signed(rng, axis, x),
        start as f64,
        end as f64,
        pick(rng, &[1.0, 1.0, 2.0, 2.0, 3.0]),
    ])
}

pub fn expand(rng: &mut Rng, x: &Array) -> Option<Drawn> {
    settings(list(&wider(rng, x.shape())))
}

pub fn smaller(rng: &mut Rng, x: &Array) -> Option<Drawn> {
    settings(list(&narrower(rng, x.shape())))
}

pub fn axis(rng: &mut Rng, x: &Array) -> Option<Drawn> {
    let axis = order(rng, x.ndim()).pop()?;
    settings(vec![signed(rng, axis, x)])
}

pub fn axes(rng: &mut Rng, x: &Array) -> Option<Drawn> {
    let count = (x.ndim() > 0).then(|| 1 + rng.below(x.ndim()))?;
    let mut numbers = vec![count as f64];
    numbers.extend(order(rng, x.ndim())[..count].iter().map(|&axis| signed(rng, axis, x)));
    numbers.push(rng.below(2) as f64);
    settings(numbers)
}

fn places(rng: &mut Rng, shape: &[usize], size: usize) -> Array {
    filled(shape, || rng.below(size) as f32)
}

pub fn indices(rng: &mut Rng, x: &Array) -> Option<Drawn> {
    let count = (x.ndim() > 0).then(|| 1 + rng.below(x.ndim()))?;
    let all = Vec::from_iter((0..pick(rng, &[1, 1, 2, 2, 3])).map(|_| 1 + rng.below(3)));
    let index = |&size: &usize| {
        let shape = if one_in(rng, 2) { all.clone() } else { narrower(rng, &all) };
        places(rng, &shape, size)
    };
    others(x.shape()[..count].iter().map(index).collect())
}

pub fn matrix(rng: &mut Rng, x: &Array) -> Option<Drawn> {
    let inner = *x.shape().last()?;
    let shape = match rng.below(5) {
        0 => vec![inner],
        1 => vec![inner, size(rng)],
        _ => [compatible(rng, batch(x)), vec![inner, size(rng)]].concat(),
    };
    others(vec![values(rng, &shape)])
}

pub fn logarithm(rng: &mut Rng, grad_out: &Array) -> Option<Drawn> {
    let x = values(rng, grad_out.shape()).map(|x| x.abs().max(0.1));
    others(vec![x.map(f32::ln), x])
}

pub fn factors(rng: &mut Rng, grad_out: &Array) -> Option<Drawn> {
    let shapes = (0..20).map(|_| [(); 2].map(|()| narrower(rng, grad_out.shape())));
    let shapes = shapes.collect::<Vec<_>>().into_iter();
    let mut whole = shapes.filter(|[x, y]| joint(x, y).as_deref() == Some(grad_out.shape()));
    // Quarters multiply exactly, so that `out` is short to write.
    let [x, y] = whole.next()?.map(|shape| values(rng, &shape).map(|v| (v * 4.0).round() / 4.0));
    others(vec![&x * &y, x, y])
}

pub fn layer(rng: &mut Rng, x: &Array) -> Option<Drawn> {
    let (&[_, inputs], outputs) = (x.shape(), size(rng)) else { return None };
    others(vec![values(rng, &[outputs, inputs]), values(rng, &[outputs])])
}

pub fn labels(rng: &mut Rng, logits: &Array) -> Option<Drawn> {
    let &[rows, classes] = logits.shape() else { return None };
    others(vec![places(rng, &[rows], classes)])
}

pub fn parameters(rng: &mut Rng, _: &Array) -> Option<Drawn> {
    let shapes = Vec::from_iter((0..rng.below(4)).map(|_| shape(rng)));
    let others = shapes.iter().map(|shape| values(rng, shape)).collect();
    Some(Drawn { others, settings: vec![rate(rng)] })
}

pub fn network(rng: &mut Rng, images: &Array) -> Option<Drawn> {
    let &[rows, mut inputs] = images.shape() else { return None };
    let mut parameters = Vec::new();
    for _ in 0..pick(rng, &[1, 1, 2, 2, 3, 4]) {
        let outputs = 2 + rng.below(3);
        let mut small = || (rng.below(41) as f32 - 20.0) / 20.0;
        parameters.extend([filled(&[outputs, inputs], &mut small), filled(&[outputs], &mut small)]);
        inputs = outputs;
    }
    others([vec![places(rng, &[rows], inputs)], parameters].concat())
}

pub fn step(rng: &mut Rng, images: &Array) -> Option<Drawn> {
    Some(Drawn { settings: vec![rate(rng)], ..network(rng, images)? })
}
