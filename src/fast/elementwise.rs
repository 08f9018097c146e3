//! Map and zip, on every core and in the widest registers.
//!
//! Only the innermost loop is compiled for each closure. What feeds it takes that loop as `dyn`.

use std::sync::Arc;

use super::reader::Reader;
use super::{on, only_f32, set_each};
use crate::array::{Array, gelu_cubic, gelu_of, gelu_slope};
use crate::kernel::{self, math, vectorized};
use crate::number::Element;

pub fn map<T: Element, U: Element>(a: &Array<T>, f: &(impl Fn(T) -> U + Sync)) -> Option<Array<U>> {
    on()?;
    Some(map_blocks(a, &|a, out| {
        vectorized(
            #[inline(always)]
            || set_each(&mut out[..a.len()], |i, _| f(a[i])),
        )
    }))
}

pub fn zip<T: Element, U: Element, V: Element>(
    a: &Array<T>,
    b: &Array<U>,
    shape: &[usize],
    f: &(impl Fn(T, U) -> V + Sync),
) -> Option<Array<V>> {
    on()?;
    if shape.is_empty() {
        return Some(Array::scalar(f(a.buffer[a.layout.offset], b.buffer[b.layout.offset])));
    }
    Some(zip_blocks(a, b, shape, &|a, b, out| {
        vectorized(
            #[inline(always)]
            || {
                let (a, b) = (&a[..out.len()], &b[..out.len()]);
                set_each(out, |i, _| f(a[i], b[i]));
            },
        )
    }))
}

pub fn map_in_place<T: Element>(a: &mut Array<T>, f: &(impl Fn(T) -> T + Sync)) -> Option<()> {
    on()?;
    kernel::modify(a.as_mut_slice(), &|_, piece| {
        vectorized(
            #[inline(always)]
            || set_each(piece, |_, x| f(x)),
        )
    });
    Some(())
}

pub fn zip_in_place<T: Element, U: Element>(
    a: &mut Array<T>,
    b: &Array<U>,
    f: &(impl Fn(T, U) -> T + Sync),
) -> Option<()> {
    on()?;
    if let (true, Some(buffer)) = (a.layout.shape.is_empty(), Arc::get_mut(&mut a.buffer)) {
        let only = &mut buffer[a.layout.offset];
        *only = f(*only, b.buffer[b.layout.offset]);
        return Some(());
    }
    // A shared array would first be copied, so one pass into a new one is quicker.
    if !a.is_writable() {
        *a = zip(a, b, a.shape(), f)?;
        return Some(());
    }
    update_blocks(a, b, &|b, out| {
        vectorized(
            #[inline(always)]
            || set_each(&mut out[..b.len()], |i, a| f(a, b[i])),
        )
    });
    Some(())
}

pub fn where_<T: Element>(
    x: &Array<T>,
    mask: &Array<bool>,
    y: &Array<T>,
    shape: &[usize],
) -> Option<Array<T>> {
    on()?;
    let out = kernel::fill(shape.iter().product(), &|start, mut piece| {
        let (mut x, mut y) = (Reader::new(x, shape, start), Reader::new(y, shape, start));
        let mut mask = Reader::new(mask, shape, start);
        while !piece.is_empty() {
            let len = x.limit().min(y.limit()).min(mask.limit()).min(piece.len());
            let (x, mask, y) = (x.read(len), mask.read(len), y.read(len));
            let choose = |i: usize, _| std::hint::select_unpredictable(mask[i], x[i], y[i]);
            set_each(take(&mut piece, len), choose);
        }
    });
    Some(Array::from_buffer(out, shape))
}

pub fn exp<T: Element>(x: &Array<T>) -> Option<Array<T>> {
    only_f32([x], |[x]| map_blocks(x, &exp_into))
}

fn exp_into(values: &[f32], out: &mut [f32]) {
    math::exp_into(values, 0.0, out);
}

pub fn tanh<T: Element>(x: &Array<T>) -> Option<Array<T>> {
    only_f32([x], |[x]| map_blocks(x, &math::tanh_into))
}

pub fn erf<T: Element>(x: &Array<T>) -> Option<Array<T>> {
    only_f32([x], |[x]| map_blocks(x, &math::erf_into))
}

pub fn sigmoid<T: Element>(x: &Array<T>) -> Option<Array<T>> {
    only_f32([x], |[x]| map_blocks(x, &math::sigmoid_into))
}

pub fn gelu<T: Element>(x: &Array<T>) -> Option<Array<T>> {
    only_f32([x], |[x]| map_blocks(x, &|x, out| with_gelu_tanh(x, x, out, |_, x, t| gelu_of(x, t))))
}

pub fn gelu_back<T: Element>(grad_out: &Array<T>, x: &Array<T>) -> Option<Array<T>> {
    only_f32([grad_out, x], |[g, x]| {
        let back = |g, x, t| g * gelu_slope(x, t);
        zip_blocks(g, x, x.shape(), &|g, x, out| with_gelu_tanh(g, x, out, back))
    })
}

/// `out[i] = f(g[i], x[i], tanh u(x[i]))`, in runs that stay in the level-1 cache.
fn with_gelu_tanh(g: &[f32], x: &[f32], out: &mut [f32], f: impl Fn(f32, f32, f32) -> f32) {
    const RUN: usize = 512;
    let mut cubic = [0.0; RUN];
    vectorized(
        #[inline(always)]
        || {
            for ((g, x), out) in g.chunks(RUN).zip(x.chunks(RUN)).zip(out.chunks_mut(RUN)) {
                let (g, x, cubic) = (&g[..out.len()], &x[..out.len()], &mut cubic[..out.len()]);
                set_each(cubic, |i, _| gelu_cubic(x[i]));
                math::tanh_into(cubic, out);
                set_each(out, |i, t| f(g[i], x[i], t));
            }
        },
    );
}

/// A loop from one or two blocks of inputs to the same block of the output.
type Loop1<'a, T, V> = dyn Fn(&[T], &mut [V]) + Sync + 'a;
type Loop2<'a, T, U, V> = dyn Fn(&[T], &[U], &mut [V]) + Sync + 'a;

#[inline(never)]
fn map_blocks<T: Element, V: Element>(a: &Array<T>, work: &Loop1<T, V>) -> Array<V> {
    let out = kernel::fill(a.len(), &|start, piece| feed(a, a.shape(), start, piece, work));
    Array::from_buffer(out, a.shape())
}

#[inline(never)]
fn update_blocks<T: Element, U: Element>(a: &mut Array<T>, b: &Array<U>, work: &Loop1<U, T>) {
    let shape = a.layout.shape.clone();
    kernel::modify(a.as_mut_slice(), &|start, piece| feed(b, &shape, start, piece, work));
}

/// Runs `work` on `piece`, a part of a dense result of `shape` that begins at `start`.
fn feed<T: Element, V>(
    a: &Array<T>,
    shape: &[usize],
    start: usize,
    mut piece: &mut [V],
    work: &Loop1<T, V>,
) {
    let mut a = Reader::new(a, shape, start);
    while !piece.is_empty() {
        let len = a.limit().min(piece.len());
        work(a.read(len), take(&mut piece, len));
    }
}

#[inline(never)]
fn zip_blocks<T: Element, U: Element, V: Element>(
    a: &Array<T>,
    b: &Array<U>,
    shape: &[usize],
    work: &Loop2<T, U, V>,
) -> Array<V> {
    let out = kernel::fill(shape.iter().product(), &|start, mut piece| {
        let (mut a, mut b) = (Reader::new(a, shape, start), Reader::new(b, shape, start));
        while !piece.is_empty() {
            let len = a.limit().min(b.limit()).min(piece.len());
            work(a.read(len), b.read(len), take(&mut piece, len));
        }
    });
    Array::from_buffer(out, shape)
}

fn take<'a, V>(piece: &mut &'a mut [V], len: usize) -> &'a mut [V] {
    piece.split_off_mut(..len).expect("a block lies within its piece")
}
