//! A matrix product whose operands are found through tables of offsets. Their rows may overlap,
//! so a convolution can read its patches straight from the image, and never write them out.

use std::any::Any;

use super::blocks::DEPTH;
use super::lanes::{Lanes, Real, prefetch};
use crate::kernel::settings::{Simd, simd};

/// Rows of `b` and of the result are used in whole registers, and none holds more values than this.
pub const OVERHANG: usize = 16;
/// This many columns of `b` stay in the cache while all the rows of `a` pass by.
const WIDTH: usize = 256;

/// Element `[i, j]` is the sum, over each `[p, q]` of `steps`, of `a[rows[i] + p] · b[q + j]`.
#[derive(Clone, Copy)]
pub struct Product<'a, T> {
    pub a: &'a [T],
    pub b: &'a [T],
    pub rows: &'a [usize],
    pub steps: &'a [[usize; 2]],
    pub columns: usize,
    /// What the caller will read next. Each tile asks for a little, which arrives as it works.
    pub next: [&'a [T]; 2],
}

/// Adds a product to a result whose rows are padded to a multiple of [`OVERHANG`].
pub type AddProduct<T> = fn(Product<T>, &mut [T]);

/// The routine for `T`, if there is one.
pub fn tuned<T: 'static>() -> Option<AddProduct<T>> {
    let known: &dyn Any = if const { size_of::<T>() == 4 } {
        &(add::<f32> as AddProduct<f32>)
    } else {
        &(add::<f64> as AddProduct<f64>)
    };
    known.downcast_ref().copied()
}

fn add<T: Real>(product: Product<T>, out: &mut [T]) {
    // SAFETY: `simd()` names only instructions that the processor has.
    unsafe {
        match simd() {
            Simd::Avx512 if const { !cfg!(debug_assertions) } => {
                add_with::<T::Avx512>(product, out)
            }
            Simd::Avx512 | Simd::Avx2 => add_with::<T::Avx2>(product, out),
            Simd::Portable => add_with::<T::Portable>(product, out),
        }
    }
}

/// # Safety
/// The processor has the instructions of `V`.
unsafe fn add_with<V: Lanes>(product: Product<V::Real>, out: &mut [V::Real]) {
    let Product { a, b, rows, steps, columns, mut next } = product;
    let (Some(last_row), false) = (rows.iter().max(), steps.is_empty()) else { return };
    let last = steps.iter().fold([0, 0], |last, step| [last[0].max(step[0]), last[1].max(step[1])]);
    let pitch = columns.checked_next_multiple_of(OVERHANG).unwrap();
    assert!(last_row.saturating_add(last[0]) < a.len() && last[1].saturating_add(pitch) <= b.len());
    assert!(rows.len().checked_mul(pitch) == Some(out.len()) && OVERHANG.is_multiple_of(V::LEN));
    for left in (0..columns).step_by(WIDTH) {
        for steps in steps.chunks(DEPTH) {
            let mut top = 0;
            while top < rows.len() {
                // Eight rows go faster as four and four than as six and two.
                let height = [0, 1, 1, 3, 4, 5, 6, 4, 4, 6][(rows.len() - top).min(9)];
                let (rows, columns) = (&rows[top..top + height], WIDTH.min(columns - left));
                let mut strip = Product { a, b: &b[left..], rows, steps, columns, next };
                let mut out = out[top * pitch + left..].as_mut_ptr();
                // SAFETY: the caller vouches for `V`, and the assertions cover every offset.
                unsafe {
                    V::enable(
                        #[inline(always)]
                        || match height {
                            1 => strip.across::<V, 1>(&mut out, pitch),
                            3 | 4 => strip.across::<V, 4>(&mut out, pitch),
                            _ => strip.across::<V, 6>(&mut out, pitch),
                        },
                    )
                };
                (top, next) = (top + height, strip.next);
            }
        }
    }
}

impl<T: Real> Product<'_, T> {
    /// Does a strip of 1 to `R` rows, in the widest tiles that the registers hold.
    ///
    /// # Safety
    /// The processor has the instructions of `V`. Every offset is in bounds, and so are `out`'s
    /// rows, with the columns rounded up to whole registers.
    #[inline(always)]
    unsafe fn across<V: Lanes<Real = T>, const R: usize>(
        &mut self,
        out: &mut *mut T,
        pitch: usize,
    ) {
        // SAFETY: passed on from the caller.
        unsafe {
            if const { V::PER_TILE == 4 || R == 1 } {
                self.tiles::<V, R, 4>(out, pitch);
            }
            self.tiles::<V, R, 2>(out, pitch);
            self.tiles::<V, R, 1>(out, pitch);
        }
    }

    /// Takes tiles off the front of the strip for as long as they are `W` registers wide. Spare
    /// rows repeat the last one, and are not stored. Its safety is that of [`Self::across`].
    #[inline(always)]
    #[allow(clippy::needless_range_loop)] // Loops over constant ranges are sure to be unrolled.
    unsafe fn tiles<V: Lanes<Real = T>, const R: usize, const W: usize>(
        &mut self,
        out: &mut *mut T,
        pitch: usize,
    ) {
        let mut a = [self.a.as_ptr(); R];
        for i in 0..R {
            a[i] = a[i].wrapping_add(self.rows[i.min(self.rows.len() - 1)]);
        }
        while self.columns > (W - 1) * V::LEN {
            for next in &mut self.next {
                let (now, later) = next.split_at(next.len().min(128));
                now.iter().step_by(16).for_each(|value| prefetch(value));
                *next = later;
            }
            // SAFETY: the caller vouches for the instructions, and for `W` more registers of columns.
            unsafe {
                let zero = V::splat(T::default());
                let mut sums = [[zero; W]; R];
                for &[p, q] in self.steps {
                    let mut b = [zero; W];
                    for w in 0..W {
                        b[w] = V::load(self.b.as_ptr().add(q + w * V::LEN));
                    }
                    for i in 0..R {
                        let a = V::splat(*a[i].add(p));
                        for w in 0..W {
                            sums[i][w] = a.mul_add(b[w], sums[i][w]);
                        }
                    }
                }
                for i in 0..R {
                    for w in 0..W {
                        if i < self.rows.len() {
                            let out = out.add(i * pitch + w * V::LEN);
                            sums[i][w].add(V::load(out)).store(out);
                        }
                    }
                }
            }
            (self.b, *out) = (&self.b[W * V::LEN..], out.wrapping_add(W * V::LEN));
            self.columns = self.columns.saturating_sub(W * V::LEN);
        }
    }
}
