//! `exp`, `tanh`, `sigmoid` and `erf` for f32, without calls or branches, so that a loop over them
//! vectorises. They use fused multiply-adds where the processor has them, which doubles their speed.

use std::f32::consts::LOG2_E;

use super::loops::dispatched;
use super::settings::{Simd, simd};

/// ln 2 in two parts. The first has so few bits that multiplying it by an exponent is exact.
const LN_2_HIGH: f32 = 355.0 / 512.0;
const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
/// Floats of this size are one apart, so adding it rounds to a whole number, left in the low bits.
const ROUNDER: f32 = (3 << 22) as f32;

/// Whether every processor that this build can run on has a fused multiply-add. Without one,
/// `f32::mul_add` is a slow call into the C library.
const ALWAYS_FUSED: bool = cfg!(any(target_arch = "aarch64", target_feature = "fma"));

/// Least-squares fits at Chebyshev points, lowest power first: erf(x)/x − 1 in x², for x up to 1,
/// and ln(1 − erf x) in x − 1, for x from 1 to 4, weighted by 1 − erf x.
const ERF_NEAR: [f32; 7] =
    [0.12837917, -0.37612626, 0.11283597, -0.026854325, 0.005189304, -0.0008018782, 7.882255e-5];
const ERF_FAR: [f32; 7] =
    [-1.8496056, -2.6389668, -0.8431178, -0.041503083, 0.009895299, -0.0018296656, 0.00018655887];

type Fused = Math<true>;
type Baseline = Math<ALWAYS_FUSED>;

/// Sets `out[i]` to `exp(values[i] - shift)`.
pub fn exp_into(values: &[f32], shift: f32, out: &mut [f32]) {
    each(values, out, move |x| Fused::exp(x - shift), move |x| Baseline::exp(x - shift));
}

/// Sets `out[i]` to `tanh(values[i])`.
pub fn tanh_into(values: &[f32], out: &mut [f32]) {
    each(values, out, Fused::tanh, Baseline::tanh);
}

/// Sets `out[i]` to `sigmoid(values[i])`.
pub fn sigmoid_into(values: &[f32], out: &mut [f32]) {
    each(values, out, Fused::sigmoid, Baseline::sigmoid);
}

/// Sets `out[i]` to `erf(values[i])`.
pub fn erf_into(values: &[f32], out: &mut [f32]) {
    each(values, out, Fused::erf, Baseline::erf);
}

#[inline(always)]
fn each(values: &[f32], out: &mut [f32], fused: impl Fn(f32) -> f32, plain: impl Fn(f32) -> f32) {
    let pairs = out.iter_mut().zip(values);
    if simd() == Simd::Portable {
        return pairs.for_each(|(out, &x)| *out = plain(x));
    }
    dispatched(
        #[inline(always)]
        move || {
            for (out, &x) in pairs {
                *out = fused(x);
            }
        },
    );
}

struct Math<const FUSED: bool>;

impl<const FUSED: bool> Math<FUSED> {
    #[inline(always)]
    fn mul_add(a: f32, b: f32, c: f32) -> f32 {
        if FUSED { a.mul_add(b, c) } else { a * b + c }
    }

    /// Splits x into n·ln 2 + r with |r| ≤ ½ ln 2, so that eˣ = 2ⁿ·eʳ. Returns n and eʳ − 1.
    #[inline(always)]
    fn split(x: f32) -> (i32, f32) {
        let shifted = Self::mul_add(x, LOG2_E, ROUNDER);
        let n = shifted - ROUNDER;
        let r = Self::mul_add(n, -LN_2_LOW, Self::mul_add(n, -LN_2_HIGH, x));
        // Taylor's series to r⁷; the next term is below 2⁻²⁷. Pairs of terms run side by side.
        let terms_2_3 = Self::mul_add(r, 1.0 / 6.0, 1.0 / 2.0);
        let terms_4_5 = Self::mul_add(r, 1.0 / 120.0, 1.0 / 24.0);
        let terms_6_7 = Self::mul_add(r, 1.0 / 5040.0, 1.0 / 720.0);
        let rest = Self::mul_add(r * r, Self::mul_add(r * r, terms_6_7, terms_4_5), terms_2_3);
        (shifted.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32, Self::mul_add(r * r, rest, r))
    }

    #[inline(always)]
    fn exp(x: f32) -> f32 {
        // An underflow stalls some processors, and masked attention is full of −∞: steer round it.
        let vanishes = x < -104.0;
        let x = if vanishes { 0.0 } else { x };
        let (n, series) = Self::split(if x > 89.0 { 89.0 } else { x });
        // At both ends of the range 2ⁿ is no normal float, but its two halves are.
        let (half, other_half) = (two_to_the(n >> 1), two_to_the(n - (n >> 1)));
        if vanishes { 0.0 } else { Self::mul_add(series, half, half) * other_half }
    }

    #[inline(always)]
    fn sigmoid(x: f32) -> f32 {
        let small = Self::exp(-x.abs());
        (if x < 0.0 { small } else { 1.0 }) / (1.0 + small)
    }

    #[inline(always)]
    fn polynomial(x: f32, [a, b, c, d, e, f, g]: [f32; 7]) -> f32 {
        let high = Self::mul_add(x, Self::mul_add(x, Self::mul_add(x, g, f), e), d);
        Self::mul_add(x, Self::mul_add(x, Self::mul_add(x, high, c), b), a)
    }

    /// Beyond 4, erf rounds to 1.
    #[inline(always)]
    fn erf(x: f32) -> f32 {
        let size = if x.abs() > 4.0 { 4.0 } else { x.abs() };
        let near = Self::mul_add(size, Self::polynomial(size * size, ERF_NEAR), size);
        let (n, series) = Self::split(Self::polynomial(size - 1.0, ERF_FAR));
        let far = 1.0 - Self::mul_add(two_to_the(n), series, two_to_the(n));
        (if size < 1.0 { near } else { far }).copysign(x)
    }

    /// tanh x = m / (m + 2) with m = e²ˣ − 1, found without subtracting two numbers near 1.
    #[inline(always)]
    fn tanh(x: f32) -> f32 {
        let size = if x.abs() > 10.0 { 10.0 } else { x.abs() };
        let (n, series) = Self::split(2.0 * size);
        let m = Self::mul_add(two_to_the(n), series, two_to_the(n) - 1.0);
        (m / (m + 2.0)).copysign(x)
    }
}

#[inline(always)]
fn two_to_the(n: i32) -> f32 {
    f32::from_bits((n.wrapping_add(127) as u32) << 23)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The largest distance, counted in floats, of either form from std's f64 result rounded to f32.
    fn worst_ulps(
        single: fn(f32) -> f32,
        slice: fn(&[f32], &mut [f32]),
        exact: fn(f64) -> f64,
        step: usize,
    ) -> u32 {
        let edges = [0.0, 1e-45, f32::MIN_POSITIVE, 88.72283, 88.72284, 103.97, f32::INFINITY];
        let all = (0..=u32::MAX).step_by(step).map(f32::from_bits);
        let mut inputs = edges.into_iter().chain(edges.map(|x| -x)).chain(all).peekable();
        let (mut out, mut worst) = ([0.0; 1001], 0);
        while inputs.peek().is_some() {
            let batch: Vec<f32> = inputs.by_ref().take(out.len()).collect();
            slice(&batch, &mut out);
            for (x, in_slice) in batch.into_iter().zip(out) {
                let want = exact(x.into()) as f32;
                for got in [single(x), in_slice] {
                    assert_eq!(
                        (got.is_nan(), got.is_infinite()),
                        (want.is_nan(), want.is_infinite()),
                        "{x}"
                    );
                    worst = worst.max(if want.is_nan() {
                        0
                    } else {
                        got.to_bits().abs_diff(want.to_bits())
                    });
                }
            }
        }
        worst
    }

    fn assert_accurate(step: usize) {
        let exp =
            worst_ulps(Baseline::exp, |values, out| exp_into(values, 0.0, out), f64::exp, step);
        let tanh = worst_ulps(Baseline::tanh, tanh_into, f64::tanh, step);
        println!("worst error: exp {exp} ULP, tanh {tanh} ULP");
        assert!(exp <= 1 && tanh <= 2);
    }

    #[test]
    fn accurate_across_the_range() {
        assert_accurate(4099);
    }

    #[test]
    #[ignore = "tries all 2³² floats, which takes minutes"]
    fn accurate_on_every_float() {
        assert_accurate(1);
    }
}
