//! The span of some vectors, by Gram-Schmidt.

use crate::array::Array;

/// Unit vectors at right angles to each other.
pub struct Span(Vec<Array<f64>>);

impl Span {
    /// The span of these vectors. What is no more than noise adds nothing to it.
    #[inline]
    pub fn new(vectors: &[Array<f64>]) -> Self {
        let mut rest = Vec::from_iter(vectors.iter().map(|vector| (norm(vector), vector.clone())));
        let noise = 1e-8 + 1e-7 * rest.iter().map(|(size, _)| *size).fold(0.0, f64::max);
        let mut basis = Vec::new();
        loop {
            // Taking the longest first magnifies the noise least.
            rest.retain(|(size, _)| *size > noise);
            rest.sort_by(|a, b| a.0.total_cmp(&b.0));
            let Some((size, longest)) = rest.pop() else { return Self(basis) };
            let unit = longest / size;
            for (size, vector) in &mut rest {
                if remove_along(&unit, vector) {
                    *size = norm(vector);
                }
            }
            basis.push(unit);
        }
    }

    /// The number of independent directions.
    #[inline]
    pub fn rank(&self) -> usize {
        self.0.len()
    }

    /// The part of `vector` that is at right angles to the span.
    #[inline]
    pub fn remove_from(&self, vector: &Array<f64>) -> Array<f64> {
        let mut rest = vector.clone();
        self.0.iter().for_each(|unit| _ = remove_along(unit, &mut rest));
        rest
    }
}

/// Returns whether `vector` had any part along `unit`.
#[inline]
fn remove_along(unit: &Array<f64>, vector: &mut Array<f64>) -> bool {
    let part = dot(vector, unit);
    if part != 0.0 {
        vector.add_(unit, -part);
    }
    part != 0.0
}

/// An array shaped as `like`, with 1 as its `k`th element and 0 elsewhere.
#[inline]
pub fn unit(like: &Array<f64>, k: usize) -> Array<f64> {
    let mut unit = like.zeros_like();
    unit.as_mut_slice()[k] = 1.0;
    unit
}

#[inline]
pub fn dot(a: &Array<f64>, b: &Array<f64>) -> f64 {
    let (a, b) = (a.contiguous(), b.contiguous());
    a.values().iter().zip(b.values()).map(|(a, b)| a * b).sum()
}

#[inline]
pub fn norm(a: &Array<f64>) -> f64 {
    dot(a, a).sqrt()
}
