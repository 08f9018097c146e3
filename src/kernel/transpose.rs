//! Transposing by small squares, so that both the reads and the writes use whole cache lines.

use super::loops::in_pieces;
use super::{Buffer, Plain, fits};

const SQUARE: usize = 8;
/// The side of a block, and how many rows of the result one task writes.
const BAND: usize = 64;

/// The dense `[rows, columns]` matrix whose column `j` starts at `source[j * stride]`.
pub fn transpose<T: Plain>(source: &[T], stride: usize, [rows, columns]: [usize; 2]) -> Buffer<T> {
    let mut out = Buffer::stale(rows * columns);
    in_pieces(&mut out, BAND * columns, rows * columns, &|start, piece| {
        // Where rows are a power of two apart, they all compete for the same few places in the
        // cache. So each block is turned in a small dense buffer, and copied out row by row.
        let mut block = Buffer::stale(BAND.min(rows) * BAND);
        for (band, top) in piece.chunks_mut(BAND * columns).zip((start / columns..).step_by(BAND)) {
            for left in (0..columns).step_by(BAND) {
                let shape = [band.len() / columns, BAND.min(columns - left)];
                transpose_into(&source[left * stride + top..], stride, &mut block, BAND, shape);
                for (row, turned) in band.chunks_mut(columns).zip(block.chunks(BAND)) {
                    row[left..][..shape[1]].copy_from_slice(&turned[..shape[1]]);
                }
            }
        }
    });
    out
}

/// Sets `out[i * out_stride + j] = source[j * stride + i]` for each `[i, j]` within the shape.
/// Where there are fewer than 8 columns and `out` has room, the last is repeated up to 8.
pub fn transpose_into<T: Plain>(
    source: &[T],
    stride: usize,
    out: &mut [T],
    out_stride: usize,
    [rows, columns]: [usize; 2],
) {
    if rows == 0 || columns == 0 {
        return;
    }
    assert!(fits([columns, rows], [stride, 1], source.len()));
    assert!(fits([rows, columns], [out_stride, 1], out.len()));
    #[cfg(target_arch = "x86_64")]
    if std::any::TypeId::of::<T>() == std::any::TypeId::of::<f32>()
        && rows >= 4
        && out_stride >= SQUARE
        && fits([rows, SQUARE], [out_stride, 1], out.len())
        && super::settings::simd() >= super::settings::Simd::Avx2
    {
        let (source, out) = (source.as_ptr().cast(), out.as_mut_ptr().cast());
        // SAFETY: `T` is f32, the processor has AVX2, and the bounds were checked just above.
        return unsafe { in_registers(source, stride, out, out_stride, [rows, columns]) };
    }
    for first in (0..columns).step_by(SQUARE) {
        let width = SQUARE.min(columns - first);
        for i in 0..rows {
            for (j, x) in out[i * out_stride + first..][..width].iter_mut().enumerate() {
                *x = source[(first + j) * stride + i];
            }
        }
    }
}

/// [`transpose_into`], 8×8 at a time. The last square of a row or column overlaps its neighbour.
///
/// # Safety
/// The processor has AVX2, there are at least 4 rows, both matrices are in bounds, and each row
/// of `out` has room for 8 values.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn in_registers(
    source: *const f32,
    stride: usize,
    out: *mut f32,
    out_stride: usize,
    [rows, columns]: [usize; 2],
) {
    use std::arch::x86_64::*;

    // Four rows of the result: two 4×4 transposes, one in each half of the registers.
    let half_square = |i: usize, j: usize| {
        // SAFETY: the loops below keep i + 4 ≤ rows, and either j + 8 ≤ columns or j = 0.
        unsafe {
            let at = |j: usize| source.add(j.min(columns - 1) * stride + i);
            let load = |j: usize| _mm256_loadu2_m128(at(j + 4), at(j));
            let (a, b, c, d) = (load(j), load(j + 1), load(j + 2), load(j + 3));
            let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
            let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
            let row = |i: usize| out.add(i * out_stride + j);
            _mm256_storeu_ps(row(i), _mm256_shuffle_ps::<0x44>(ab_low, cd_low));
            _mm256_storeu_ps(row(i + 1), _mm256_shuffle_ps::<0xee>(ab_low, cd_low));
            _mm256_storeu_ps(row(i + 2), _mm256_shuffle_ps::<0x44>(ab_high, cd_high));
            _mm256_storeu_ps(row(i + 3), _mm256_shuffle_ps::<0xee>(ab_high, cd_high));
        }
    };
    for j in (0..columns).step_by(SQUARE) {
        for i in (0..rows).step_by(4) {
            half_square(i.min(rows - 4), j.min(columns.saturating_sub(SQUARE)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moves_every_value_around_every_edge() {
        let sizes = [1, 7, 8, 9, 15, 16, 17, 63, 64, 65, 200];
        for (rows, columns) in sizes.into_iter().flat_map(|r| sizes.map(|c| (r, c))) {
            let stride = rows + 3;
            let source: Vec<f32> = (0..(columns - 1) * stride + rows).map(|i| i as f32).collect();
            let want = (0..rows * columns).map(|i| (i % columns * stride + i / columns) as f32);
            assert!(transpose(&source, stride, [rows, columns]).iter().copied().eq(want));
        }
    }
}
