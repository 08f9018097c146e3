//! From batches of matrices to the tuned product.

use super::on;
use crate::array::{Array, Layout};
use crate::float::Float;
use crate::kernel::matmul::{Matrix, Onto, tuned};
use crate::kernel::{self, Buffer};

/// `a` and `b` have the same batch axes.
pub fn matmul<T: Float>(a: &Array<T>, b: &Array<T>, shape: &[usize]) -> Option<Array<T>> {
    on()?;
    product(a, b, Onto::Zero, shape)
}

/// The product starts from the bias, which saves a pass over the result.
#[track_caller]
pub fn linear<T: Float>(
    x: &Array<T>,
    weight: &Array<T>,
    bias: Option<&Array<T>>,
) -> Option<Array<T>> {
    on()?;
    let ((a, b, shape), bias) = (x.lined_up_with(&weight.t()), bias.map(Array::contiguous));
    product(&a, &b, bias.as_ref().map_or(Onto::Zero, |row| Onto::Row(row.values())), &shape)
}

fn product<T: Float>(
    a: &Array<T>,
    b: &Array<T>,
    onto: Onto<T>,
    shape: &[usize],
) -> Option<Array<T>> {
    let multiply = tuned()?;
    let (batch, &[m, k]) = a.shape().split_last_chunk()?;
    let is_one_matrix = b.strides()[..batch.len()].iter().all(|&stride| stride == 0);
    let mut out = Buffer::stale(shape.iter().product());
    if a.is_empty() || b.is_empty() {
        onto.write(&mut out);
    } else if batch.is_empty() {
        multiply(matrix_at(a, a.layout.offset), matrix_at(b, b.layout.offset), onto, &mut out);
    } else if let (Some(rows), true) = (a.as_slice(), is_one_matrix) {
        // A dense batch times one matrix is one tall product.
        let tall = Matrix::dense(rows, [rows.len() / k, k]);
        multiply(tall, matrix_at(b, b.layout.offset), onto, &mut out);
    } else {
        let [a_starts, b_starts] = [a, b].map(|x| Layout {
            shape: batch.into(),
            strides: x.strides()[..batch.len()].into(),
            offset: x.layout.offset,
        });
        let starts = a_starts.positions().zip(b_starts.positions());
        let work = out.len().saturating_mul(k) / 16;
        kernel::for_each(work, out.chunks_mut(m * b.size(-1)).zip(starts), |(out, (i, j))| {
            multiply(matrix_at(a, i), matrix_at(b, j), onto, out);
        });
    }
    Some(Array::from_buffer(out, shape))
}

fn matrix_at<T>(x: &Array<T>, start: usize) -> Matrix<'_, T> {
    let last_two = |values: &[usize]| *values.last_chunk().expect("there are two axes");
    Matrix {
        values: &x.buffer[start..],
        shape: last_two(x.shape()),
        strides: last_two(x.strides()),
    }
}
