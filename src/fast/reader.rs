//! Hands out any array as dense slices, a block at a time.
//!
//! So an elementwise op needs one loop, over slices, and not one for each mix of strides. A long
//! dense run is read where it lies. Anything else is gathered into a buffer that stays in the cache.

use super::walk::Walk;
use crate::array::Array;
use crate::element::Element;

/// The most elements that are gathered at once.
const BLOCK: usize = 1024;
/// A dense run of this length is worth a block of its own.
const LONG_RUN: usize = 256;

pub struct Reader<'a, T> {
    buffer: &'a [T],
    walk: Walk,
    in_place: bool,
    period: usize,
    gathered: Vec<T>,
    /// Where in the period `gathered` starts. A number or a short row is thus gathered only once.
    phase: usize,
}

impl<'a, T: Element> Reader<'a, T> {
    /// Reads `array` as if it were broadcast to `shape`.
    pub fn new(array: &'a Array<T>, shape: &[usize]) -> Self {
        let walk = Walk::new(&array.layout, shape);
        let in_place = walk.is_dense() || (walk.inner.stride == 1 && walk.inner.size >= LONG_RUN);
        let (buffer, period) = (&array.buffer[..], walk.period());
        Self { buffer, walk, in_place, period, gathered: Vec::new(), phase: 0 }
    }

    /// The longest block that may begin at element `start`.
    pub fn limit(&self, start: usize) -> usize {
        match self.period {
            _ if self.walk.is_dense() => usize::MAX,
            _ if self.in_place => self.walk.inner.size - start % self.walk.inner.size,
            period @ ..=BLOCK => BLOCK - BLOCK % period,
            _ => BLOCK,
        }
    }

    /// `len` elements from `start` on, within the [`limit`](Self::limit).
    pub fn read(&mut self, start: usize, len: usize) -> &[T] {
        if self.in_place {
            return &self.buffer[self.walk.position(start)..][..len];
        }
        if self.phase != start % self.period || self.gathered.len() < len {
            self.phase = start % self.period;
            self.gathered.resize(len, T::default());
            self.walk.gather(self.buffer, start, &mut self.gathered);
        }
        &self.gathered[..len]
    }
}
