//! Hands out any array as dense slices, a block at a time.
//!
//! So an elementwise op needs one loop, over slices, and not one for each mix of strides. A long
//! dense run is read where it lies. Anything else is gathered into a buffer that stays in the cache.

use super::walk::{Axis, Walk};
use crate::array::Array;
use crate::number::Element;

/// The most elements that are gathered at once.
const BLOCK: usize = 1024;
/// A dense run of this length is worth a block of its own.
const LONG_RUN: usize = 256;

pub struct Reader<'a, T> {
    buffer: &'a [T],
    walk: Walk,
    /// The element to be read next, counted in row-major order.
    next: usize,
    /// What is left of the present run, if runs are read where they lie.
    run: Option<&'a [T]>,
    period: usize,
    gathered: Vec<T>,
    /// Where in the period `gathered` starts. A number or a short row is thus gathered only once.
    phase: usize,
}

impl<'a, T: Element> Reader<'a, T> {
    /// Reads `array` from element `start` on, as if it were broadcast to `shape`.
    pub fn new(array: &'a Array<T>, shape: &[usize], start: usize) -> Self {
        let walk = Walk::new(&array.layout, shape);
        let (buffer, period, Axis { size, stride }) =
            (&array.buffer[..], walk.period(), walk.inner);
        // Runs that would have to be gathered again for every block are worth it sooner.
        let long = if period > BLOCK { LONG_RUN / 2 } else { LONG_RUN };
        let in_place = walk.is_dense() || (stride == 1 && size >= long);
        let run = in_place.then(|| &buffer[walk.position(start)..][..size - start % size]);
        Self { buffer, walk, next: start, run, period, gathered: Vec::new(), phase: 0 }
    }

    /// The longest that the next block may be. There must be elements left.
    #[inline]
    pub fn limit(&mut self) -> usize {
        let Some(run) = &mut self.run else {
            return if self.period <= BLOCK { BLOCK - BLOCK % self.period } else { BLOCK };
        };
        if run.is_empty() {
            let Self { walk, period, next, .. } = &*self;
            let is_one_row = *period == walk.inner.size;
            let position = if is_one_row { walk.offset } else { walk.position(*next) };
            self.run = Some(&self.buffer[position..][..walk.inner.size]);
        }
        self.run.map_or(0, <[T]>::len)
    }

    /// The next `len` elements, within the [`limit`](Self::limit).
    #[inline]
    pub fn read(&mut self, len: usize) -> &[T] {
        self.next += len;
        match &mut self.run {
            Some(run) => run.split_off(..len).expect("a block lies within its run"),
            None => self.gather(self.next - len, len),
        }
    }

    fn gather(&mut self, start: usize, len: usize) -> &[T] {
        if self.phase != start % self.period || self.gathered.len() < len {
            self.phase = start % self.period;
            self.gathered.resize(len, T::default());
            self.walk.gather(self.buffer, start, &mut self.gathered);
        }
        &self.gathered[..len]
    }
}
