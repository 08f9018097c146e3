//! An LSTM layer over a whole sequence. The sequences of a batch do not wait for each other, so
//! a thread takes a group of them through all the steps, and does each row's gates in one pass.

use super::matmul::matrix_at;
use super::{only_f32_many, set_each};
use crate::array::Array;
use crate::kernel::matmul::{Matrix, Onto, tuned};
use crate::kernel::{self, Buffer, math, vectorized};
use crate::number::Element;

/// The sequences in one group, whatever the number of threads.
const GROUP: usize = 16;

/// From `[from_x, h, c, weight_hh]`: every h followed by the last c, `[batch, steps + 1, hidden]`;
/// every c, the first included, in that same shape; and the gates, in the shape of `from_x`.
pub fn lstm<T: Element>(args: [&Array<T>; 4]) -> Option<[Array<T>; 3]> {
    let multiply = tuned().filter(|_| !args[0].is_empty())?;
    only_f32_many(args, |[from_x, h, c, weight]| {
        let ([batch, steps], n) = ([0, 1].map(|axis| from_x.size(axis)), h.size(1));
        let ([from_x, h, c], turned) =
            ([from_x, h, c].map(Array::contiguous), spaced(&weight.t(), steps));
        let (turned, len) = (matrix_at(&turned, turned.layout.offset), (steps + 1) * n);
        let shape = [batch, steps + 1, n];
        let mut results = [&shape, &shape, from_x.shape()].map(stale);
        kernel::for_each(from_x.len(), groups(&mut results), |(first, [out, cells, gates])| {
            let rows = out.len() / len;
            let mut h = h.values()[first * n..][..rows * n].to_vec();
            let mut sums = Buffer::stale(rows * 4 * n);
            for (cells, c) in cells.chunks_mut(len).zip(c.values().chunks(n).skip(first)) {
                cells[..n].copy_from_slice(c);
            }
            for step in 0..steps {
                multiply(Matrix::dense(&h, [rows, n]), turned, Onto::Zero, &mut sums);
                for (row, (sums, h)) in sums.chunks_mut(4 * n).zip(h.chunks_mut(n)).enumerate() {
                    let (at, state) = ((row * steps + step) * 4 * n, row * len + step * n);
                    let from_x = &from_x.values()[first * steps * 4 * n + at..];
                    cell(from_x, sums, &mut gates[at..], &mut cells[state..], h);
                    out[state..][..n].copy_from_slice(h);
                }
            }
            for (out, cells) in out.chunks_mut(len).zip(cells.chunks(len)) {
                out[steps * n..].copy_from_slice(&cells[steps * n..]);
            }
        });
        results
    })
}

/// One row at one step. `sums` comes with the part from h, and `cells` starts with c.
#[inline]
fn cell(from_x: &[f32], sums: &mut [f32], gates: &mut [f32], cells: &mut [f32], h: &mut [f32]) {
    let (n, from_x) = (h.len(), &from_x[..sums.len()]);
    vectorized(
        #[inline(always)]
        || {
            set_each(sums, |j, sum| from_x[j] + sum);
            math::sigmoid_into(&sums[..2 * n], gates);
            math::tanh_into(&sums[2 * n..3 * n], &mut gates[2 * n..]);
            math::sigmoid_into(&sums[3 * n..], &mut gates[3 * n..]);
            let ([i, f, g, o], (c, next)) = (quarters(gates, n), cells[..2 * n].split_at_mut(n));
            set_each(next, |j, _| f[j] * c[j] + i[j] * g[j]);
            math::tanh_into(next, h);
            set_each(h, |j, tanh| o[j] * tanh);
        },
    );
}

/// From `[grad_out, cells, gates, weight_hh]`, the gradients of `from_x`, `h` and `c`.
pub fn lstm_back<T: Element>(args: [&Array<T>; 4]) -> Option<[Array<T>; 3]> {
    let multiply = tuned()?;
    only_f32_many(args, |args| {
        let [grad_out, cells, gates, weight] = args.map(Array::contiguous);
        let weight = spaced(&weight, gates.size(1));
        let ([batch, steps], n) = ([0, 1].map(|axis| gates.size(axis)), cells.size(2));
        let (weight, len) = (matrix_at(&weight, weight.layout.offset), (steps + 1) * n);
        let mut grads = [gates.shape(), &[batch, n], &[batch, n]].map(stale);
        kernel::for_each(gates.len(), groups(&mut grads), |(first, [dx, dh, dc])| {
            let [grad_out, cells] = [&grad_out, &cells].map(|x| &x.values()[first * len..]);
            let gates = &gates.values()[first * steps * 4 * n..];
            let (rows, mut sums) = (dh.len() / n, Buffer::stale(4 * dh.len()));
            dh.fill(0.0);
            for (dc, grad_out) in dc.chunks_mut(n).zip(grad_out.chunks(len)) {
                dc.copy_from_slice(&grad_out[steps * n..]);
            }
            for step in (0..steps).rev() {
                let each_row = sums.chunks_mut(4 * n).zip(dh.chunks_mut(n).zip(dc.chunks_mut(n)));
                for (row, (sums, (dh, dc))) in each_row.enumerate() {
                    let (at, state) = ((row * steps + step) * 4 * n, row * len + step * n);
                    cell_back([&grad_out[state..], &cells[state..], &gates[at..]], sums, dh, dc);
                    dx[at..][..4 * n].copy_from_slice(sums);
                }
                multiply(Matrix::dense(&sums, [rows, 4 * n]), weight, Onto::Zero, dh);
            }
        });
        grads
    })
}

/// [`cell`] backwards. It takes `dc` one step back, and sets the gradient of the gates' `sums`.
#[inline]
fn cell_back(given: [&[f32]; 3], sums: &mut [f32], dh: &mut [f32], dc: &mut [f32]) {
    let ([grad_out, cells, gates], n) = (given, dh.len());
    vectorized(
        #[inline(always)]
        || {
            let ([i, f, g, o], c, dc) = (quarters(gates, n), &cells[..n], &mut dc[..n]);
            let (rest, tanh) = sums[..4 * n].split_at_mut(3 * n);
            let (grad_out, tanh) = (&grad_out[..n], &mut tanh[..n]);
            math::tanh_into(&cells[n..2 * n], tanh);
            set_each(dh, |j, dh| dh + grad_out[j]);
            set_each(dc, |j, dc| dc + dh[j] * o[j] * (1.0 - tanh[j] * tanh[j]));
            set_each(&mut rest[..n], |j, _| dc[j] * g[j] * i[j] * (1.0 - i[j]));
            set_each(&mut rest[n..][..n], |j, _| dc[j] * c[j] * f[j] * (1.0 - f[j]));
            set_each(&mut rest[2 * n..][..n], |j, _| dc[j] * i[j] * (1.0 - g[j] * g[j]));
            set_each(tanh, |j, tanh| dh[j] * tanh * o[j] * (1.0 - o[j]));
            set_each(dc, |j, dc| dc * f[j]);
        },
    );
}

/// The weight with a spare cache line after each row, if enough `steps` will read it. The product reads
/// it where it lies, and rows that are a power of two apart would compete for a few places in the cache.
#[inline]
fn spaced(weight: &Array, steps: usize) -> Array {
    let space = if steps >= 8 { 16 } else { 0 };
    weight.contiguous().pad([0, 0], [0, space], 0.0).slice(1, ..weight.size(1))
}

#[inline(always)]
fn quarters(gates: &[f32], n: usize) -> [&[f32]; 4] {
    [&gates[..n], &gates[n..][..n], &gates[2 * n..][..n], &gates[3 * n..][..n]]
}

#[inline]
fn stale(shape: &[usize]) -> Array {
    Array::from_buffer(Buffer::stale(shape.iter().product()), shape)
}

/// Each group's first row, and its part of each array.
#[inline]
fn groups(arrays: &mut [Array; 3]) -> impl Iterator<Item = (usize, [&mut [f32]; 3])> {
    let [a, b, c] = arrays.each_mut().map(|x| {
        let len = x.len() / x.size(0) * GROUP;
        x.as_mut_slice().chunks_mut(len)
    });
    (0..).step_by(GROUP).zip(a.zip(b).zip(c).map(|((a, b), c)| [a, b, c]))
}
