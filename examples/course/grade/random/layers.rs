//! Drawing the arguments of part two's commands, and checking them, for the table of ops.

#![allow(missing_docs, reason = "each is named for what it draws or checks")]

use ndgrad::prelude::*;

use super::super::answer::part_two::Patches;
use super::draw::{self, Drawn, filled, one_in, pick, values};

/// A block's layers, in the order of its list. Each has a weight and then a bias.
pub const LAYERS: [&str; 6] = ["norm1", "qkv", "proj", "norm2", "up", "down"];

/// A name for the tensor at `place` in a list of `count`: a block's 12, or a whole GPT's.
pub fn label(place: usize, count: usize) -> String {
    let of_block = |place: usize| format!("{}_{}", LAYERS[place / 2], ["w", "b"][place % 2]);
    match (place, count - place) {
        _ if count == 12 => of_block(place),
        (0, _) => "table".into(),
        (1, _) => "places".into(),
        (_, 2) => "norm_w".into(),
        (_, 1) => "norm_b".into(),
        _ => format!("{}{}", of_block((place - 2) % 12), (place - 2) / 12),
    }
}

fn drawn(others: Vec<Array>, settings: &[usize]) -> Option<Drawn> {
    Some(Drawn { others, settings: settings.iter().map(|&number| number as f64).collect() })
}

fn whole<const N: usize>(settings: &[f64]) -> [usize; N] {
    std::array::from_fn(|i| settings[i] as usize)
}

// The optimizers. EPS is large, so that a gradient that is 0 but for rounding takes no step.

fn leaves(rng: &mut Rng, x: &Array, choices: &[&[f64]]) -> Option<Drawn> {
    let settings = choices.iter().map(|choices| pick(rng, choices)).collect();
    let mut others = draw::parameters(rng, x)?.others;
    others.extend(one_in(rng, 2).then(|| values(rng, x.shape())));
    Some(Drawn { others, settings })
}

const SETTINGS: [&[f64]; 5] =
    [&[0.1, 0.25, 0.5], &[0.5, 0.8, 0.9], &[0.6, 0.9, 0.99], &[0.1, 0.5, 1.0], &[0.0, 0.2, 0.5]];

pub fn momentum(rng: &mut Rng, x: &Array) -> Option<Drawn> {
    leaves(rng, x, &SETTINGS[..2])
}

pub fn adam(rng: &mut Rng, x: &Array) -> Option<Drawn> {
    leaves(rng, x, &SETTINGS[..4])
}

pub fn adamw(rng: &mut Rng, x: &Array) -> Option<Drawn> {
    leaves(rng, x, &SETTINGS)
}

// Windows.

pub fn images(rng: &mut Rng) -> Array {
    let (n, channels) = (pick(rng, &[1, 1, 2, 3]), pick(rng, &[1, 1, 2, 3]));
    let (height, width) = (1 + rng.below(6), 1 + rng.below(7));
    let shape = [n, channels, height, if one_in(rng, 4) { height } else { width }];
    values(rng, &shape)
}

/// A size, a stride and a padding.
fn settings(rng: &mut Rng) -> [usize; 3] {
    [pick(rng, &[1, 2, 2, 2, 3, 3, 4, 5]), pick(rng, &[1, 1, 2, 3]), pick(rng, &[0, 0, 0, 1, 1, 2])]
}

pub fn window(rng: &mut Rng, _: &Array) -> Option<Drawn> {
    drawn(Vec::new(), &settings(rng))
}

pub fn patches(rng: &mut Rng) -> Array {
    loop {
        if let Some(patches) = Patches::of(images(rng).shape(), settings(rng)) {
            return values(rng, &patches.shape());
        }
    }
}

/// Sides and a window from which `unfold` would give the shape of `x`.
pub fn sides(rng: &mut Rng, x: &Array) -> Option<Drawn> {
    (0..if x.ndim() == 3 { 500 } else { 0 }).find_map(|_| {
        let (sides, window) = ([1 + rng.below(6), 1 + rng.below(7)], settings(rng));
        Patches::behind(x.shape(), sides, window)?;
        drawn(Vec::new(), &[&sides[..], &window].concat())
    })
}

pub fn filters(rng: &mut Rng, x: &Array) -> Option<Drawn> {
    let (&[_, channels, _, _], count) = (x.shape(), 1 + rng.below(3)) else { return None };
    let [size, stride, padding] = settings(rng);
    let others = vec![values(rng, &[count, channels, size, size]), values(rng, &[count])];
    drawn(others, &[stride, padding])
}

pub fn pooling(rng: &mut Rng, _: &Array) -> Option<Drawn> {
    drawn(Vec::new(), &settings(rng)[..2])
}

/// The window of a command of the stage `conv`, if it fits.
pub fn window_of(op: &str, args: &[Array], settings: &[f64]) -> Option<Patches> {
    let x = args[0].shape();
    match op {
        "unfold" => Patches::of(x, whole(settings)),
        "fold" => Patches::behind(x, whole(settings), whole(&settings[2..])),
        "max_pool" => Patches::of(x, whole(&[settings[0], settings[1], 0.0])),
        "conv2d" => {
            let &[count, channels, size, across] = args[1].shape() else { return None };
            (x.get(1) == Some(&channels) && size == across && args[2].shape() == [count])
                .then(|| Patches::of(x, [size, settings[0] as usize, settings[1] as usize]))?
        }
        _ => None,
    }
}

/// Whether each window's largest is well above its second.
pub fn clear_winners(args: &[Array], settings: &[f64]) -> bool {
    let Some(Patches { size, stride, stops: [down, across], .. }) =
        window_of("max_pool", args, settings)
    else {
        return false;
    };
    (0..down * across).all(|stop| {
        let [top, left] = [stop / across * stride, stop % across * stride];
        let seen = args[0].slice(2, top..top + size).slice(3, left..left + size).to_vec();
        seen.chunks(size * size).all(|window| {
            let largest = window.iter().copied().fold(f32::MIN, f32::max);
            window.iter().filter(|&&value| value > largest - 0.02).count() == 1
        })
    })
}

// The transformer.

pub fn table(rng: &mut Rng) -> Array {
    let shape = [1 + rng.below(6), 1 + rng.below(4)];
    values(rng, &shape)
}

pub fn look_ups(rng: &mut Rng, table: &Array) -> Option<Drawn> {
    let &[vocabulary, _] = table.shape() else { return None };
    let shape = Vec::from_iter((0..rng.below(4)).map(|_| 1 + rng.below(3)));
    drawn(vec![filled(&shape, || rng.below(vocabulary) as f32)], &[])
}

pub fn norm(rng: &mut Rng, x: &Array) -> Option<Drawn> {
    let width = [*x.shape().last()?];
    drawn(vec![values(rng, &width), values(rng, &width)], &[])
}

pub fn norm_fits(args: &[Array], _: &[f64]) -> bool {
    let width = args[0].shape().last();
    width.is_some_and(|&width| args[1..].iter().all(|arg| arg.shape() == [width]))
}

/// Whether each row of the first argument has some spread. A norm magnifies the rounding of others.
pub fn rows_spread(args: &[Array], _: &[f64]) -> bool {
    let shifted = &args[0] - args[0].mean_over(keepdim(-1));
    (&shifted * &shifted).mean_over(-1).iter().all(|variance| variance > 0.03)
}

pub fn features(rng: &mut Rng) -> Array {
    let widths = [1, 2, 3, 3, 4, 4, 6, 6, 8];
    let shape = [pick(rng, &[1, 1, 2, 3]), 1 + rng.below(5), pick(rng, &widths)];
    values(rng, &shape)
}

fn heads(rng: &mut Rng, width: usize) -> usize {
    pick(rng, &Vec::from_iter((1..=width).filter(|&heads| width.is_multiple_of(heads))))
}

pub fn keys(rng: &mut Rng, q: &Array) -> Option<Drawn> {
    let &[_, _, width] = q.shape() else { return None };
    drawn(vec![small(rng, q.shape()), values(rng, q.shape())], &[heads(rng, width)])
}

pub fn attention_fits(args: &[Array], settings: &[f64]) -> bool {
    matches!(args[0].shape(), [_, _, width] if width % settings[0] as usize == 0)
        && args.iter().all(|arg| arg.shape() == args[0].shape())
}

fn small(rng: &mut Rng, shape: &[usize]) -> Array {
    filled(shape, || (rng.below(37) as f32 - 18.0) / 20.0)
}

/// A weight and a bias. With `may_rest`, each may be switched off, which shows if it matters.
fn layer(rng: &mut Rng, shape: &[usize], may_rest: bool) -> [Array; 2] {
    let idle = if shape.len() == 1 { 1.0 } else { 0.0 };
    [(shape, idle), (&shape[..1], 0.0)].map(|(shape, idle)| {
        let change = if may_rest && one_in(rng, 5) { 0.0 } else { 1.0 };
        small(rng, shape).map(|value| ((idle + change * value) * 100.0).round() / 100.0)
    })
}

fn block_shapes(width: usize, hidden: usize) -> [Vec<usize>; 6] {
    let [qkv, proj] = [vec![3 * width, width], vec![width, width]];
    [vec![width], qkv, proj, vec![width], vec![hidden, width], vec![width, hidden]]
}

fn block_weights(rng: &mut Rng, width: usize, may_rest: bool) -> Vec<Array> {
    let hidden = pick(rng, &[2, 5, width, width, 4 * width]);
    block_shapes(width, hidden).iter().flat_map(|shape| layer(rng, shape, may_rest)).collect()
}

pub fn block(rng: &mut Rng, x: &Array) -> Option<Drawn> {
    let &[_, _, width @ 3..=8] = x.shape() else { return None };
    drawn(block_weights(rng, width, true), &[heads(rng, width)])
}

fn is_block(weights: &[Array], width: usize) -> bool {
    let hidden = weights[9].len();
    let mut layers = block_shapes(width, hidden).into_iter().zip(weights.chunks(2));
    layers.all(|(shape, pair)| pair[0].shape() == shape && pair[1].shape() == &shape[..1])
}

pub fn block_fits(args: &[Array], settings: &[f64]) -> bool {
    args.len() == 13
        && attention_fits(&args[..1], settings)
        && is_block(&args[1..], args[0].size(2))
}

fn rows_of_tokens(rng: &mut Rng, rows: usize, shortest: usize) -> Array {
    filled(&[rows, shortest + rng.below(4)], || rng.below(5) as f32)
}

pub fn tokens(rng: &mut Rng) -> Array {
    let rows = 1 + rng.below(3);
    rows_of_tokens(rng, rows, 1)
}

pub fn text(rng: &mut Rng) -> Array {
    rows_of_tokens(rng, 1, 1)
}

/// With one input there is no choice of key, and so some gradients are 0 but for rounding.
pub fn examples(rng: &mut Rng) -> Array {
    let rows = 1 + rng.below(3);
    rows_of_tokens(rng, rows, 3)
}

/// The weights of a GPT that has room for `length` tokens, and its count of heads.
pub fn model(rng: &mut Rng, length: usize, may_rest: bool) -> Option<Drawn> {
    let width = pick(rng, &[3, 4, 4, 6]);
    let [vocabulary, context] = [5 + rng.below(2), length + rng.below(3)];
    let [places, _] = layer(rng, &[context, width], may_rest);
    let mut weights = vec![small(rng, &[vocabulary, width]), places];
    for _ in 0..pick(rng, &[0, 1, 1, 2]) {
        weights.extend(block_weights(rng, width, may_rest));
    }
    weights.extend(layer(rng, &[width], may_rest));
    drawn(weights, &[heads(rng, width)])
}

pub fn gpt(rng: &mut Rng, tokens: &Array) -> Option<Drawn> {
    model(rng, *tokens.shape().get(1)?, true)
}

pub fn gpt_step(rng: &mut Rng, tokens: &Array) -> Option<Drawn> {
    let mut drawn = model(rng, tokens.shape().get(1)? - 1, false)?;
    drawn.settings.insert(0, pick(rng, &[0.01, 0.02, 0.05]));
    Some(drawn)
}

pub fn gpt_fits(args: &[Array], settings: &[f64]) -> bool {
    let [tokens, table, places, blocks @ .., weight, bias] = args else { return false };
    let (&[_, length], &[vocabulary, width]) = (tokens.shape(), table.shape()) else {
        return false;
    };
    tokens.iter().all(|token| token.fract() == 0.0 && (0.0..vocabulary as f32).contains(&token))
        && matches!(*places.shape(), [context, own] if context >= length && own == width)
        && [weight, bias].iter().all(|arg| arg.shape() == [width])
        && blocks.chunks(12).all(|block| block.len() == 12 && is_block(block, width))
        && width % settings[0] as usize == 0
}

pub fn text_fits(args: &[Array], settings: &[f64]) -> bool {
    gpt_fits(args, settings) && args[0].size(0) == 1
}

/// The same arguments, with the inputs of `gpt_step` in place of its tokens, and then the targets.
pub fn step_fits(args: &[Array], settings: &[f64]) -> bool {
    matches!(args[0].shape(), [_, columns] if *columns > 1)
        && [0, 1].into_iter().all(|start| {
            let tokens = args[0].slice(1, start..start + args[0].size(1) - 1);
            gpt_fits(&[&[tokens], &args[1..]].concat(), &settings[1..])
        })
}

/// Whether every token has some spread, at every position.
pub fn embeddings_spread(args: &[Array], _: &[f64]) -> bool {
    rows_spread(&[args[1].unsqueeze(1) + &args[2]], &[])
}
