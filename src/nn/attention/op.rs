//! Attention as one op. It could be composed of `matmul` and `softmax`, but the graph would then
//! keep the scores and the weights, with `queries × keys` numbers in each. This op keeps neither,
//! and computes them again going backward. "Attention", in `examples/course/PART2.md`, has the formulas.
//!
//! The code here still makes those matrices whole, for a moment. Its twin in `fast` never does.
//! A row of the weights depends on only one query, so the twin takes a *block* of 64 queries at a
//! time, uses their weights while they are in the cache, and forgets them. Going backward, a block
//! gives its own rows of `grad_Q`, and adds its share to `grad_K` and `grad_V`. So the memory grows
//! with the length and not with its square. Under a causal mask a block also stops at the last key
//! that it can see, which halves the work. FlashAttention is this idea, with the keys cut up too.

use crate::fast;
use crate::nn::common::*;
use crate::ops::unbroadcast;

/// Which keys each query sees.
#[derive(Clone)]
pub struct Visible {
    /// If there is one, it broadcasts to `[…, queries, keys]`.
    pub allowed: Option<Array<bool>>,
    /// If causal, query `i` sees no key after number `i + ahead`.
    pub ahead: Option<isize>,
}

impl Visible {
    /// Which scores are hidden, and which queries see nothing.
    #[inline]
    pub fn hidden(&self, queries: usize, keys: usize) -> [Array<bool>; 2] {
        let ahead = self.ahead.unwrap_or(keys as isize);
        let (i, j) = (Array::from(0..queries).unsqueeze(1), Array::from(0..keys));
        let mut seen = i.zip(&j, |i, j| j as isize <= i as isize + ahead);
        if let Some(allowed) = &self.allowed {
            seen = seen & allowed;
        }
        [!&seen, !seen.any_over(keepdim(-1))]
    }
}

/// The shapes have been checked, and `batch` is what their leading axes broadcast to.
#[track_caller]
pub fn attend<T: Float>(args: [&Tensor<T>; 3], batch: &[usize], visible: Visible) -> Tensor<T> {
    let out = attention_forward(stretched(args.map(Tensor::array), batch), &visible);
    let (saved, causal) = (visible.clone(), visible.ahead.is_some());
    let back = jointly(args, move |grad_out, out, args| {
        let batch = &out.shape()[..out.ndim() - 2];
        let grads = attention_back(grad_out, out, stretched(args, batch), &saved);
        [0, 1, 2].map(|i| unbroadcast(&grads[i], args[i].shape()))
    });
    record("attention", args, &[("causal", &causal)], out, back, by_rerun(visible))
}

fn stretched<T: Float>(args: [&Array<T>; 3], batch: &[usize]) -> [Array<T>; 3] {
    args.map(|x| x.expand([batch, &x.shape()[x.ndim() - 2..]].concat()))
}

/// 1 / √width. With no width every score is 0, and any finite scale will do.
fn scale(width: usize) -> f64 {
    (width.max(1) as f64).powf(-0.5)
}

fn attention_forward<T: Float>([q, k, v]: [Array<T>; 3], visible: &Visible) -> Array<T> {
    let mask = (visible.allowed.as_ref(), visible.ahead);
    if let Some(out) = fast::attention([&q, &k, &v], scale(q.size(-1)), mask) {
        return out;
    }
    weights(&q, &k, visible).matmul(&v)
}

fn weights<T: Float>(q: &Array<T>, k: &Array<T>, visible: &Visible) -> Array<T> {
    let [hidden, sees_nothing] = visible.hidden(q.size(-2), k.size(-2));
    let scores = (q * scale(q.size(-1))).matmul(&k.t());
    // The softmax of a row of −∞ is 0/0. Such a row gets no weight.
    let p = scores.masked_fill(&hidden, T::from_f64(f64::NEG_INFINITY)).softmax(-1);
    p.masked_fill(&sees_nothing, T::ZERO)
}

fn attention_back<T: Float>(
    grad_out: &Array<T>,
    out: &Array<T>,
    [q, k, v]: [Array<T>; 3],
    visible: &Visible,
) -> [Array<T>; 3] {
    let (scale, mask) = (scale(q.size(-1)), (visible.allowed.as_ref(), visible.ahead));
    if let Some(out) = fast::attention_back([grad_out, out, &q, &k, &v], scale, mask) {
        return out;
    }
    let (p, grad_p) = (weights(&q, &k, visible), grad_out.matmul(&v.t()));
    let grad_s = &p * (&grad_p - (&grad_p * &p).sum_over(keepdim(-1)));
    [grad_s.matmul(&k) * scale, grad_s.t().matmul(&q) * scale, p.t().matmul(grad_out)]
}

impl<T: Float> Definition<T> for Visible {
    fn compose(&self, args: &[Tensor<T>]) -> Tensor<T> {
        let (q, k, v) = (&args[0], &args[1], &args[2]);
        let [hidden, sees_nothing] = self.hidden(q.size(-2), k.size(-2));
        let scores = (q * scale(q.size(-1))).matmul(k.t()).masked_fill(&hidden, f64::NEG_INFINITY);
        let p = scores.masked_fill(&sees_nothing, 0.0).softmax(-1);
        p.masked_fill(&sees_nothing, 0.0).matmul(v)
    }
}
