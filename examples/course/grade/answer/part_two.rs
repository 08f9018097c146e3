//! The ops and optimizers of part two, for `--answer`.

use std::collections::HashMap;

use ndgrad::autograd::{BackFuncs, wrap_forward_fn};
use ndgrad::nn::{attention, conv2d, layer_norm, max_pool2d};
use ndgrad::prelude::*;

use super::{MOST_VALUES, Names, Result, Words, last, linear};

/// The value that `op` makes, or `None` if there is no such op.
pub(super) fn make(op: &str, names: &Names, words: &mut Words) -> Result<Option<Tensor>> {
    let list = |words: &mut Words| names.several(words, Names::tensor);
    let whole = |words: &mut Words| words.read::<u16>("a small whole number").map(usize::from);
    Ok(Some(match op {
        "pattern" => pattern(&words.shape()?, whole(words)?).into(),
        "sqrt" => names.tensor(words)?.sqrt(),
        "unfold" => {
            let x = names.tensor(words)?;
            let window = [whole(words)?, whole(words)?, whole(words)?];
            let patches = Patches::of(x.shape(), window).ok_or("the window does not fit")?;
            carry(&x, patches.pairs(), patches.shape())
        }
        "fold" => {
            let (x, height, width) = (names.tensor(words)?, whole(words)?, whole(words)?);
            let window = [whole(words)?, whole(words)?, whole(words)?];
            let patches = Patches::behind(x.shape(), [height, width], window)
                .ok_or("`unfold` gives no such shape for these images")?;
            carry(&x, reversed(&patches.pairs()), patches.images.to_vec())
        }
        "conv2d" => {
            let (x, weight, bias) =
                (names.tensor(words)?, names.tensor(words)?, names.tensor(words)?);
            conv2d(&x, &weight, Some(&bias), whole(words)?, whole(words)?)
        }
        "max_pool" => max_pool2d(&names.tensor(words)?, whole(words)?, whole(words)?, 0),
        "tanh" => names.tensor(words)?.tanh(),
        "gelu" => names.tensor(words)?.gelu(),
        "softmax" => names.tensor(words)?.softmax(-1),
        "embedding" => names.tensor(words)?.getitem(&[names.indices(words)?][..]),
        "layer_norm" => norm(&names.tensor(words)?, &[names.tensor(words)?, names.tensor(words)?]),
        "attention" => {
            let qkv = [names.tensor(words)?, names.tensor(words)?, names.tensor(words)?];
            attend(qkv, whole(words)?)?
        }
        "block" => block(&names.tensor(words)?, whole(words)?, &list(words)?)?,
        "gpt" => gpt(&names.indices(words)?, whole(words)?, &list(words)?)?,
        _ => return Ok(None),
    }))
}

/// The array that `pattern` makes.
pub fn pattern(shape: &[usize], seed: usize) -> Array {
    let value = |j: usize| (((j * j + seed * (j + 1)) % 1009 % 17) as f32 - 8.0) / 8.0;
    let values = (0..shape.iter().product()).map(|i: usize| value(i % 1009));
    Array::from_vec(values.collect(), shape.to_vec())
}

/// A window on some images.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Patches {
    pub images: [usize; 4],
    pub size: usize,
    pub stride: usize,
    pub padding: usize,
    /// How many times it stops, down and across.
    pub stops: [usize; 2],
}

impl Patches {
    /// The patches of images of this shape, if the window fits them.
    pub fn of(images: &[usize], [size, stride, padding]: [usize; 3]) -> Option<Self> {
        let images: [usize; 4] = images.try_into().ok()?;
        let stops =
            |side: usize| Some((side + 2 * padding).checked_sub(size)?.checked_div(stride)? + 1);
        let stops = [stops(images[2])?, stops(images[3])?];
        let sizes = [images[0], images[1], size, size, stops[0], stops[1]];
        let count =
            |sizes: &[usize]| sizes.iter().fold(1usize, |count, &size| count.saturating_mul(size));
        (size > 0 && count(&sizes).max(count(&images)) <= MOST_VALUES).then_some(Self {
            images,
            size,
            stride,
            padding,
            stops,
        })
    }

    /// The patches of images of these sides, if they would have this shape.
    pub fn behind(
        shape: &[usize],
        [height, width]: [usize; 2],
        window: [usize; 3],
    ) -> Option<Self> {
        let &[n, rows, _] = shape else { return None };
        let channels = rows.checked_div(window[0] * window[0])?;
        Self::of(&[n, channels, height, width], window).filter(|patches| patches.shape() == shape)
    }

    /// The shape that `unfold` gives.
    pub fn shape(&self) -> Vec<usize> {
        vec![self.images[0], self.images[1] * self.size * self.size, self.stops[0] * self.stops[1]]
    }

    /// For each cell in turn: its image, channel, row and column in the window, and stop.
    pub fn cells(&self) -> impl Iterator<Item = [usize; 6]> + use<> {
        let sizes =
            [self.images[0], self.images[1], self.size, self.size, self.stops[0], self.stops[1]];
        (0..sizes.iter().product()).map(move |mut cell: usize| {
            let mut index = [0; 6];
            for axis in (0..6).rev() {
                (cell, index[axis]) = (cell / sizes[axis], cell % sizes[axis]);
            }
            index
        })
    }

    /// Each pixel, with each cell that is a copy of it. Both are row-major positions.
    fn pairs(&self) -> Vec<[usize; 2]> {
        let [_, channels, height, width] = self.images;
        let pair = |(cell, [image, channel, r, s, i, j]): (usize, [usize; 6])| {
            let row =
                (i * self.stride + r).checked_sub(self.padding).filter(|&row| row < height)?;
            let column =
                (j * self.stride + s).checked_sub(self.padding).filter(|&column| column < width)?;
            Some([((image * channels + channel) * height + row) * width + column, cell])
        };
        self.cells().enumerate().filter_map(pair).collect()
    }
}

/// The same pairs, the other way round.
pub fn reversed(pairs: &[[usize; 2]]) -> Vec<[usize; 2]> {
    pairs.iter().map(|&[from, to]| [to, from]).collect()
}

/// Zeros of this shape, to which `x` is added, from the first of each pair to the second.
pub fn added_along(x: &Array, pairs: &[[usize; 2]], shape: &[usize]) -> Array {
    let (values, mut sums) = (x.to_vec(), vec![0.0; shape.iter().product()]);
    pairs.iter().for_each(|&[from, to]| sums[to] += values[from]);
    Array::from_vec(sums, shape.to_vec())
}

fn carry(x: &Tensor, pairs: Vec<[usize; 2]>, shape: Vec<usize>) -> Tensor {
    let (out, before) = (added_along(x.array(), &pairs, &shape), x.shape().to_vec());
    with_back(x, out, move |grad| added_along(grad, &reversed(&pairs), &before))
}

/// `out` as a function of `x`, with this backward function.
pub fn with_back(
    x: &Tensor,
    out: Array,
    back: impl Fn(&Array) -> Array + Send + Sync + 'static,
) -> Tensor {
    wrap_forward_fn("custom", [x], &[], out, BackFuncs::unary(move |grad, _, _| back(grad)))
}

fn norm(x: &Tensor, pair: &[Tensor]) -> Tensor {
    layer_norm(x, &pair[0], &pair[1], 1e-5)
}

fn attend(qkv: [Tensor; 3], heads: usize) -> Result<Tensor> {
    let &[n, length, width] = qkv[0].shape() else { return Err("q must have 3 axes".into()) };
    if heads == 0 || width % heads != 0 {
        return Err(format!("a width of {width} cannot be split into {heads} heads"));
    }
    let [q, k, v] = qkv.map(|x| x.reshape([n, length, heads, width / heads]).transpose(1, 2));
    Ok(attention(&q, &k, &v, true).transpose(1, 2).reshape([n, length, width]))
}

/// GPT-2's block, of these 12 weights and biases.
pub fn block(x: &Tensor, heads: usize, weights: &[Tensor]) -> Result<Tensor> {
    let (&[_, _, width], 12) = (x.shape(), weights.len()) else {
        return Err("a block takes an x of 3 axes, and 12 names".into());
    };
    let layer = |x: &Tensor, at: usize| linear(x, &weights[at], &weights[at + 1]);
    let qkv = layer(&norm(x, &weights[0..2]), 2);
    let thirds = [0, 1, 2].map(|i| qkv.slice_step(-1, i * width..(i + 1) * width, 1));
    let x = x + layer(&attend(thirds, heads)?, 4);
    Ok(&x + layer(&layer(&norm(&x, &weights[6..8]), 8).gelu(), 10))
}

/// The logits of the GPT that has these weights.
pub fn gpt(tokens: &Array<usize>, heads: usize, weights: &[Tensor]) -> Result<Tensor> {
    let (&[_, length], 4) = (tokens.shape(), weights.len() % 12) else {
        return Err("a GPT takes tokens of 2 axes, and 4 names with 12 more for each block".into());
    };
    let (blocks, last_norm) = weights[2..].split_at(weights.len() - 4);
    let mut x =
        weights[0].getitem(std::slice::from_ref(tokens)) + weights[1].slice_step(0, 0..length, 1);
    for weights in blocks.chunks(12) {
        x = block(&x, heads, weights)?;
    }
    Ok(norm(&x, last_norm).matmul(weights[0].t()))
}

/// What an optimizer remembers of one leaf.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct History {
    pub t: i32,
    /// Adam's mean, or the velocity.
    pub m: Array,
    pub v: Array,
}

impl Default for History {
    fn default() -> Self {
        Self { t: 0, m: Array::scalar(0.0), v: Array::scalar(0.0) }
    }
}

/// The history of each leaf, by its id. The leaf is kept too, so that its id is not given again.
#[derive(Default)]
pub struct Histories(HashMap<usize, (Parameter, History)>);

impl Histories {
    fn of(&mut self, leaf: &Parameter) -> &mut History {
        &mut self
            .0
            .entry(leaf.tensor().id())
            .or_insert_with(|| (leaf.clone(), History::default()))
            .1
    }

    /// Carries out `momentum`, `adam`, `adamw` or `gpt_step`.
    pub(super) fn obey(
        &mut self,
        op: &str,
        names: &Names,
        words: &mut Words,
    ) -> Result<Option<String>> {
        let rate = words.read("a rate")?;
        let leaves = |words: &mut Words| last(names.several(words, Names::leaf), words);
        let number = |words: &mut Words| words.read::<f64>("a number");
        match op {
            "momentum" => self.momentum(rate, number(words)?, &leaves(words)?),
            "gpt_step" => {
                let (tokens, heads) = (names.indices(words)?, words.read("a count of heads")?);
                return Ok(Some(self.gpt_step(rate, &tokens, heads, &leaves(words)?)?.to_string()));
            }
            _ => {
                let [beta1, beta2, eps] = [number(words)?, number(words)?, number(words)?];
                let decay = if op == "adamw" { number(words)? } else { 0.0 };
                self.adam([rate, beta1, beta2, eps, decay], &leaves(words)?);
            }
        }
        Ok(None)
    }

    fn momentum(&mut self, rate: f64, keep: f64, leaves: &[Parameter]) {
        for leaf in leaves {
            let Some(grad) = leaf.grad() else { continue };
            let velocity = &mut self.of(leaf).m;
            *velocity = &*velocity * keep + grad;
            leaf.add_(velocity, -rate);
        }
    }

    fn adam(&mut self, [rate, beta1, beta2, eps, decay]: [f64; 5], leaves: &[Parameter]) {
        for leaf in leaves {
            let Some(grad) = leaf.grad() else { continue };
            let History { t, m, v } = self.of(leaf);
            *t += 1;
            *m = &*m * beta1 + &grad * (1.0 - beta1);
            *v = &*v * beta2 + &grad * &grad * (1.0 - beta2);
            let root = (&*v / (1.0 - beta2.powi(*t))).sqrt();
            leaf.add_(&(&*m / (1.0 - beta1.powi(*t)) / (root + eps) + leaf.array() * decay), -rate);
        }
    }

    /// One step of training. Gives the loss before it.
    pub fn gpt_step(
        &mut self,
        rate: f64,
        tokens: &Array<usize>,
        heads: usize,
        leaves: &[Parameter],
    ) -> Result<f32> {
        let &[n, columns @ (2..)] = tokens.shape() else {
            return Err("the tokens must have 2 axes, and 2 columns or more".into());
        };
        let weights = Vec::from_iter(leaves.iter().map(Parameter::tensor));
        let logits = gpt(&tokens.slice_step(1, 0..columns - 1, 1), heads, &weights)?;
        let targets = tokens.slice_step(1, 1..columns, 1).reshape([-1]);
        let loss =
            cross_entropy(&logits.reshape([(n * (columns - 1)) as i64, -1]), &targets).mean();
        leaves.iter().for_each(Parameter::zero_grad);
        loss.backward();
        self.adam([rate, 0.9, 0.999, 1e-8, 0.0], leaves);
        Ok(loss.item())
    }
}
