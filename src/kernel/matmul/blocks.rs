//! Five loops keep the tile supplied from the nearest cache. The first, over blocks of columns,
//! makes the threads' tasks; the next three are here; the fifth is in `tile`.
//!
//! Packing copies a block into the order in which the tile will read it. It also absorbs any
//! strides, so a transposed operand is never copied whole.

use super::lanes::{Lanes, Real, prefetch};
use super::tile::{self, ROWS, Strip};
use super::{Matrix, Target, part};
use crate::kernel::transpose::transpose_into;

/// The most steps along the inner axis in one block. It fixes the order of every sum.
pub const DEPTH: usize = 256;
/// The size of one row of a block of B. The whole block stays in the level-2 cache.
pub const WIDTH_BYTES: usize = 1024;
/// The height of a block of A.
pub const HEIGHT: usize = 16 * ROWS;
/// One packed strip of A. The extra values keep strips from competing for the same cache sets.
const STRIP: usize = ROWS * DEPTH + 16;
/// This much fits the level-1 cache wherever it lies, so packing it would gain nothing.
const SMALL_BYTES: usize = 32 << 10;

/// Computes `a·b` into `target`, on this thread. `b` is at most one block wide.
///
/// # Safety
/// The processor has the instructions of `V`. `a` and `b` are not empty, agree on the inner
/// size and lie within their slices. `target` is valid for the product, and ours alone.
pub unsafe fn multiply<V: Lanes>(a: Matrix<V::Real>, b: Matrix<V::Real>, target: Target<V::Real>) {
    let ([m, k], n) = (a.shape, b.shape[1]);
    let width = WIDTH_BYTES / size_of::<V::Real>();
    assert!(n <= width);
    let depth_blocks = k.div_ceil(DEPTH);
    V::Real::SCRATCH.with_borrow_mut(|scratch| {
        scratch.resize(DEPTH * width + HEIGHT / ROWS * STRIP + 16, Default::default());
        let aligned = scratch.as_ptr().align_offset(64).min(16);
        let (packed_b, packed_a) = scratch[aligned..].split_at_mut(DEPTH * width);

        // 2. Blocks along the inner axis. Each adds to what the ones before it left.
        for inner in (0..depth_blocks).map(|i| part(k, 8, depth_blocks, i)) {
            let target = if inner.start == 0 { target } else { target.onto_output() };
            let b = b.block(inner.clone(), 0..n);
            let in_place = pack_b::<V>(b, m, packed_b);
            // 3. Blocks of rows.
            for top in (0..m).step_by(HEIGHT) {
                let a = a.block(top..m.min(top + HEIGHT), inner.clone());
                // SAFETY: passed on from the caller, for blocks within the operands.
                unsafe {
                    V::enable(
                        #[inline(always)]
                        || {
                            multiply_block::<V>(
                                a,
                                packed_a,
                                b,
                                packed_b,
                                in_place,
                                target.at(top, 0),
                            )
                        },
                    )
                };
            }
        }
    });
}

/// One block of rows of A times one block of B.
///
/// # Safety
/// As for [`multiply`]; and `packed_b` holds the columns of `b` from `in_place` on.
#[inline(always)]
unsafe fn multiply_block<V: Lanes>(
    a: Matrix<V::Real>,
    packed_a: &mut [V::Real],
    b: Matrix<V::Real>,
    packed_b: &[V::Real],
    in_place: usize,
    target: Target<V::Real>,
) {
    let ([m, depth], n, panel) = (a.shape, b.shape[1], V::PER_TILE * V::LEN);
    let (strips, strip_step, a_strides) = if a.strides[1] == 1 {
        (a.values, ROWS * a.strides[0], a.strides)
    } else {
        pack_a(a, packed_a);
        (&*packed_a, STRIP, [1, ROWS])
    };
    let packed_b = packed_b.as_ptr().wrapping_add(in_place * depth);
    let parts = [
        (0..in_place, b.values.as_ptr(), b.strides[0], panel),
        (in_place..n, packed_b, panel, panel * depth),
    ];
    for (columns, b, b_stride, panel_stride) in parts.into_iter().filter(|part| !part.0.is_empty())
    {
        // 4. Strips of A. One stays in the level-1 cache while all the panels of B pass by.
        for i in (0..m).step_by(ROWS) {
            let (a, rows) = (strips[i / ROWS * strip_step..].as_ptr(), ROWS.min(m - i));
            let (target, columns) = (target.at(i, columns.start), columns.len());
            let strip =
                Strip { rows, depth, columns, a, a_strides, b, b_stride, panel_stride, target };
            // SAFETY: the strip lies within the block. A panel that is read in place is a whole
            // number of registers wide, and a packed one is padded to that.
            unsafe { tile::multiply::<V>(strip) };
        }
    }
}

/// Packs `b` as panels one tile wide, each row after row. Returns how many of the first columns
/// were left out, because `a_rows` rows of A will read them as quickly where they are.
fn pack_b<V: Lanes>(b: Matrix<V::Real>, a_rows: usize, packed: &mut [V::Real]) -> usize {
    let ([depth, n], panel) = (b.shape, V::PER_TILE * V::LEN);
    let small = depth * b.strides[0] * size_of::<V::Real>() <= SMALL_BYTES;
    let in_place = match b.strides[1] == 1 && (small || a_rows <= 3 * ROWS) {
        true if n % V::LEN == 0 => return n,
        true => n / panel * panel,
        false => 0,
    };
    if n % V::LEN != 0 {
        // The spare lanes are never stored, but a stale subnormal in one would slow the tile.
        packed[n / panel * panel * depth..][..panel * depth].fill(Default::default());
    }
    // A few rows at a time, so that dense rows are read as a few steady streams.
    let band = if b.strides[1] == 1 { 8 } else { depth };
    for top in (0..depth).step_by(band) {
        for j in (in_place..n).step_by(panel) {
            let from = b.block(top..depth.min(top + band), j..n.min(j + panel));
            pack_panel::<V>(from, &mut packed[j * depth + top * panel..]);
        }
    }
    in_place
}

#[inline(always)]
fn pack_panel<V: Lanes>(from: Matrix<V::Real>, to: &mut [V::Real]) {
    let ([depth, columns], panel) = (from.shape, V::PER_TILE * V::LEN);
    let rows = to[..depth * panel].chunks_exact_mut(panel).enumerate();
    match from.strides {
        [down, 1] if columns == panel => {
            rows.for_each(|(p, row)| row.copy_from_slice(&from.values[p * down..][..panel]))
        }
        [1, across] => transpose_into(from.values, across, to, panel, from.shape),
        _ => rows.for_each(|(p, row)| (0..columns).for_each(|j| row[j] = from.at(p, j))),
    }
}

/// Packs `a` as strips one tile high, each column after column.
#[inline(always)]
fn pack_a<T: Real>(a: Matrix<T>, packed: &mut [T]) {
    let [m, depth] = a.shape;
    let whole_strips = if a.strides[0] == 1 { m / ROWS } else { 0 };
    for p in 0..depth {
        // Each column is a short run far from the last, which the processor cannot foresee.
        for line in (0..m + 15).step_by(64 / size_of::<T>()) {
            prefetch(a.values.as_ptr().wrapping_add((p + 12) * a.strides[1] + line));
        }
        let column = a.values[p * a.strides[1]..][..whole_strips * ROWS].chunks_exact(ROWS);
        for (from, strip) in column.zip(packed.chunks_exact_mut(STRIP)) {
            strip[p * ROWS..][..ROWS].copy_from_slice(from);
        }
        for i in whole_strips * ROWS..m {
            packed[i / ROWS * STRIP + p * ROWS + i % ROWS] = a.at(i, p);
        }
    }
}
