//! The span of some vectors, by Gram-Schmidt.

use crate::array::Array;

/// Unit vectors at right angles to each other.
pub struct Span(Vec<Array<f64>>);

impl Span {
    /// The span of these vectors. What is no more than noise adds nothing to it.
    pub fn new(mut rest: Vec<Array<f64>>) -> Self {
        let noise = 1e-8 + 1e-7 * rest.iter().map(norm).fold(0.0, f64::max);
        let mut basis = Vec::new();
        // Taking the longest first magnifies the noise least.
        while let Some((size, longest)) =
            rest.iter().map(|row| (norm(row), row)).max_by(|a, b| a.0.total_cmp(&b.0))
            && size > noise
        {
            let unit = longest / size;
            rest.iter_mut().for_each(|row| *row = without(row, &unit));
            basis.push(unit);
        }
        Self(basis)
    }

    /// The number of independent directions.
    pub fn rank(&self) -> usize {
        self.0.len()
    }

    /// The part of `vector` that is at right angles to the span.
    pub fn remove_from(&self, vector: &Array<f64>) -> Array<f64> {
        self.0.iter().fold(vector.clone(), |rest, unit| without(&rest, unit))
    }
}

fn without(vector: &Array<f64>, unit: &Array<f64>) -> Array<f64> {
    vector - unit * dot(vector, unit)
}

pub fn rows(matrix: &Array<f64>) -> impl Iterator<Item = Array<f64>> {
    (0..matrix.size(0)).map(|i| matrix.select(0, i))
}

pub fn dot(a: &Array<f64>, b: &Array<f64>) -> f64 {
    (a * b).sum().item()
}

pub fn norm(a: &Array<f64>) -> f64 {
    dot(a, a).sqrt()
}
