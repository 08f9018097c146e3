//! The layers of a transformer, from `sqrt` to a whole GPT, with their slips.

use ndgrad::prelude::*;

use super::super::super::answer::part_two::with_back;
use super::super::super::random::layers::LAYERS;
use super::super::super::random::program::Command;
use super::Model;

/// The KV cache.
#[derive(Default)]
pub struct Cache {
    past: usize,
    kept: Vec<Option<[Tensor; 2]>>,
}

const KEEPDIM: &str = "A keepdim was forgotten, so a number for each row is broadcast as if it \
    were one for each column.";

fn matrix(rows: usize, columns: usize, value: impl Fn(usize, usize) -> f32) -> Tensor {
    let values = (0..rows * columns).map(|cell| value(cell / columns, cell % columns));
    Array::from_vec(values.collect(), [rows, columns]).into()
}

impl Model {
    /// The value of `command`, if it is one of these layers.
    pub(super) fn layer(
        &self,
        cache: &mut Cache,
        command: &Command,
        args: &[Tensor],
    ) -> Option<Tensor> {
        let (x, heads) = (args.first()?, command.settings.first().map_or(1, |&n| n as usize));
        Some(match command.op.name {
            "sqrt" => self.sqrt(x),
            "tanh" => self.tanh(x),
            "gelu" => self.gelu(x),
            "softmax" => self.softmax(x),
            "embedding" => self.embedding(x, args[1].array()),
            "layer_norm" => self.layer_norm(x, &args[1..]),
            "attention" => self.attention([0, 1, 2].map(|i| args[i].clone()), heads),
            "block" => self.block(x, heads, &args[1..], &mut None),
            "gpt" => self.gpt(&mut Cache::default(), x.array(), heads, &args[1..]),
            op @ ("gpt_next" | "gpt_cached") => {
                let cache = if op == "gpt_cached" { cache } else { &mut Cache::default() };
                let logits = self.gpt(cache, x.array(), heads, &args[1..]).array().select(0, 0);
                let text = "These are the logits of the wrong position. Take the last one's.";
                let last = logits.size(0) - 1;
                logits.select(0, self.or(last, text, &[0, last.saturating_sub(1)])).into()
            }
            _ => return None,
        })
    }

    fn sqrt(&self, x: &Tensor) -> Tensor {
        let (x0, y) = (x.array(), x.array().sqrt());
        let text = "The slope of `sqrt` has lost its 2, or is multiplied by it. It is 1 / (2·out).";
        let slope = self.or(0.5 / &y, text, &[1.0 / &y, 2.0 / &y]);
        let text = "The slope of `sqrt` uses x where it should use the result. It is 1 / (2·out).";
        let slope = self.or(slope, text, &[0.5 / x0]);
        let text = "The slope of `sqrt` multiplies by the result. It should divide: 1 / (2·out).";
        let slope = self.or(slope, text, &[&y * 0.5, &y * 2.0]);
        with_back(x, y, move |grad| grad * &slope)
    }

    fn tanh(&self, x: &Tensor) -> Tensor {
        let (x0, y) = (x.array(), x.array().tanh());
        let text = "The slope of `tanh` is made from x. Make it from the result: 1 - out·out.";
        let slope = self.or(1.0 - &y * &y, text, &[1.0 - x0 * x0]);
        let text = "The slope of `tanh` has the wrong formula. It is 1 - out·out.";
        let rest = 1.0 - &y;
        let wrong = [&y * &y + 1.0, &rest * &rest, &y * &rest, 1.0 - y.tanh() * y.tanh(), rest];
        let slope = self.or(slope, text, &wrong);
        with_back(x, y, move |grad| grad * &slope)
    }

    fn gelu(&self, x: &Tensor) -> Tensor {
        let root = (2.0 / std::f64::consts::PI).sqrt();
        let text = "In `gelu`, the factor inside the tanh is not √(2/π) = 0.7978845608.";
        let wrong = [
            1.0,
            root * root,
            1.0 / root,
            root / 2.0,
            root / 2f64.sqrt(),
            root * root / 2f64.sqrt(),
            0.8,
            0.79,
        ];
        let factor = self.or(root, text, &wrong);
        let text = "In `gelu`, the cube's factor is not 0.044715.";
        let small =
            self.or(0.044715, text, &[0.44715, 0.0044715, -0.044715, 0.044, 0.045, 0.04715, 0.0]);
        let text = "In `gelu`, x is not cubed.";
        let cube = self.or(x * x * x, text, &[x * x, x.clone(), x * 3.0]);
        let cube = self.recorded("the cube in `gelu`", cube) * small;
        let text = "In `gelu`, √(2/π) multiplies only x. It multiplies all of x + 0.044715·x³.";
        let inner = self.or((x + &cube) * factor, text, &[x * factor + &cube]);
        let gate = self.recorded("the tanh in `gelu`", inner.tanh());
        let outer = self.recorded("the factor x in `gelu`", x.clone());
        let text = "In `gelu`, the part outside the tanh is wrong. It is 0.5 · x · (1 + tanh(…)).";
        let wrong = [
            x * (&gate + 1.0),
            (&gate + 1.0) * 0.5,
            x * &gate * 0.5,
            x * (1.0 - &gate) * 0.5,
            x * 0.5 + &gate,
        ];
        let y = self.or(outer * (gate + 1.0) * 0.5, text, &wrong);
        let text = "Another curve stands in for `gelu`: relu, or x times a sigmoid.";
        self.or(y, text, &[x.relu(), x * (x * 1.702).sigmoid(), x * x.sigmoid()])
    }

    fn softmax(&self, x: &Tensor) -> Tensor {
        let (last, all) = (x.shape().len() - 1, Vec::from_iter(0..x.shape().len()));
        let text = "The softmax is not along the last axis alone. Each row must add up to 1.";
        let axes = [vec![0], vec![last.min(1)], vec![last.saturating_sub(1)], all];
        let axes = self.or(vec![last], text, &axes);
        let e = (x - Tensor::from(x.array().max_over(keepdim(axes.clone())))).exp();
        let mut total = self.recorded("the sum in `softmax`", e.sum_over(keepdim(axes)));
        if matches!(x.shape(), [m, n] if m == n) && self.slips(KEEPDIM) {
            total = total.t();
        }
        let y = self.recorded("the exp above the line in `softmax`", e) / total;
        let y = self.or(y.clone(), "This is the log of the softmax.", &[y.log()]);
        let text = "The gradient of `softmax` is taken element by element, as y·(1 - y). But each \
            x moves its whole row. Compose it from exp, sum and div, and that comes free.";
        let slope = y.array() * (1.0 - y.array());
        self.or(y.clone(), text, &[with_back(x, y.array().clone(), move |grad| grad * &slope)])
    }

    fn embedding(&self, table: &Tensor, tokens: &Array) -> Tensor {
        let rows = table.getitem(&[tokens.cast::<usize>()][..]);
        let text = "A token that occurs twice gets the gradient of only one use. Add them up.";
        let Some(way) = self.way(text, 2) else { return rows };
        let list = tokens.to_vec();
        let counts = |i: usize| ![&list[i + 1..], &list[..i]][way].contains(&list[i]);
        let counted = matrix(list.len(), 1, |i, _| f32::from(counts(i)));
        (&rows - rows.detach()) * counted.reshape([tokens.shape(), &[1]].concat()) + rows.detach()
    }

    fn layer_norm(&self, x: &Tensor, pair: &[Tensor]) -> Tensor {
        let (last, all) = (x.shape().len() - 1, Vec::from_iter(0..x.shape().len()));
        let width = x.shape()[last] as f64;
        let text =
            "The norm's mean or variance is not along the last axis alone. Each row has its own.";
        let others = [vec![0], vec![last.min(1)], all[last.min(1)..].to_vec(), all];
        let (own, way) = (vec![last], self.way(text, 12));
        let axes = |part| way.filter(|way| way / 4 != part).map_or(&own, |way| &others[way % 4]);
        let text = "The norm's mean and spread are treated as constants, which loses two terms of \
            the gradient. Make both with tensor ops.";
        let is_constant = self.slips(text);
        let keep = |what, x: Tensor| if is_constant { x.detach() } else { self.recorded(what, x) };
        let mut mean = keep("the norm's mean", x.mean_over(keepdim(axes(1).clone())));
        if matches!(x.shape(), [m, n] if m == n) && self.slips(KEEPDIM) {
            mean = mean.t();
        }
        let text = "The norm does not subtract the mean everywhere. Both the variance and the \
            result are made from x - mean.";
        let shifted = x - mean;
        let [above, below] = self.or([&shifted; 2], text, &[[x, x], [x, &shifted], [&shifted, x]]);
        let variance = (below * below).mean_over(keepdim(axes(2).clone()));
        let variance = variance * self.or(1.0, "variance-n-minus-1", &[width / (width - 1.0)]);
        let text = "The norm's variance is a sum of squares. It should be their mean.";
        let variance = variance * self.or(1.0, text, &[width]);
        let text = "The norm's eps is left out, or is not 1e-5.";
        let eps = self.or(1e-5, text, &[0.0, 1e-8, 1e-6, 1e-4, 1e-3, 1e-2]);
        let text =
            "The norm's eps is added after the root. Add it to the variance, under the root.";
        let spread = self.or((&variance + eps).sqrt(), text, &[variance.sqrt() + eps]);
        let text = "The norm divides by the variance. It should divide by its root.";
        let y = above / keep("the norm's spread", self.or(spread, text, &[variance + eps]));

        let weight = self.recorded("the norm's weight", pair[0].clone());
        let bias = self.recorded("the norm's bias", pair[1].clone());
        let out = self.or(&y * &weight + &bias, "The norm's weight is not used.", &[&y + &bias]);
        let out = self.or(out, "The norm's bias is not added.", &[&y * &weight]);
        let text = "The norm's weight and bias are misapplied. Multiply by the weight, and then add the bias.";
        let wrong = [
            (&y + &bias) * &weight,
            &y * &bias + &weight,
            &y * &weight - &bias,
            &y / &weight + &bias,
            y,
        ];
        self.or(out, text, &wrong)
    }

    /// If there are fewer queries than keys, they are those of the last positions.
    fn attention(&self, [q, k, v]: [Tensor; 3], heads: usize) -> Tensor {
        let [n, new, width] = [0, 1, 2].map(|axis| q.shape()[axis]);
        let heads = self.or(heads, "All the features form one head: HEADS is not used.", &[1]);
        let text = "HEADS is taken for the width of a head. It is how many there are.";
        let heads = self.or(heads, text, &[width / heads]);
        let (d, all) = (width / heads, k.shape()[1]);
        let by_reshape = self.way("heads-by-reshape", 2);
        let text = "The heads take every HEADS-th feature. Each should take a stretch of its own: \
            reshape the last axis to [heads, d], and not to [d, heads].";
        let interleaved = self.way(text, 3);
        let split = |x: &Tensor| match x.shape()[1] {
            length if by_reshape.is_some() => x.reshape([n, heads, length, d]),
            length if matches!(interleaved, Some(0 | 1)) => {
                x.reshape([n, length, d, heads]).permute([0, 3, 1, 2])
            }
            length => x.reshape([n, length, heads, d]).transpose(1, 2),
        };
        let mut qkv = [("the queries", q), ("the keys", k), ("the values", v)]
            .map(|(what, x)| split(&self.recorded(what, x)));
        let text = "The queries, the keys and the values are mixed up. The scores are q @ kᵀ, and \
            their weights mix v. In a block they are the thirds of qkv, in that order.";
        if new == all {
            let orders = [
                [1, 0, 2],
                [0, 2, 1],
                [2, 1, 0],
                [1, 2, 0],
                [2, 0, 1],
                [0, 1, 1],
                [0, 0, 2],
                [1, 1, 2],
                [0, 2, 2],
                [0, 1, 0],
                [0; 3],
            ];
            qkv = self.or([0, 1, 2], text, &orders).map(|i| qkv[i].clone());
        }
        let [q, k, v] = qkv;
        let text =
            "The keys are reshaped, and not transposed. Swap their last two axes with a permute.";
        let scores = q.matmul(self.or(k.t(), text, &[k.reshape([n, heads, d, all])]));
        let [d_, width_] = [d as f64, width as f64];
        let scale = self.or(d_.sqrt(), "no-scale", &[1.0]);
        let text =
            "The scores are divided by the root of the whole width. Use a head's, width / HEADS.";
        let scale = self.or(scale, text, &[width_.sqrt()]);
        let text = "The scores have the wrong scale. Divide them once by √d, as a float, where d is a head's width.";
        let wrong = [
            d_,
            1.0 / d_.sqrt(),
            d_.sqrt().floor(),
            (all as f64).sqrt(),
            (heads as f64).sqrt(),
            width_,
        ];
        let scores = self.recorded("the scores", scores / self.or(scale, text, &wrong));

        let weights =
            self.recorded("the weights of attention", self.masked_softmax(&scores, new, all));
        let text = "The weights are transposed before they meet v.";
        let y = if new == all && self.slips(text) { weights.t() } else { weights }.matmul(v);
        let text =
            "The heads are joined by a reshape alone. Permute to [n, length, heads, d] first.";
        let y = match interleaved {
            Some(0 | 2) => y.permute([0, 2, 3, 1]),
            _ if by_reshape == Some(0) || self.slips(text) => y,
            _ => y.transpose(1, 2),
        };
        y.reshape([n, new, width])
    }

    fn masked_softmax(&self, scores: &Tensor, new: usize, all: usize) -> Tensor {
        let past = (all - new) as i64;
        let text = "The mask does not shift. New token i sees the keys up to i + past, where past \
            is how many were in the cache.";
        let past = if past > 0 { self.or(past, text, &[0]) } else { 0 };
        let off = self.way("mask-off-by-one", 3);
        let reach = past + off.map_or(0, |way| [1, -1, -1][way]);
        let text =
            "There is no mask, so a token sees those after it. Add −∞ to each later key's score.";
        let reach = self.or(reach, text, &[i64::MAX / 2]);
        let is_turned =
            self.slips("The mask is the wrong way round: it hides the earlier keys. Hide j > i.");
        let seen = matrix(new, all, |i, j| {
            f32::from(if is_turned { j >= i } else { j as i64 <= i as i64 + reach })
        });
        let text = "The mask is a large number, and a score can outweigh it. Use −∞.";
        let hidden = self.or(f32::NEG_INFINITY, text, &[-1e1, -1e2, -1e3]);
        let hidden = if off == Some(2) { -1e9 } else { hidden };
        let mask = Tensor::from(seen.array().map(|seen| if seen == 1.0 { 0.0 } else { hidden }));
        let wrong = [scores * &seen, scores + &seen];
        let weights = self.softmax(&self.or(scores + mask, "mask-zero", &wrong));
        self.or(weights, "mask-after-softmax", &[scores.softmax(-1) * seen])
    }

    /// The weight and the bias of a block's layer, unless the model takes another's for them.
    fn pair(&self, weights: &[Tensor], layer: usize) -> [Tensor; 2] {
        let name = LAYERS[layer];
        let mut pair = [0, 1].map(|i| weights[2 * layer + i].clone());
        for (other, theirs) in
            LAYERS.iter().zip(weights.chunks(2)).filter(|&(&other, _)| other != name)
        {
            let text = format!(
                "{name} is given the weight or the bias of {other}. Check their places in the list."
            );
            let way = self.way(&text, 3);
            for i in (0..2).filter(|&i| way.is_some_and(|way| way != 1 - i)) {
                if theirs[i].shape() == pair[i].shape() {
                    pair[i] = theirs[i].clone();
                }
            }
        }
        let is_exchanged =
            name.starts_with("norm") && self.slips("norm1 and norm2 have changed places.");
        if is_exchanged {
            pair = [0, 1].map(|i| weights[6 - 2 * layer + i].clone());
        }
        let [weight, bias] = pair;
        [
            self.recorded(&format!("the weight of {name}"), weight),
            self.recorded(&format!("the bias of {name}"), bias),
        ]
    }

    fn linear(&self, x: &Tensor, weights: &[Tensor], layer: usize) -> Tensor {
        let ([weight, bias], name) = (self.pair(weights, layer), LAYERS[layer]);
        let text =
            |name| format!("The weight of {name} is not transposed. It is [outputs, inputs].");
        let is_flat = self.slips(&text(name)) | self.slips(&text("each linear layer"));
        let y = x.matmul(if is_flat {
            weight.reshape(weight.t().shape().to_vec())
        } else {
            weight.t()
        });
        let text = |name| format!("The bias of {name} is not added.");
        let y = if self.slips(&text(name)) | self.slips(&text("each linear layer")) {
            y
        } else {
            y + bias
        };
        self.after(name, x, y)
    }

    /// `y`, which the part called `name` made from `x`, unless the model leaves that part out.
    fn after(&self, name: &str, x: &Tensor, y: Tensor) -> Tensor {
        let is_left_out = x.shape() == y.shape()
            && self.slips(&format!("The result is as if {name} were left out."));
        if is_left_out { x.clone() } else { self.recorded(name, y) }
    }

    /// One half of a block: `x` and what `branch` makes of its norm, added up.
    fn half(
        &self,
        name: &str,
        [x, start]: [&Tensor; 2],
        norm: (&str, &[Tensor]),
        branch: impl FnOnce(&Tensor) -> Tensor,
    ) -> Tensor {
        let text =
            "The second half reads the block's input. It should read the result of the first half.";
        let read = self.or(x, text, &[start]);
        let normed = self.after(norm.0, read, self.layer_norm(read, norm.1));
        let text =
            "The norms come after the sums. Each comes first, on the branch alone: x + f(norm(x)).";
        if self.slips(text) {
            return self.layer_norm(&(x + branch(x)), norm.1);
        }
        let (change, mut base) = (branch(&normed), x.clone());
        for name in [name, "each half"] {
            let text =
                format!("The result of {name} is added to the normed x. Add it to x itself.");
            base = self.or(base, &text, std::slice::from_ref(&normed));
            let text = format!("There is no residual round {name}. Add its result to x.");
            base = self.or(base, &text, &[x.detach() * 0.0]);
        }
        let text = "The result of the MLP is added to the block's input. Add it to the result of the first half.";
        let base = self.recorded(
            &format!("the residual round {name}"),
            self.or(base, text, std::slice::from_ref(start)),
        );
        let text = format!("The result of {name} is not added to x.");
        self.or(&base + change, &text, &[base])
    }

    fn block(
        &self,
        x: &Tensor,
        heads: usize,
        weights: &[Tensor],
        kept: &mut Option<[Tensor; 2]>,
    ) -> Tensor {
        let [n, length, width] = [0, 1, 2].map(|axis| x.shape()[axis]);
        let h = self.half("attention", [x, x], ("norm1", &self.pair(weights, 0)), |x| {
            let qkv = self.linear(x, weights, 1);
            let text = "q, k and v are cut from qkv in the wrong way. Each is one whole third of \
                its last axis, and only then is split into heads.";
            let groups = self.or(1, text, &[heads, width]);
            let qkv = qkv.reshape([n, length, groups, 3, width / groups]);
            let [q, k, v] = [0, 1, 2].map(|i| qkv.slice(3, i..i + 1).reshape([n, length, width]));
            let [k, v] = self.remember(kept, [k, v]);
            let last = v.slice(1, v.shape()[1] - length..);
            self.linear(
                &self.after("attention", &last, self.attention([q, k, v], heads)),
                weights,
                2,
            )
        });
        self.half("the MLP", [&h, x], ("norm2", &self.pair(weights, 3)), |x| {
            let text =
                "gelu is in the wrong place. It comes between up and down, and nowhere else.";
            let way = self.way(text, 3);
            let up = self.linear(&if way == Some(0) { x.gelu() } else { x.clone() }, weights, 4);
            let hidden = if matches!(way, Some(0 | 1)) {
                up
            } else {
                self.after("gelu", &up, self.gelu(&up))
            };
            let down = self.linear(&hidden, weights, 5);
            if matches!(way, Some(1 | 2)) { down.gelu() } else { down }
        })
    }

    /// All the keys and values so far, once the `new` ones have joined those that are `kept`.
    fn remember(&self, kept: &mut Option<[Tensor; 2]>, new: [Tensor; 2]) -> [Tensor; 2] {
        let Some(old) = kept.replace(new.clone()) else { return new };
        if self.slips("The kept keys and values are not used: a new token sees only the new ones.")
        {
            return new;
        }
        let text = "The new keys or values go in front of the kept ones. Append them.";
        let is_reversed = self.or([false; 2], text, &[[true; 2], [true, false], [false, true]]);
        let text = "The kept keys and the kept values are mixed up.";
        let from = self.or([0, 1], text, &[[1, 0], [0, 0], [1, 1]]);
        let all = [0, 1].map(|i| {
            let (old, new) = (&old[from[i]], &new[i]);
            Tensor::concat(if is_reversed[i] { [new, old] } else { [old, new] }, 1)
        });
        let text = "The cache does not grow: it holds the keys and values of one call only.";
        *kept = Some(self.or(all.clone(), text, &[new, old]));
        all
    }

    /// The logits for `tokens`, which follow those in the cache.
    pub(super) fn gpt(
        &self,
        cache: &mut Cache,
        tokens: &Array,
        heads: usize,
        weights: &[Tensor],
    ) -> Tensor {
        let (table, places, (n, length)) =
            (&weights[0], &weights[1], (tokens.size(0), tokens.size(1)));
        let (blocks, last_norm) = weights[2..].split_at(weights.len() - 4);
        let (context, width, count) = (places.shape()[0], places.shape()[1], blocks.len() / 12);
        let text = "The positions of the new tokens start at 0. They should start after those in the cache.";
        let past = self.or(cache.past, text, &[0]);
        let text = "The count of tokens in the cache grows wrongly. Add the number of new tokens \
            to it, once, after the positions have been looked up.";
        cache.past += self.or(length, text, &[1, length * count, length - 1]);
        cache.past = self.or(
            cache.past,
            "The count of tokens in the cache is set to the number of new ones. Add that to it.",
            &[length],
        );
        let text =
            "The wrong rows of the position table are added. In every text, token i gets row i.";
        let way = self.way(text, 6);
        let rows = matrix(n, length, |b, i| {
            let wrong = [i + 1, 0, length - 1 - i, context - length + i, b, b * length + i];
            ((past + way.map_or(i, |way| wrong[way])) % context) as f32
        });
        let at = self.recorded("the position table", self.embedding(places, rows.array()));
        let at = self.or(at.clone(), "no-positions", &[at.detach() * 0.0]);
        let what = self.recorded("the tokens' embedding", self.embedding(table, tokens));
        let text = "The tokens' embedding is scaled by √width. GPT-2 adds it as it is.";
        let what = what * self.or(1.0, text, &[(width as f64).sqrt()]);
        let text =
            "The positions are not added to the tokens' embedding, but combined in another way.";
        let first = self.or(&what + &at, text, &[&what * &at, &what - &at]);

        let order = Vec::from_iter(0..count);
        let text = "Not every block is run, once and in order. Block i has the 12 names from place \
            2 + 12·i on, and a list of N has (N - 4) / 12 blocks.";
        let without = |skip, take| Vec::from_iter(order.iter().copied().skip(skip).take(take));
        let backwards = Vec::from_iter((0..count).rev());
        let wrong = [
            without(0, 1),
            without(0, count.saturating_sub(1)),
            without(1, count),
            vec![0; count],
            backwards,
            Vec::new(),
        ];
        let text2 =
            "Each block reads the embedding. It should read the result of the block before.";
        let is_parallel = self.slips(text2);
        let is_shared =
            self.slips("The blocks share one cache. Each needs keys and values of its own.");
        let mut x = first.clone();
        cache.kept.resize(count, None);
        for (turn, i) in self.or(order.clone(), text, &wrong).into_iter().enumerate() {
            let input = if is_parallel { &first } else { &x };
            let kept = &mut cache.kept[if is_shared { 0 } else { turn }];
            let y = self.block(input, heads, &blocks[12 * i..12 * i + 12], kept);
            let text =
                "Each block's result is added to x. A block has its own residuals: it replaces x.";
            x = self.or(y.clone(), text, &[&x + &y]);
        }
        let text = "The last norm is given a block's weight and bias. Its own end the list.";
        let others = [0, 6, blocks.len().saturating_sub(6)]
            .map(|at| blocks.get(at..at + 2).unwrap_or(last_norm));
        let x =
            self.after("the last norm", &x, self.layer_norm(&x, self.or(last_norm, text, &others)));
        let head = self.recorded("the token table in the head", table.clone());
        let text = "In the head, the token table is reshaped and not transposed.";
        let logits = x.matmul(self.or(head.t(), text, &[head.reshape(head.t().shape().to_vec())]));
        let text = "These are probabilities. `gpt` gives the logits, with no softmax.";
        let logits = self.or(logits.clone(), text, &[logits.softmax(-1)]);
        logits * self.or(1.0, "The logits are divided by √width.", &[(width as f64).powf(-0.5)])
    }
}
