//! Turns a plain loop into one that uses every core and the widest registers.
//!
//! Mark the closures `#[inline(always)]`: a loop gets the wide instructions only if it is
//! compiled as part of [`vectorized`].

use std::sync::Mutex;

use super::{Buffer, Plain, threads};

/// Work is counted in values touched. Below this much, waking a thread costs more than it saves.
const WORTH_SHARING: usize = 1 << 15;
/// The work in one task.
const PIECE: usize = 1 << 14;

/// [`dispatched`], except in a debug build. That vectorises nothing, so the extra copies would
/// only make it slow to compile.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    if cfg!(debug_assertions) { work() } else { dispatched(work) }
}

/// Runs `work`, compiled for the best instructions that this processor has. A default x86-64
/// build may assume nothing past SSE2, so we compile three copies and choose at run time.
#[inline(always)]
pub(super) fn dispatched<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        use super::settings::{Simd, simd};

        #[target_feature(enable = "avx2,fma")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        #[target_feature(enable = "avx512f,avx2,fma")]
        fn with_avx512<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        match simd() {
            // SAFETY: `simd()` names only instructions that the processor has.
            Simd::Avx512 => return unsafe { with_avx512(work) },
            // SAFETY: as above.
            Simd::Avx2 => return unsafe { with_avx2(work) },
            Simd::Portable => {}
        }
    }
    work()
}

/// Calls `task` on each item: on several threads, if `work` values in all make it worthwhile.
pub fn for_each<I: Send>(work: usize, items: impl Iterator<Item = I>, task: impl Fn(I) + Sync) {
    // Behind `dyn`, the task is compiled once and not once for each branch.
    let task: &(dyn Fn(I) + Sync) = &task;
    if work < WORTH_SHARING || threads::free_threads() == 1 {
        return items.for_each(task);
    }
    let items: Vec<_> = items.map(|item| Mutex::new(Some(item))).collect();
    threads::run(items.len(), &|i| {
        let item = items[i].lock().unwrap().take();
        task(item.expect("each task runs once"));
    });
}

/// Calls `change(start, piece)` on pieces that cover `values`; `start` is where the piece begins.
pub fn modify<T: Plain>(values: &mut [T], change: &PieceTask<T>) {
    in_pieces(values, PIECE, values.len(), change);
}

/// A buffer of `len` values. `write(start, piece)` must set every value of each piece.
pub fn fill<T: Plain>(len: usize, write: &PieceTask<T>) -> Buffer<T> {
    let mut out = Buffer::stale(len);
    modify(&mut out, write);
    out
}

/// A buffer of `rows` rows of `width` values, each of which costs `work_per_row`.
/// `write(index, row)` must set every value of the row.
pub fn fill_rows<T: Plain>(
    shape @ [_, width]: [usize; 2],
    work_per_row: usize,
    write: impl Fn(usize, &mut [T]) + Sync,
) -> Buffer<T> {
    in_rows(shape, work_per_row, &|first, rows| {
        vectorized(
            #[inline(always)]
            || {
                for (row, index) in rows.chunks_exact_mut(width).zip(first..) {
                    write(index, row);
                }
            },
        )
    })
}

/// [`fill_rows`] for work that wide registers would not help, and that is so compiled only once.
pub fn move_rows<T: Plain>(
    shape @ [_, width]: [usize; 2],
    work_per_row: usize,
    write: impl Fn(usize, &mut [T]) + Sync,
) -> Buffer<T> {
    in_rows(shape, work_per_row, &|first, rows| {
        rows.chunks_exact_mut(width).zip(first..).for_each(|(row, index)| write(index, row));
    })
}

/// Calls `task(first row, rows)` on pieces of a new buffer.
fn in_rows<T: Plain>(
    [rows, width]: [usize; 2],
    work_per_row: usize,
    task: &PieceTask<T>,
) -> Buffer<T> {
    let mut out = Buffer::stale(rows * width);
    let (piece_len, work) =
        (PIECE.div_ceil(work_per_row.max(1)) * width, rows.saturating_mul(work_per_row));
    in_pieces(&mut out, piece_len, work, &|start, piece| task(start / width, piece));
    out
}

/// Work on one piece of a slice, given where the piece starts.
type PieceTask<'a, T> = dyn Fn(usize, &mut [T]) + Sync + 'a;

pub(super) fn in_pieces<T: Plain>(values: &mut [T], len: usize, work: usize, task: &PieceTask<T>) {
    if values.is_empty() {
        return;
    }
    if work < WORTH_SHARING || threads::free_threads() == 1 {
        return task(0, values);
    }
    for_each(work, values.chunks_mut(len).enumerate(), |(i, piece)| task(i * len, piece));
}

/// Replaces the `i`th value of all `N` states with `rule(those values, input[i])`, in one pass.
pub fn update<T: Plain, const N: usize>(
    states: [&mut [T]; N],
    input: &[T],
    rule: impl Fn([T; N], T) -> [T; N] + Sync + Copy,
) {
    assert!(states.iter().all(|state| state.len() == input.len()));
    let mut states = states.map(|state| state.chunks_mut(PIECE));
    let pieces = input.chunks(PIECE).map(|x| (states.each_mut().map(|s| s.next().unwrap()), x));
    for_each(input.len() * N, pieces, |(mut states, input)| {
        vectorized(
            #[inline(always)]
            || {
                // A copy of the rule keeps its constants in registers.
                let (rule, states) = (rule, states.each_mut().map(|state| state.as_mut_ptr()));
                for (i, &x) in input.iter().enumerate() {
                    // SAFETY: each state is borrowed mutably and is as long as `input`. Checked
                    // indexing would leave an exit in the loop, and a slow scalar tail.
                    unsafe {
                        let new = rule(std::array::from_fn(|s| *states[s].add(i)), x);
                        (0..N).for_each(|s| *states[s].add(i) = new[s]);
                    }
                }
            },
        )
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    const LENGTHS: [usize; 6] = [0, 1, PIECE - 1, PIECE + 1, WORTH_SHARING, 5 * PIECE + 3];

    #[test]
    fn pieces_know_where_they_start() {
        for len in LENGTHS {
            let out =
                fill(len, &|start, piece| piece.iter_mut().zip(start..).for_each(|(x, i)| *x = i));
            assert!(out.iter().copied().eq(0..len));
            let rows = fill_rows([len, 3], 3, |index, row| row.fill(index));
            assert!(rows.iter().copied().eq((0..3 * len).map(|i| i / 3)));
        }
    }

    #[test]
    fn update_keeps_the_states_in_step() {
        for len in LENGTHS {
            let input: Vec<usize> = (0..len).collect();
            let (mut a, mut b) = (input.clone(), vec![1; len]);
            update([&mut a, &mut b], &input, |[a, b], x| [a + x, b + a]);
            assert!((0..len).all(|i| a[i] == 2 * i && b[i] == i + 1));
        }
    }
}
