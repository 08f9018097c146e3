//! Views, indexing and joining. Each element of g goes back to where its value came from; the
//! results that are checked first show where that is.

use super::*;

fn matrix() -> Tensor {
    leaf([[10.0, 20.0, 30.0], [40.0, 50.0, 60.0]])
}

#[test]
fn reshape() {
    let x = matrix();
    let g = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]];
    back(x.reshape([3, -1]), [[10.0, 20.0], [30.0, 40.0], [50.0, 60.0]], g);
    assert_grad(&x, [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
}

#[test]
fn transpose_and_contiguous() {
    let x = matrix();
    let g = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]];
    back(x.transpose(0, 1).contiguous(), [[10.0, 40.0], [20.0, 50.0], [30.0, 60.0]], g);
    assert_grad(&x, [[1.0, 3.0, 5.0], [2.0, 4.0, 6.0]]);
}

#[test]
fn flatten_of_a_transpose() {
    let x = matrix();
    let g = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
    back(x.t().flatten(0, 1), [10.0, 40.0, 20.0, 50.0, 30.0, 60.0], g);
    assert_grad(&x, [[1.0, 3.0, 5.0], [2.0, 4.0, 6.0]]);
}

#[test]
fn squeeze_and_unsqueeze() {
    let x = leaf([[10.0, 20.0]]);
    back(x.squeeze(0).unsqueeze(1), [[10.0], [20.0]], [[3.0], [5.0]]);
    assert_grad(&x, [[3.0, 5.0]]);
}

#[test]
fn permute() {
    // out[k, i, j] = x[i, j, k], so grad[i, j, k] = g[k, i, j]. On a cube, only the values can
    // tell the inverse permutation from the permutation itself.
    let x = leaf([[[10.0, 20.0], [30.0, 40.0]], [[50.0, 60.0], [70.0, 80.0]]]);
    let g = [[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]];
    back(x.permute([2, 0, 1]), [[[10.0, 30.0], [50.0, 70.0]], [[20.0, 40.0], [60.0, 80.0]]], g);
    assert_grad(&x, [[[1.0, 5.0], [2.0, 6.0]], [[3.0, 7.0], [4.0, 8.0]]]);
}

#[test]
fn expand() {
    let x = leaf([[10.0], [20.0]]);
    let g = [[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]];
    back(x.expand([2, -1, 2]), [[[10.0, 10.0], [20.0, 20.0]]; 2], g);
    assert_grad(&x, [[14.0], [22.0]]); // 1+2+5+6, 3+4+7+8
}

#[test]
fn flip() {
    let x = matrix();
    back(x.flip(1), [[30.0, 20.0, 10.0], [60.0, 50.0, 40.0]], [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    assert_grad(&x, [[3.0, 2.0, 1.0], [6.0, 5.0, 4.0]]);
}

#[test]
fn select() {
    let x = matrix();
    back(x.select(1, -1), [30.0, 60.0], [3.0, 5.0]);
    assert_grad(&x, [[0.0, 0.0, 3.0], [0.0, 0.0, 5.0]]);
}

#[test]
fn slice() {
    let x = matrix();
    back(x.slice(1, 1..), [[20.0, 30.0], [50.0, 60.0]], [[1.0, 2.0], [3.0, 4.0]]);
    assert_grad(&x, [[0.0, 1.0, 2.0], [0.0, 3.0, 4.0]]);
}

#[test]
fn slice_step() {
    let x = leaf([10.0, 20.0, 30.0, 40.0, 50.0, 60.0]);
    back(x.slice_step(0, 1..5, 2), [20.0, 40.0], [3.0, 5.0]);
    assert_grad(&x, [0.0, 3.0, 0.0, 5.0, 0.0, 0.0]);
}

#[test]
fn split() {
    let x = leaf([10.0, 20.0, 30.0]);
    let pieces = x.split(0, 2);
    back(&pieces[0] * &pieces[1], [300.0, 600.0], [3.0, 5.0]);
    assert_grad(&x, [90.0, 150.0, 130.0]); // 3·30, 5·30, 3·10 + 5·20
}

#[test]
fn getitem_by_integers() {
    let x = matrix();
    back(x.getitem([1, -3]), 40.0, 7.0);
    assert_grad(&x, [[0.0, 0.0, 0.0], [7.0, 0.0, 0.0]]);
}

#[test]
fn getitem_adds_up_repeats() {
    let x = leaf([10.0, 20.0, 30.0]);
    back(x.getitem(Array::from([2, 0, 2, 2])), [30.0, 10.0, 30.0, 30.0], [1.0, 2.0, 3.0, 4.0]);
    assert_grad(&x, [2.0, 0.0, 8.0]); // 2, none, 1+3+4
}

#[test]
fn getitem_by_two_arrays() {
    let (x, rows, columns) = (matrix(), Array::from([1, 0, 1]), Array::from([0, 2, 0]));
    back(x.getitem([&rows, &columns]), [40.0, 30.0, 40.0], [1.0, 2.0, 4.0]);
    assert_grad(&x, [[0.0, 0.0, 2.0], [5.0, 0.0, 0.0]]);
}

#[test]
fn take() {
    let (x, g) = (matrix(), [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    back(x.take(1, Array::from([2, 0, 2])), [[30.0, 10.0, 30.0], [60.0, 40.0, 60.0]], g);
    assert_grad(&x, [[2.0, 0.0, 4.0], [5.0, 0.0, 10.0]]); // The last column gets 1+3 and 4+6.
}

#[test]
fn gather() {
    let (x, index) = (matrix(), Array::from([[2, 0], [1, 1]]));
    back(x.gather(1, &index), [[30.0, 10.0], [50.0, 50.0]], [[1.0, 2.0], [3.0, 4.0]]);
    assert_grad(&x, [[2.0, 0.0, 1.0], [0.0, 7.0, 0.0]]);
}

#[test]
fn concat() {
    let (x, y) = (leaf([[10.0], [20.0]]), leaf([[30.0, 40.0], [50.0, 60.0]]));
    let g = [[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]];
    back(Tensor::concat([&x, &y, &x], -1), [[10.0, 30.0, 40.0, 10.0], [20.0, 50.0, 60.0, 20.0]], g);
    assert_grad(&x, [[5.0], [13.0]]); // The first column and the last.
    assert_grad(&y, [[2.0, 3.0], [6.0, 7.0]]);
}

#[test]
fn concat_after_a_constant() {
    // The constant takes no gradient, but it still takes up the first two places.
    let x = leaf([7.0]);
    let joined = Tensor::concat([&Tensor::new([5.0, 6.0]), &x], 0);
    joined.matmul(Tensor::new([1.0, 2.0, 3.0])).backward();
    assert_grad(&x, [3.0]);
}

#[test]
fn stack() {
    let (x, y) = (leaf([10.0, 20.0]), leaf([30.0, 40.0]));
    back(Tensor::stack([&x, &y], 1), [[10.0, 30.0], [20.0, 40.0]], [[1.0, 2.0], [3.0, 4.0]]);
    assert_grad(&x, [1.0, 3.0]);
    assert_grad(&y, [2.0, 4.0]);
}

#[test]
fn detach() {
    let x = leaf([2.0, 3.0]);
    back(x.detach() * &x, [4.0, 9.0], [5.0, 7.0]);
    assert_grad(&x, [10.0, 21.0]); // g·x, and not g·2x: one path is cut.
}
