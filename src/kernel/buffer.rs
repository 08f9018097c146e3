//! The memory behind an array. Large buffers are recycled.
//!
//! A training step asks for the same sizes again and again. The allocator hands large blocks
//! back to the system, which must then map and zero every page anew; that can cost more than
//! the arithmetic. So a dropped buffer waits on a shelf for the next request of its size.

use std::any::Any;
use std::collections::VecDeque;
use std::ops::{Deref, DerefMut, Range};
use std::sync::Mutex;

use super::Plain;

/// The most memory that waits on the shelf. The buffers that have waited longest are freed first.
const SHELF_BYTES: usize = 256 << 20;
/// The most buffers that wait there, which bounds the time that a search takes.
const SHELF_BUFFERS: usize = 4096;
/// The allocator is quick enough below this size.
const SMALLEST_RECYCLED: usize = 4096;
const CACHE_LINE: usize = 64;

static SHELF: Mutex<Shelf> = Mutex::new(Shelf::new());

#[cfg(test)]
thread_local! {
    /// How many values this thread has asked for in all.
    pub static ASKED_FOR: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

/// A fixed number of values, used as a slice.
pub struct Buffer<T>(Storage<T>);

enum Storage<T> {
    /// A scalar needs no allocation of its own.
    One([T; 1]),
    Given(Vec<T>),
    /// `shelve` is stored here because `Drop` cannot ask for `T: Plain`.
    Recycled {
        values: Vec<T>,
        used: Range<usize>,
        shelve: fn(Vec<T>),
    },
}

impl<T: Plain> Buffer<T> {
    #[inline]
    pub fn one(value: T) -> Self {
        Self(Storage::One([value]))
    }

    /// `len` values from `next`, in order.
    pub fn from_fn(len: usize, next: impl FnMut() -> T) -> Self {
        let mut buffer = Self::stale(len);
        buffer.fill_with(next);
        buffer
    }

    /// `len` values, valid but arbitrary: the caller overwrites them all.
    #[inline(never)]
    pub fn stale(len: usize) -> Self {
        #[cfg(test)]
        ASKED_FOR.set(ASKED_FOR.get() + len);
        if len == 1 {
            return Self::one(T::default());
        }
        if len.saturating_mul(size_of::<T>()) < SMALLEST_RECYCLED || !super::enabled() {
            return vec![T::default(); len].into();
        }
        // Round up by at most a sixteenth, so that similar sizes share buffers, and leave room
        // to start on a cache line, so that no vector load straddles two.
        let slack = CACHE_LINE / size_of::<T>();
        let capacity = len.next_multiple_of(1 << len.ilog2().saturating_sub(4)) + slack;
        let shelved = SHELF.lock().unwrap().take(capacity);
        let values = shelved.unwrap_or_else(|| vec![T::default(); capacity]);
        let start = values.as_ptr().align_offset(CACHE_LINE).min(slack);
        let shelve = |values| SHELF.lock().unwrap().put(values);
        Self(Storage::Recycled { values, used: start..start + len, shelve })
    }
}

impl<T> From<Vec<T>> for Buffer<T> {
    fn from(values: Vec<T>) -> Self {
        Self(Storage::Given(values))
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Storage::One(value) => value,
            Storage::Given(values) => values,
            Storage::Recycled { values, used, .. } => &values[used.clone()],
        }
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.0 {
            Storage::One(value) => value,
            Storage::Given(values) => values,
            Storage::Recycled { values, used, .. } => &mut values[used.clone()],
        }
    }
}

impl<T> Drop for Buffer<T> {
    #[inline]
    fn drop(&mut self) {
        if let Storage::Recycled { values, shelve, .. } = &mut self.0 {
            shelve(std::mem::take(values));
        }
    }
}

struct Shelf {
    /// Vectors of any element type, with their sizes in bytes, oldest first.
    buffers: VecDeque<(usize, Box<dyn Any + Send>)>,
    bytes: usize,
    /// The bytes that arrays hold now, and the most that they ever have.
    lent: usize,
    most_lent: usize,
}

impl Shelf {
    const fn new() -> Self {
        Self { buffers: VecDeque::new(), bytes: 0, lent: 0, most_lent: 0 }
    }

    /// The newest vector of this type and length: it is the likeliest to be in the cache.
    /// Given `None`, the caller makes one.
    ///
    /// Where sizes vary, the shelf would fill with ones that never come again. So all the buffers,
    /// here and in use, may come to only half as much again as was ever in use at once. At that
    /// limit a somewhat longer vector will do, and failing that the oldest make room.
    fn take<T: Plain>(&mut self, len: usize) -> Option<Vec<T>> {
        let wanted = len.checked_mul(size_of::<T>()).filter(|&bytes| bytes <= SHELF_BYTES)?;
        let most_lent = self.most_lent.max(self.lent + wanted);
        let room = most_lent + most_lent / 2 - self.lent - wanted;
        let up_to = |most: usize| {
            let fits = |bytes| (wanted..=most).contains(bytes);
            self.buffers.iter().rposition(|(bytes, v)| fits(bytes) && v.is::<Vec<T>>())
        };
        let position =
            up_to(wanted).or_else(|| (self.bytes > room).then(|| up_to(wanted * 3 / 2))?);
        let found = position.and_then(|position| self.buffers.remove(position));
        self.lent += found.as_ref().map_or(wanted, |found| found.0);
        self.most_lent = self.most_lent.max(self.lent);
        let Some((bytes, values)) = found else {
            self.shrink_to(room);
            return None;
        };
        self.bytes -= bytes;
        values.downcast().ok().map(|values| *values)
    }

    /// Takes back a vector that [`take`](Self::take) gave, or told its caller to make.
    fn put<T: Plain>(&mut self, values: Vec<T>) {
        let bytes = size_of_val(&values[..]);
        if bytes > SHELF_BYTES {
            return;
        }
        self.buffers.push_back((bytes, Box::new(values)));
        (self.bytes, self.lent) = (self.bytes + bytes, self.lent.saturating_sub(bytes));
        self.shrink_to(SHELF_BYTES);
    }

    fn shrink_to(&mut self, limit: usize) {
        while self.bytes > limit || self.buffers.len() > SHELF_BUFFERS {
            self.bytes -= self.buffers.pop_front().map_or(0, |(bytes, _)| bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_buffers_start_on_a_cache_line() {
        for len in [1024, 1025, 100_000] {
            let buffer = Buffer::<f32>::stale(len);
            assert_eq!((buffer.len(), buffer.as_ptr().addr() % CACHE_LINE), (len, 0));
        }
    }

    #[test]
    fn the_shelf_matches_type_and_length() {
        let mut shelf = Shelf::new();
        shelf.put(vec![7u32; 3]);
        shelf.most_lent = 1000;
        assert_eq!(shelf.take::<f32>(3), None);
        assert_eq!(shelf.take::<u32>(2), None);
        assert_eq!(shelf.take::<u32>(3), Some(vec![7; 3]));
        assert_eq!((shelf.take::<u32>(3), shelf.bytes), (None, 0));
    }

    /// Borrows buffers of these lengths all at once. Returns how many had to be made.
    fn step(shelf: &mut Shelf, lens: &[usize]) -> usize {
        let taken = Vec::from_iter(lens.iter().map(|&len| shelf.take::<u8>(len).ok_or(len)));
        let made = taken.iter().filter(|values| values.is_err()).count();
        taken.into_iter().for_each(|values| shelf.put(values.unwrap_or_else(|len| vec![0; len])));
        made
    }

    #[test]
    fn a_repeated_step_makes_no_new_buffers() {
        let (mut shelf, lens) = (Shelf::new(), [10, 40, 10, 300].repeat(500));
        assert_eq!([(); 3].map(|()| step(&mut shelf, &lens)), [2000, 0, 0]);
    }

    #[test]
    fn steps_of_varying_size_leave_little_more_than_the_largest_needs() {
        let mut shelf = Shelf::new();
        for batch in (1..=500).chain((0..500).map(|i| 1 + i * 137 % 500)) {
            step(&mut shelf, &[784 * batch, 100 * batch, 100 * batch, 16 * batch]);
            // The largest step needs 500,000 bytes. Kept, all the sizes would need 125 million.
            assert!(shelf.bytes <= 1_200_000 && shelf.lent == 0, "{} bytes", shelf.bytes);
        }
    }

    #[test]
    fn the_shelf_keeps_to_its_bounds() {
        let mut shelf = Shelf::new();
        (0..5).for_each(|_| shelf.put(vec![0u8; SHELF_BYTES / 4]));
        assert_eq!((shelf.buffers.len(), shelf.bytes), (4, SHELF_BYTES));
        (0..2 * SHELF_BUFFERS).for_each(|_| shelf.put(vec![0u8; 1]));
        assert_eq!((shelf.buffers.len(), shelf.bytes), (SHELF_BUFFERS, SHELF_BUFFERS));
    }
}
