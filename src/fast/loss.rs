//! The logarithm in the binary cross-entropy, with no call for each element.

use super::only_f32;
use crate::array::Array;
use crate::number::Element;

/// ln(1 + u) for u = e^−|x|. It is 2·atanh(s) with s = u / (2 + u) ≤ ⅓, whose series is short.
pub fn softplus_tail<T: Element>(x: &Array<T>) -> Option<Array<T>> {
    only_f32([x], |[x]| {
        x.map(|x| -x.abs()).exp().map(|u| {
            let ratio = u / (2.0 + u);
            // The floor changes no result, and keeps the square from the slow subnormal numbers.
            let square = ratio.max(1e-6) * ratio.max(1e-6);
            let odd = [13.0, 11.0, 9.0, 7.0, 5.0, 3.0, 1.0];
            ratio * odd.iter().fold(0.0, |sum, n| sum * square + 2.0 / n)
        })
    })
}
