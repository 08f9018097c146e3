//! From batches of matrices to the tuned product.

use super::on;
use crate::array::{Array, Layout};
use crate::kernel::matmul::{Matrix, Onto, tuned};
use crate::kernel::{self, Buffer};
use crate::number::Float;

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

/// `total += a·b` for matrices, with no array for the product.
pub fn add_product<T: Float>(total: &mut Array<T>, a: &Array<T>, b: &Array<T>) -> Option<()> {
    on()?;
    let multiply = tuned().filter(|_| !a.is_empty() && !b.is_empty())?;
    let [a, b] = [a, b].map(|x| matrix_at(x, x.layout.offset));
    multiply(a, b, Onto::Output, total.as_mut_slice());
    Some(())
}

/// Σᵢ aᵢ·bᵢ is one product: of the aᵢ side by side, and the bᵢ one above another. That may copy
/// the operands, so it is declined if the separate products are smaller than they are.
pub fn summed_product<T: Float>(a: &Array<T>, b: &Array<T>, shape: &[usize]) -> Option<Array<T>> {
    on().filter(|()| a.ndim().max(b.ndim()) > 2)?;
    let wide = a.lined_up_with(b).2;
    let (batch, padded) = (wide.len() - 2, [&vec![1; wide.len() - shape.len()], shape].concat());
    let summed = Vec::from_iter((0..batch).filter(|&axis| padded[axis] != wide[axis]));
    if summed.is_empty() || wide.iter().product::<usize>() <= a.len() + b.len() {
        return None;
    }
    let kept = Vec::from_iter((0..batch).filter(|axis| !summed.contains(axis)));
    // As `[kept…, summed × inner, outer]`, from `[batch…, inner, outer]`.
    let stacked = |x: &Array<T>| {
        let mut sizes = [&vec![1; wide.len() - x.ndim()], x.shape()].concat();
        summed.iter().for_each(|&axis| sizes[axis] = wide[axis]);
        let order = [&kept[..], &summed, &[batch, batch + 1]].concat();
        x.expand_to(&sizes).permute_to(&order).flatten(kept.len(), batch)
    };
    Some(stacked(&a.t()).t().matmul(&stacked(b)).reshape_to(shape))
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

pub fn matrix_at<T>(x: &Array<T>, start: usize) -> Matrix<'_, T> {
    let last_two = |values: &[usize]| *values.last_chunk().expect("there are two axes");
    Matrix {
        values: &x.buffer[start..],
        shape: last_two(x.shape()),
        strides: last_two(x.strides()),
    }
}
