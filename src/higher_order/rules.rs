//! Each built-in backward function again, in tensor ops. This is Python's `BACK_FUNCS` table.
//!
//! A rule may use any op that has a rule itself, and so the table serves to every order. What does
//! not change under a small nudge, such as which side of a ReLU an element is on, stays a plain
//! array: a constant. An op that is composed of others needs no rule.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::CustomRule;
use super::moving;
use crate::array::{Array, GELU_CUBIC, Reduction, keepdim};
use crate::autograd::{Recipe, Tensor};
use crate::number::{Float, sign};

/// From `g`, the gradient of `out`, the gradient of the argument at `position` in its recipe.
#[track_caller]
pub fn rule<T: Float>(out: &Tensor<T>, position: usize, g: &Tensor<T>) -> Tensor<T> {
    let recipe = out.recipe().expect("only the result of an op has a rule");
    let want = recipe.args()[position].shape();
    let Some(mark) = &recipe.back_funcs().mark else {
        panic!(
            "grad: the custom op {recipe} has backward functions on arrays only, which record nothing; \
             add `.with_rule(|grad_out, out, args, position| …)`, in tensor ops, to the `BackFuncs` \
             that it gives `wrap_forward_fn` (`Tensor::unary` and `binary` take no rule)"
        )
    };
    let Some(custom) = mark.downcast_ref::<CustomRule<T>>() else {
        return unbroadcast(built_in(recipe, position, g, out), want);
    };
    let grad = custom(g, out, recipe.args(), position);
    assert!(
        grad.shape() == want,
        "grad: the rule of {recipe} gave argument {position} a gradient of shape {:?}, not {want:?}; \
         if the op broadcasts, its rule must sum over the copies",
        grad.shape()
    );
    grad
}

/// The table. A result may still have the broadcast shape.
#[track_caller]
fn built_in<T: Float>(
    recipe: &Recipe<T>,
    position: usize,
    g: &Tensor<T>,
    out: &Tensor<T>,
) -> Tensor<T> {
    let args = recipe.args();
    // The argument in question and, for an op of two, the other.
    let (x, other) = (&args[position], &args[usize::from(position == 0) % args.len()]);
    match (recipe.func(), position) {
        ("add" | "expand", _) | ("subtract", 0) | ("linear", 2) => g.clone(),
        ("negative" | "subtract", _) => -g,
        ("multiply", _) => g * other,
        ("divide", 0) => g / other,
        ("divide", _) => -g * (out / x),
        ("log", _) => g / x,
        ("log1p", _) => g / (x + 1.0),
        ("erf", _) => g * FRAC_2_SQRT_PI * (-x * x).exp(),
        ("floor" | "round" | "sign", _) => x.zeros_like(),
        ("exp", _) => g * out,
        ("sqrt", _) => g / (2.0 * out),
        ("abs", _) => g * x.array().map(sign),
        ("sin", _) => g * x.cos(),
        ("cos", _) => -g * x.sin(),
        ("powf", _) => match *recipe.settings::<f64>() {
            0.0 => x.zeros_like(),
            n => g * n * x.powf(n - 1.0),
        },
        // Where the slope would be 0·∞, it is 0: see `pow_slope0` and `pow_slope1`.
        ("pow", 0) => g * other * x.masked_fill(&(x.eq(0.0) & other.eq(0.0)), 1.0).pow(other - 1.0),
        ("pow", _) => g * out * other.masked_fill(&(other.eq(0.0) & x.ge(0.0)), 1.0).log(),

        ("relu", _) => g.masked_fill(&x.le(0.0), 0.0),
        ("leaky_relu", _) => g.where_(&x.gt(0.0), g * *recipe.settings::<f64>()),
        ("tanh", _) => g * (1.0 - out * out),
        ("sigmoid", _) => g * out * (1.0 - out),
        ("gelu", _) => g * gelu_slope(x),
        ("maximum", _) => (g / 2.0).where_(&x.eq(other), g).masked_fill(&x.lt(other), 0.0),
        ("minimum", _) => (g / 2.0).where_(&x.eq(other), g).masked_fill(&x.gt(other), 0.0),
        ("clamp", _) => g.masked_fill(&x.ne(out), 0.0),
        ("where", 0) => g.masked_fill(&!recipe.settings::<Array<bool>>(), 0.0),
        ("where" | "masked_fill", _) => g.masked_fill(recipe.settings(), 0.0),

        ("sum" | "mean" | "max" | "min" | "prod" | "logsumexp", _) => reduction(recipe, g, out),
        ("softmax", _) => out * (g - (g * out).sum_over(keepdim(*recipe.settings::<usize>()))),
        ("log_softmax", _) => g - out.exp() * g.sum_over(keepdim(*recipe.settings::<usize>())),
        ("cross_entropy", _) => {
            let one_hot = recipe.settings::<Array<usize>>().eq(Array::from(0..x.size(-1)));
            (x.softmax(-1) - one_hot.cast::<T>()) * g.unsqueeze(-1)
        }
        ("bce_with_logits", 0) => g * (x.sigmoid() - other),
        ("bce_with_logits", _) => -g * other,

        ("matmul", _) => matmul(g, &args[0], &args[1], position),
        ("linear", 0) => g.matmul(other),
        ("linear", _) => matmul(g, other, &x.t(), 1).t(),
        _ => moving::rule(recipe, position, g),
    }
}

/// The twin of `ops::unbroadcast`.
#[track_caller]
pub fn unbroadcast<T: Float>(g: Tensor<T>, shape: &[usize]) -> Tensor<T> {
    if g.shape() == shape {
        return g;
    }
    g.sum_over(crate::ops::stretched_axes(g.shape(), shape)).reshape(shape)
}

#[track_caller]
fn gelu_slope<T: Float>(x: &Tensor<T>) -> Tensor<T> {
    let [linear, cubic] = GELU_CUBIC;
    let t = (x * (linear + cubic * x * x)).tanh();
    0.5 * (1.0 + &t + x * (1.0 - &t * &t) * (linear + 3.0 * cubic * x * x))
}

#[track_caller]
fn reduction<T: Float>(recipe: &Recipe<T>, g: &Tensor<T>, out: &Tensor<T>) -> Tensor<T> {
    let (x, axes): (_, &Reduction) = (&recipe.args()[0], recipe.settings());
    let kept = &axes.kept_shape(x.shape())[..];
    let g = g.reshape(kept);
    match recipe.func() {
        "sum" => g.expand(x.shape()),
        "mean" => (g / axes.count(x.shape()) as f64).expand(x.shape()),
        "logsumexp" => {
            let shift = out
                .reshape(kept)
                .masked_fill(&out.array().reshape(kept).eq(f64::NEG_INFINITY), 0.0);
            let shares = (x - shift).exp();
            let total = shares.sum_over(keepdim(axes));
            shares * (g / total.where_(&total.gt(0.0), 1.0))
        }
        "prod" => g * product_of_others(x, axes),
        _ => {
            let winners = x.eq(out.array().reshape(kept)).cast::<T>();
            g * (&winners / winners.sum_over(keepdim(axes)))
        }
    }
}

/// For each element, the product of the others in its reduction: with no division, which would
/// fail at a zero.
#[track_caller]
fn product_of_others<T: Float>(x: &Tensor<T>, axes: &Reduction) -> Tensor<T> {
    let (order, count) = (axes.reduced_last(x.ndim()), axes.count(x.shape()));
    let moved = x.permute(&order[..]);
    let rows = moved.reshape([x.array().len() / count.max(1), count]);
    let others = product_of_earlier(&rows) * product_of_earlier(&rows.flip(1)).flip(1);
    moving::unpermute(&others.reshape(moved.shape()), &order)
}

/// Each pass doubles how far back along the row each product reaches.
#[track_caller]
fn product_of_earlier<T: Float>(rows: &Tensor<T>) -> Tensor<T> {
    let (mut products, mut reach) = (shifted(rows, 1), 1);
    while reach < rows.size(1) {
        products = &products * shifted(&products, reach);
        reach *= 2;
    }
    products
}

/// Each row moved to the right, with ones coming in.
#[track_caller]
fn shifted<T: Float>(rows: &Tensor<T>, by: usize) -> Tensor<T> {
    Tensor::concat([&rows.ones_like().slice(1, ..by), rows], 1).slice(1, ..rows.size(1))
}

/// g · yᵀ for x, or xᵀ · g for y, once vectors have been made matrices.
#[track_caller]
fn matmul<T: Float>(g: &Tensor<T>, x: &Tensor<T>, y: &Tensor<T>, position: usize) -> Tensor<T> {
    if y.ndim() == 1 {
        let grad = matmul(&g.unsqueeze(-1), x, &y.unsqueeze(1), position);
        return if position == 1 { grad.squeeze(1) } else { grad };
    }
    if x.ndim() == 1 {
        let grad = matmul(&g.unsqueeze(-2), &x.unsqueeze(0), y, position);
        return if position == 0 { grad.squeeze(0) } else { grad };
    }
    let (a, b, shape) = if position == 0 { (g, &y.t(), x.shape()) } else { (&x.t(), g, y.shape()) };
    if g.ndim() > 2 && shape.iter().rev().skip(2).all(|&size| size == 1) {
        // The whole batch used one matrix. Side by side, its items make one product and no more.
        return a.t().flatten(0, -2).t().matmul(b.flatten(0, -2)).reshape(shape);
    }
    unbroadcast(a.matmul(b), shape)
}
