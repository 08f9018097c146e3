//! Vector registers behind one trait, so that the loops are written once for all of them.

use std::cell::RefCell;
use std::ops::{Add, Mul};
use std::thread::LocalKey;

use crate::kernel::Plain;

/// f32 or f64, and the registers that hold it.
pub trait Real: Plain + Add<Output = Self> + Mul<Output = Self> {
    type Portable: Lanes<Real = Self>;
    type Avx2: Lanes<Real = Self>;
    type Avx512: Lanes<Real = Self>;

    /// This thread's room for packed blocks.
    const SCRATCH: &'static LocalKey<RefCell<Vec<Self>>>;
}

/// `LEN` numbers that one instruction works on.
///
/// # Safety
/// Every method needs the processor to have the type's instructions. `load` and `store` also
/// need `LEN` values in bounds at the pointer.
pub trait Lanes: Copy {
    type Real: Real;
    const LEN: usize;
    /// How many registers wide a tile is, 2 or 4: as many as leave room for its six rows.
    const PER_TILE: usize;

    unsafe fn splat(x: Self::Real) -> Self;
    unsafe fn load(from: *const Self::Real) -> Self;
    unsafe fn store(self, to: *mut Self::Real);
    unsafe fn add(self, other: Self) -> Self;
    unsafe fn mul_add(self, b: Self, c: Self) -> Self;
    /// Runs `work`, compiled with the type's instructions.
    unsafe fn enable(work: impl FnOnce());
}

/// Plain arrays, which the compiler maps onto whatever registers the target has. They multiply
/// and add apart, since without the instruction `mul_add` is a slow call into the C library.
#[derive(Clone, Copy)]
#[cfg_attr(target_arch = "aarch64", allow(dead_code))]
pub struct Portable<T, const LEN: usize, const PER_TILE: usize>([T; LEN]);

impl<T: Real, const LEN: usize, const PER_TILE: usize> Lanes for Portable<T, LEN, PER_TILE> {
    type Real = T;
    const LEN: usize = LEN;
    const PER_TILE: usize = PER_TILE;

    #[inline(always)]
    unsafe fn splat(x: T) -> Self {
        Self([x; LEN])
    }
    #[inline(always)]
    unsafe fn load(from: *const T) -> Self {
        // SAFETY: the caller vouches for `LEN` values.
        Self(unsafe { from.cast::<[T; LEN]>().read() })
    }
    #[inline(always)]
    unsafe fn store(self, to: *mut T) {
        // SAFETY: the caller vouches for `LEN` values.
        unsafe { to.cast::<[T; LEN]>().write(self.0) }
    }
    #[inline(always)]
    unsafe fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] + other.0[i]))
    }
    #[inline(always)]
    unsafe fn mul_add(self, b: Self, c: Self) -> Self {
        Self(std::array::from_fn(|i| self.0[i] * b.0[i] + c.0[i]))
    }
    #[inline(never)]
    unsafe fn enable(work: impl FnOnce()) {
        work();
    }
}

macro_rules! real {
    ($real:ty, $scratch:ident, $len:literal, $neon:ident, $avx2:ident, $avx512:ident) => {
        thread_local!(static $scratch: RefCell<Vec<$real>> = const { RefCell::new(Vec::new()) });

        impl Real for $real {
            #[cfg(target_arch = "aarch64")]
            type Portable = std::arch::aarch64::$neon;
            #[cfg(not(target_arch = "aarch64"))]
            type Portable = Portable<$real, $len, 2>;
            #[cfg(target_arch = "x86_64")]
            type Avx2 = std::arch::x86_64::$avx2;
            #[cfg(target_arch = "x86_64")]
            type Avx512 = std::arch::x86_64::$avx512;
            #[cfg(not(target_arch = "x86_64"))]
            type Avx2 = Self::Portable;
            #[cfg(not(target_arch = "x86_64"))]
            type Avx512 = Self::Portable;

            const SCRATCH: &'static LocalKey<RefCell<Vec<Self>>> = &$scratch;
        }
    };
}
real!(f32, SCRATCH_F32, 4, float32x4_t, __m256, __m512);
real!(f64, SCRATCH_F64, 2, float64x2_t, __m256d, __m512d);

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! lanes {
    ($register:ty, $real:ty, $per_tile:literal, $features:literal:
     $splat:ident $load:ident $store:ident $add:ident $mul_add:ident) => {
        impl Lanes for $register {
            type Real = $real;
            const LEN: usize = size_of::<$register>() / size_of::<$real>();
            const PER_TILE: usize = $per_tile;

            #[inline(always)]
            unsafe fn splat(x: $real) -> Self {
                // SAFETY: the caller vouches for the instruction.
                unsafe { $splat(x) }
            }
            #[inline(always)]
            unsafe fn load(from: *const $real) -> Self {
                // SAFETY: the caller vouches for the instruction and the bounds.
                unsafe { $load(from) }
            }
            #[inline(always)]
            unsafe fn store(self, to: *mut $real) {
                // SAFETY: the caller vouches for the instruction and the bounds.
                unsafe { $store(to, self) }
            }
            #[inline(always)]
            unsafe fn add(self, other: Self) -> Self {
                // SAFETY: the caller vouches for the instruction.
                unsafe { $add(self, other) }
            }
            #[inline(always)]
            unsafe fn mul_add(self, b: Self, c: Self) -> Self {
                // SAFETY: the caller vouches for the instruction.
                unsafe { $mul_add(self, b, c) }
            }
            #[target_feature(enable = $features)]
            unsafe fn enable(work: impl FnOnce()) {
                work();
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use super::Lanes;
    use std::arch::x86_64::*;

    lanes!(__m256, f32, 2, "avx2,fma":
        _mm256_set1_ps _mm256_loadu_ps _mm256_storeu_ps _mm256_add_ps _mm256_fmadd_ps);
    lanes!(__m256d, f64, 2, "avx2,fma":
        _mm256_set1_pd _mm256_loadu_pd _mm256_storeu_pd _mm256_add_pd _mm256_fmadd_pd);
    lanes!(__m512, f32, 4, "avx512f,avx2,fma":
        _mm512_set1_ps _mm512_loadu_ps _mm512_storeu_ps _mm512_add_ps _mm512_fmadd_ps);
    lanes!(__m512d, f64, 4, "avx512f,avx2,fma":
        _mm512_set1_pd _mm512_loadu_pd _mm512_storeu_pd _mm512_add_pd _mm512_fmadd_pd);
}

/// Every 64-bit Arm has these registers, so they are its portable ones. The compiler would
/// vectorise plain arrays for the full tile, but not for all of the narrower ones.
#[cfg(target_arch = "aarch64")]
mod arm {
    use super::Lanes;
    use std::arch::aarch64::*;

    #[inline]
    #[target_feature(enable = "neon")]
    fn mul_add_f32(a: float32x4_t, b: float32x4_t, c: float32x4_t) -> float32x4_t {
        vfmaq_f32(c, a, b)
    }

    #[inline]
    #[target_feature(enable = "neon")]
    fn mul_add_f64(a: float64x2_t, b: float64x2_t, c: float64x2_t) -> float64x2_t {
        vfmaq_f64(c, a, b)
    }

    lanes!(float32x4_t, f32, 4, "neon": vdupq_n_f32 vld1q_f32 vst1q_f32 vaddq_f32 mul_add_f32);
    lanes!(float64x2_t, f64, 4, "neon": vdupq_n_f64 vld1q_f64 vst1q_f64 vaddq_f64 mul_add_f64);
}

/// Asks for the cache line at `address` ahead of its use. Any address is allowed.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}
