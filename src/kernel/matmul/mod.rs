//! The tuned matrix product, for f32 and f64. See "Why the fast matmul is fast", in
//! `examples/course/PART2.md`.
//!
//! This file checks the bounds, picks the instructions and shares the result out among threads.
//! `blocks` cuts one thread's part to fit the caches, `tile` is the loop that does the
//! arithmetic, and `lanes` wraps the vector registers.

mod blocks;
pub mod indirect;
mod lanes;
mod matvec;
#[cfg(test)]
mod tests;
mod tile;

use std::any::Any;
use std::ops::Range;

use super::settings::{Simd, simd};
use super::{fits, threads};
use lanes::{Lanes, Real};

/// Below this many multiply-adds for each thread, sharing costs more than it saves.
const WORK_PER_THREAD: usize = 1 << 18;

/// A matrix anywhere in a slice: `[i, j]` is at `i * strides[0] + j * strides[1]`.
#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    pub values: &'a [T],
    pub shape: [usize; 2],
    pub strides: [usize; 2],
}

impl<'a, T: Copy> Matrix<'a, T> {
    pub fn dense(values: &'a [T], shape: [usize; 2]) -> Self {
        Self { values, shape, strides: [shape[1], 1] }
    }

    pub fn t(self) -> Self {
        let ([rows, columns], [down, across]) = (self.shape, self.strides);
        Self { values: self.values, shape: [columns, rows], strides: [across, down] }
    }

    #[inline(always)]
    pub fn at(&self, i: usize, j: usize) -> T {
        self.values[i * self.strides[0] + j * self.strides[1]]
    }

    /// A block of this matrix, which must not be empty.
    fn block(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        assert!(rows.end <= self.shape[0] && columns.end <= self.shape[1]);
        let first = rows.start * self.strides[0] + columns.start * self.strides[1];
        Self { values: &self.values[first..], shape: [rows.len(), columns.len()], ..self }
    }
}

/// What the product is added to.
#[derive(Clone, Copy)]
pub enum Onto<'a, T> {
    Zero,
    /// What the output holds already.
    Output,
    /// The same row for every row of the result: a bias.
    Row(&'a [T]),
}

impl<T: Copy + Default> Onto<'_, T> {
    /// Sets `out` to the starting values.
    pub fn write(self, out: &mut [T]) {
        match self {
            Onto::Zero => out.fill(T::default()),
            Onto::Output => {}
            Onto::Row(row) => {
                out.chunks_mut(row.len().max(1)).for_each(|to| to.copy_from_slice(row))
            }
        }
    }
}

/// Computes `out = onto + a·b`, with `out` dense.
pub type Multiply<T> = fn(Matrix<T>, Matrix<T>, Onto<T>, &mut [T]);

/// The tuned product for `T`, if there is one.
pub fn tuned<T: 'static>() -> Option<Multiply<T>> {
    // A branch that a constant rules out is not compiled, so a program in f32 builds no f64 tiles.
    let known: &dyn Any = if const { size_of::<T>() == 4 } {
        &(multiply_f32 as Multiply<f32>)
    } else {
        &(multiply_f64 as Multiply<f64>)
    };
    known.downcast_ref().copied()
}

fn multiply_f32(a: Matrix<f32>, b: Matrix<f32>, onto: Onto<f32>, out: &mut [f32]) {
    multiply(a, b, onto, out);
}

// A release build leaves this to the programs that use f64. The tests would each compile it again.
#[cfg_attr(not(debug_assertions), inline)]
fn multiply_f64(a: Matrix<f64>, b: Matrix<f64>, onto: Onto<f64>, out: &mut [f64]) {
    multiply(a, b, onto, out);
}

fn multiply<T: Real>(a: Matrix<T>, b: Matrix<T>, onto: Onto<T>, out: &mut [T]) {
    // SAFETY: `simd()` names only instructions that the processor has.
    unsafe {
        match simd() {
            // The two give the same bits, so a debug build spares itself compiling one.
            Simd::Avx512 if const { !cfg!(debug_assertions) } => {
                multiply_with::<T::Avx512>(a, b, onto, out)
            }
            Simd::Avx512 | Simd::Avx2 => multiply_with::<T::Avx2>(a, b, onto, out),
            Simd::Portable => multiply_with::<T::Portable>(a, b, onto, out),
        }
    }
}

/// Where a block of the result goes, and the values that it is added to (null for none).
#[derive(Clone, Copy)]
struct Target<T> {
    out: *mut T,
    out_stride: usize,
    onto: *const T,
    onto_stride: usize,
}

// SAFETY: threads share a `Target` only to derive blocks of it that do not overlap.
unsafe impl<T: Send + Sync> Sync for Target<T> {}

impl<T> Target<T> {
    #[inline(always)]
    fn at(&self, i: usize, j: usize) -> Self {
        let out = self.out.wrapping_add(i * self.out_stride + j);
        let shift = if self.onto.is_null() { 0 } else { i * self.onto_stride + j };
        Self { out, onto: self.onto.wrapping_add(shift), ..*self }
    }

    fn onto_output(&self) -> Self {
        Self { onto: self.out, onto_stride: self.out_stride, ..*self }
    }
}

/// # Safety
/// The processor has the instructions of `V`.
unsafe fn multiply_with<V: Lanes>(
    a: Matrix<V::Real>,
    b: Matrix<V::Real>,
    onto: Onto<V::Real>,
    out: &mut [V::Real],
) {
    let ([m, k], n) = (a.shape, b.shape[1]);
    assert!(b.shape[0] == k && m.checked_mul(n) == Some(out.len()));
    if out.is_empty() || k == 0 {
        return onto.write(out);
    }
    assert!(fits(a.shape, a.strides, a.values.len()) && fits(b.shape, b.strides, b.values.len()));
    if (n == 1 || m == 1) && a.strides[1] == 1 && b.strides[0] == 1 {
        let (matrix, vector) = if n == 1 { (a, b.values) } else { (b.t(), a.values) };
        onto.write(out);
        // SAFETY: the caller vouches for `V`.
        return unsafe { matvec::add_product::<V>(matrix, &vector[..k], out) };
    }

    let target =
        Target { out: out.as_mut_ptr(), out_stride: n, onto: std::ptr::null(), onto_stride: 0 };
    let target = match onto {
        Onto::Zero => target,
        Onto::Output => target.onto_output(),
        Onto::Row(row) => Target { onto: row[..n].as_ptr(), ..target },
    };
    let panel = V::PER_TILE * V::LEN;
    let [down, across] = grid::<V>(m, k, n);
    // 1. Blocks of columns, for each thread's rows.
    threads::run(down * across, &|task| {
        let rows = part(m, tile::ROWS, down, task / across);
        let columns = part(n, panel, across, task % across);
        let target = target.at(rows.start, columns.start);
        // SAFETY: the caller vouches for `V`, and the operands were checked above. The tasks'
        // blocks lie within `out`, and no two overlap.
        unsafe { blocks::multiply::<V>(a.block(rows, 0..k), b.block(0..k, columns), target) }
    });
}

/// Into how many parts, down and across, to cut the result. None is wider than a block.
fn grid<V: Lanes>(m: usize, k: usize, n: usize) -> [usize; 2] {
    let threads = threads::free_threads().min((m * n).saturating_mul(k) / WORK_PER_THREAD).max(1);
    let (strips, panels) = (m.div_ceil(tile::ROWS), n.div_ceil(V::PER_TILE * V::LEN));
    // Wide results are done in blocks anyway. As tasks, those let a fast thread relieve a slow one.
    let blocks = (n * size_of::<V::Real>()).div_ceil(blocks::WIDTH_BYTES);
    // Each part packs the columns of B that it needs, so cutting across repeats no packing.
    // But a cut down leaves each thread the rows that it will have in the next elementwise op.
    let tall = m >= 192 * threads || (m >= n && panels % threads != 0);
    let cut_down = panels < threads || (tall && blocks < 2 * threads);
    let (down, shares) = if cut_down { (threads.min(strips), 1) } else { (1, threads) };
    [down, blocks.next_multiple_of(shares).min(panels)]
}

/// Part `index` of `0..len`, cut into `parts` nearly equal parts at multiples of `unit`.
fn part(len: usize, unit: usize, parts: usize, index: usize) -> Range<usize> {
    if parts == 1 {
        return 0..len;
    }
    let edge = |index: usize| (len.div_ceil(unit) * index / parts * unit).min(len);
    edge(index)..edge(index + 1)
}
