//! matmul, linear and einsum. For out = x·y, the gradients are g·yᵀ and xᵀ·g.

use ndgrad::nn;

use super::*;

const G: [[f32; 2]; 2] = [[1.0, 2.0], [0.0, -1.0]];

fn squares() -> (Tensor, Tensor) {
    (leaf([[1.0, 2.0], [3.0, 4.0]]), leaf([[5.0, 6.0], [7.0, 8.0]]))
}

#[test]
fn matrix_by_matrix() {
    let (x, y) = squares();
    back(x.matmul(&y), [[19.0, 22.0], [43.0, 50.0]], G);
    assert_grad(&x, [[17.0, 23.0], [-6.0, -8.0]]); // 5+12, 7+16; −6, −8
    assert_grad(&y, [[1.0, -1.0], [2.0, 0.0]]); // 1, 2−3; 2, 4−4
}

#[test]
fn matrix_by_vector() {
    let (x, v) = (squares().0, leaf([5.0, 6.0]));
    back(x.matmul(&v), [17.0, 39.0], [1.0, 10.0]);
    assert_grad(&x, [[5.0, 6.0], [50.0, 60.0]]); // gᵢ·vⱼ
    assert_grad(&v, [31.0, 42.0]); // 1+30, 2+40
}

#[test]
fn vector_by_matrix() {
    let (v, y) = (leaf([5.0, 6.0]), squares().0);
    back(v.matmul(&y), [23.0, 34.0], [1.0, 10.0]);
    assert_grad(&v, [21.0, 43.0]); // 1+20, 3+40
    assert_grad(&y, [[5.0, 50.0], [6.0, 60.0]]); // vᵢ·gⱼ
}

#[test]
fn vector_by_vector() {
    let (u, v) = (leaf([1.0, 2.0]), leaf([5.0, 6.0]));
    back(u.matmul(&v), 17.0, 3.0);
    assert_grad(&u, [15.0, 18.0]); // g·v
    assert_grad(&v, [3.0, 6.0]); // g·u
}

#[test]
fn batches_that_broadcast() {
    // Two rows, each against two columns: four dot products, out[a, b] = x[a]·y[b].
    let (x, y) = (leaf([[[[1.0, 2.0]]], [[[3.0, 4.0]]]]), leaf([[[5.0], [7.0]], [[6.0], [8.0]]]));
    back(x.matmul(&y).reshape([2, 2]), [[19.0, 22.0], [43.0, 50.0]], G);
    assert_grad(&x, [[[[17.0, 23.0]]], [[[-6.0, -8.0]]]]); // Σ_b g[a, b]·y[b]
    assert_grad(&y, [[[1.0], [2.0]], [[-1.0], [0.0]]]); // Σ_a g[a, b]·x[a]
}

#[test]
fn linear() {
    // out = x·wᵀ + b.
    let ((x, w), b) = (squares(), leaf([100.0, 200.0]));
    back(nn::linear(&x, &w, Some(&b)), [[117.0, 223.0], [139.0, 253.0]], [[1.0, 2.0], [0.0, 3.0]]);
    assert_grad(&x, [[19.0, 22.0], [21.0, 24.0]]); // g·w: 5+14, 6+16; 21, 24
    assert_grad(&w, [[1.0, 2.0], [11.0, 16.0]]); // gᵀ·x: 1, 2; 2+9, 4+12
    assert_grad(&b, [1.0, 5.0]); // The sums of g's columns.
}

#[test]
fn linear_of_a_vector() {
    let (x, w) = (leaf([1.0, 2.0]), squares().1);
    back(nn::linear(&x, &w, None), [17.0, 23.0], [1.0, 10.0]);
    assert_grad(&x, [75.0, 86.0]); // 5+70, 6+80
    assert_grad(&w, [[1.0, 2.0], [10.0, 20.0]]); // gᵢ·xⱼ
}

#[test]
fn einsum() {
    // The transpose of x·y, so with Gᵀ sent back this is `matrix_by_matrix` again.
    let (x, y) = squares();
    let g = [[1.0, 0.0], [2.0, -1.0]];
    back(Tensor::einsum("ij,jk->ki", [&x, &y]), [[19.0, 43.0], [22.0, 50.0]], g);
    assert_grad(&x, [[17.0, 23.0], [-6.0, -8.0]]);
    assert_grad(&y, [[1.0, -1.0], [2.0, 0.0]]);
}

#[test]
fn einsum_of_a_diagonal() {
    let (x, v) = (squares().0, leaf([5.0, 6.0]));
    back(Tensor::einsum("ii,i->i", [&x, &v]), [5.0, 24.0], [2.0, 3.0]);
    assert_grad(&x, [[10.0, 0.0], [0.0, 18.0]]); // gᵢ·vᵢ
    assert_grad(&v, [2.0, 12.0]); // gᵢ·xᵢᵢ
}
