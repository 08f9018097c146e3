//! Attention, for a block of one head's queries at a time. `nn/attention/op.rs` gives the idea.

use std::ops::Range;

use super::rows::shifted_exp;
use super::{only_f32, only_f32_many, set_each};
use crate::array::{Array, Layout};
use crate::kernel::matmul::{Matrix, Multiply, Onto, tuned};
use crate::kernel::{self, Buffer, vectorized};
use crate::number::Element;

/// The queries in one block.
const BLOCK: usize = 64;

/// The mask, if there is one; and, if causal, how far ahead of its own number a query sees.
type Visible<'a> = (Option<&'a Array<bool>>, Option<isize>);

/// The arrays have the same batch axes.
pub fn attention<T: Element>(
    args: [&Array<T>; 3],
    scale: f64,
    visible: Visible,
) -> Option<Array<T>> {
    let multiply = tuned().filter(|_| !args.iter().any(|x| x.is_empty()))?;
    only_f32(args, |[q, k, v]| {
        let (q, shape) = (q * scale, [&q.shape()[..q.ndim() - 1], &[v.size(-1)]].concat());
        let (mut out, width) = (Buffer::stale(shape.iter().product()), v.size(-1));
        let [kt, v] = [&k.t(), v].map(|x| laid_out(x, &q));
        let heads = Head::all(&q, &kt, visible, multiply).zip(matrices(&v, v.shape()));
        let tasks = heads.zip(out.chunks_mut(q.size(-2) * width));
        kernel::for_each(work(&q, k), tasks, |((head, v), out)| {
            out.fill(0.0);
            head.for_blocks(&mut |queries, p, _| {
                let out = &mut out[queries.start * width..queries.end * width];
                multiply(p, rows(v, 0..p.shape[1]), Onto::Zero, out);
            });
        });
        Array::from_buffer(out, &shape)
    })
}

/// From `[grad_out, out, q, k, v]`, the gradients of the last three.
pub fn attention_back<T: Element>(
    args: [&Array<T>; 5],
    scale: f64,
    visible: Visible,
) -> Option<[Array<T>; 3]> {
    let multiply = tuned().filter(|_| !args.iter().any(|x| x.is_empty()))?;
    only_f32_many(args, |[g, out, q, k, v]| {
        let (width, out_width) = (q.size(-1), v.size(-1));
        // Along a row, Σ grad_P × P is also Σ grad_out × out, which has fewer terms.
        let (q, expected) = (q * scale, (g * out).sum_over(-1).contiguous());
        let mut grads = [&q, k, v].map(|x| Array::from_buffer(Buffer::stale(x.len()), x.shape()));
        let [dq, dk, dv] = grads.each_mut().map(|grad| {
            let len = grad.size(-2) * grad.size(-1);
            grad.as_mut_slice().chunks_mut(len)
        });
        let [kt, k, vt] = [&k.t(), k, &v.t()].map(|x| laid_out(x, &q));
        let [gs, ks, vts] = [g, &k, &vt].map(|x| matrices(x, x.shape()));
        let tasks = Head::all(&q, &kt, visible, multiply).enumerate().zip(dq.zip(dk).zip(dv));
        kernel::for_each(work(&q, &k), tasks, |((i, head), ((dq, dk), dv))| {
            let expected = &expected.values()[i * q.size(-2)..];
            [&mut *dq, dk, dv].into_iter().for_each(|grad| grad.fill(0.0));
            head.for_blocks(&mut |queries, p, ds| {
                let (g, keys) = (rows(gs[i], queries.clone()), p.shape[1]);
                multiply(p.t(), g, Onto::Output, &mut dv[..keys * out_width]);
                multiply(g, rows(vts[i].t(), 0..keys).t(), Onto::Zero, ds);
                let each_row = ds.chunks_mut(keys).zip(p.values.chunks(keys));
                vectorized(
                    #[inline(always)]
                    || {
                        for ((ds, p), &expected) in each_row.zip(&expected[queries.clone()]) {
                            set_each(&mut ds[..p.len()], |j, dp| p[j] * (dp - expected));
                        }
                    },
                );
                let ds = Matrix::dense(ds, p.shape);
                let dq = &mut dq[queries.start * width..queries.end * width];
                multiply(ds, rows(ks[i], 0..keys), Onto::Zero, dq);
                set_each(dq, |_, grad| grad * scale as f32);
                multiply(ds.t(), rows(head.q, queries), Onto::Output, &mut dk[..keys * width]);
            });
        });
        grads
    })
}

/// A dense copy is quicker to multiply by, and pays if several blocks of queries will read it.
#[inline]
fn laid_out(x: &Array, q: &Array) -> Array {
    if q.size(-2) > 2 * BLOCK { x.contiguous() } else { x.clone() }
}

#[inline]
fn work(q: &Array, k: &Array) -> usize {
    q.len().saturating_mul(k.size(-2)) / 8
}

/// What the weights of one head come from. The queries are already scaled.
struct Head<'a> {
    q: Matrix<'a, f32>,
    k: Matrix<'a, f32>,
    allowed: Option<Matrix<'a, bool>>,
    ahead: Option<isize>,
    multiply: Multiply<f32>,
}

/// Takes a block's queries, their weights for the first so many keys, and scratch of that size.
type BlockTask<'a> = dyn FnMut(Range<usize>, Matrix<f32>, &mut [f32]) + 'a;

impl<'a> Head<'a> {
    #[inline]
    fn all(
        q: &'a Array,
        kt: &'a Array,
        (allowed, ahead): Visible<'a>,
        multiply: Multiply<f32>,
    ) -> impl Iterator<Item = Self> {
        let scores = [&q.shape()[..q.ndim() - 1], &[kt.size(-1)]].concat();
        let masks = allowed.map(|allowed| matrices(allowed, &scores));
        let [q, kt] = [q, kt].map(|x| matrices(x, x.shape()));
        (0..q.len()).map(move |i| {
            let allowed = masks.as_ref().map(|masks| masks[i]);
            Self { q: q[i], k: kt[i].t(), allowed, ahead, multiply }
        })
    }

    /// How many keys the causal mask leaves to this query.
    #[inline]
    fn reach(&self, query: usize) -> usize {
        let keys = self.k.shape[0];
        self.ahead.map_or(keys, |ahead| (query + 1).saturating_add_signed(ahead).min(keys))
    }

    /// Calls `task` on each block that reaches any key.
    #[inline]
    fn for_blocks(&self, task: &mut BlockTask) {
        let count = self.q.shape[0];
        let most = count.min(BLOCK) * self.reach(count - 1);
        let [mut scores, mut weights] = [(); 2].map(|()| Buffer::stale(most));
        for first in (0..count).step_by(BLOCK) {
            let queries = first..count.min(first + BLOCK);
            let keys = self.reach(queries.end - 1);
            if keys == 0 {
                continue;
            }
            let [s, p] = [&mut scores, &mut weights].map(|all| &mut all[..queries.len() * keys]);
            (self.multiply)(
                rows(self.q, queries.clone()),
                rows(self.k, 0..keys).t(),
                Onto::Zero,
                s,
            );
            vectorized(
                #[inline(always)]
                || {
                    for (i, (s, p)) in s.chunks_mut(keys).zip(p.chunks_mut(keys)).enumerate() {
                        self.weigh(first + i, s, p);
                    }
                },
            );
            task(queries.clone(), Matrix::dense(p, [queries.len(), keys]), s);
        }
    }

    /// The softmax of the scores that `query` sees.
    #[inline(always)]
    fn weigh(&self, query: usize, scores: &mut [f32], weights: &mut [f32]) {
        let (reached, later) = scores.split_at_mut(self.reach(query));
        later.fill(f32::NEG_INFINITY);
        if let Some(allowed) = self.allowed {
            set_each(reached, |j, s| if allowed.at(query, j) { s } else { f32::NEG_INFINITY });
        }
        if !(0..reached.len()).any(|j| self.allowed.is_none_or(|allowed| allowed.at(query, j))) {
            return weights.fill(0.0);
        }
        let share = 1.0 / shifted_exp(scores, weights).1;
        set_each(weights, |_, e| e * share);
    }
}

/// Each matrix of `x`, broadcast to `shape`.
fn matrices<'a, T: Element>(x: &'a Array<T>, shape: &[usize]) -> Vec<Matrix<'a, T>> {
    let wide = x.expand(shape);
    let (batch, &shape) = shape.split_last_chunk().expect("there are two axes");
    let (steps, &strides) = wide.strides().split_last_chunk().expect("there are two axes");
    let starts = Layout { shape: batch.into(), strides: steps.into(), offset: wide.layout.offset };
    starts.positions().map(|at| Matrix { values: &x.buffer[at..], shape, strides }).collect()
}

#[inline]
fn rows(x: Matrix<f32>, range: Range<usize>) -> Matrix<f32> {
    let values = &x.values[range.start * x.strides[0]..];
    Matrix { values, shape: [range.len(), x.shape[1]], ..x }
}
