//! `exp` and `tanh` for f32, without calls or branches, so that a loop over them vectorises.
//!
//! Neither uses a fused multiply-add, so every processor gives the same bits.

use std::f32::consts::LOG2_E;

/// ln 2 in two parts. The first has so few bits that multiplying it by an exponent is exact.
const LN_2_HIGH: f32 = 355.0 / 512.0;
const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
/// Floats of this size are one apart, so adding it rounds to a whole number, left in the low bits.
const ROUNDER: f32 = (3 << 22) as f32;

/// Splits x into n·ln 2 + r with |r| ≤ ½ ln 2, so that eˣ = 2ⁿ·eʳ. Returns n and eʳ − 1.
#[inline(always)]
fn split(x: f32) -> (i32, f32) {
    let shifted = x * LOG2_E + ROUNDER;
    let n = shifted - ROUNDER;
    let r = (x - n * LN_2_HIGH) - n * LN_2_LOW;
    // Taylor's series to r⁷; the next term is below 2⁻²⁷. Pairs of terms run side by side.
    let r2 = r * r;
    let high = (1.0 / 24.0 + r * (1.0 / 120.0)) + r2 * (1.0 / 720.0 + r * (1.0 / 5040.0));
    let series = r + r2 * ((0.5 + r * (1.0 / 6.0)) + r2 * high);
    (shifted.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32, series)
}

#[inline(always)]
fn two_to_the(n: i32) -> f32 {
    f32::from_bits((n.wrapping_add(127) as u32) << 23)
}

#[inline(always)]
pub fn exp(x: f32) -> f32 {
    // An underflow stalls some processors, and masked attention is full of −∞: steer round it.
    let vanishes = x < -104.0;
    let x = if vanishes { 0.0 } else { x };
    let (n, series) = split(if x > 89.0 { 89.0 } else { x });
    // At both ends of the range 2ⁿ is no normal float, but its two halves are.
    let y = (1.0 + series) * two_to_the(n >> 1) * two_to_the(n - (n >> 1));
    if vanishes { 0.0 } else { y }
}

/// tanh x = m / (m + 2) with m = e²ˣ − 1, found without subtracting two numbers near 1.
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    let size = if x.abs() > 10.0 { 10.0 } else { x.abs() };
    let (n, series) = split(2.0 * size);
    let m = two_to_the(n) * series + (two_to_the(n) - 1.0);
    (m / (m + 2.0)).copysign(x)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The largest distance, counted in floats, from std's f64 result rounded to f32.
    fn worst_ulps(ours: fn(f32) -> f32, exact: fn(f64) -> f64, step: usize) -> u32 {
        let edges = [0.0, 1e-45, f32::MIN_POSITIVE, 88.72283, 88.72284, 103.97, f32::INFINITY];
        let inputs = (0..=u32::MAX).step_by(step).map(f32::from_bits);
        let distance = |x: f32| {
            let (got, want) = (ours(x), exact(x.into()) as f32);
            assert_eq!(
                (got.is_nan(), got.is_infinite()),
                (want.is_nan(), want.is_infinite()),
                "{x}"
            );
            if want.is_nan() { 0 } else { got.to_bits().abs_diff(want.to_bits()) }
        };
        inputs.chain(edges).chain(edges.map(|x| -x)).map(distance).max().unwrap()
    }

    fn assert_accurate(step: usize) {
        let (exp, tanh) = (worst_ulps(exp, f64::exp, step), worst_ulps(tanh, f64::tanh, step));
        println!("worst error: exp {exp} ULP, tanh {tanh} ULP");
        assert!(exp <= 1 && tanh <= 3);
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
