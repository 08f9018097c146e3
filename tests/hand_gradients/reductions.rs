//! Reductions: one element of g is spread over all that went into it.

use super::*;

fn square() -> Tensor {
    leaf([[1.0, 2.0], [3.0, 4.0]])
}

#[test]
fn sum() {
    let x = square();
    back(x.sum(), 10.0, 3.0);
    assert_grad(&x, [[3.0, 3.0], [3.0, 3.0]]);
}

#[test]
fn sum_over_each_axis() {
    let (x, y, z) = (square(), square(), square());
    back(x.sum_over(0), [4.0, 6.0], [3.0, 5.0]);
    assert_grad(&x, [[3.0, 5.0], [3.0, 5.0]]); // Down each column.
    back(y.sum_over(1), [3.0, 7.0], [3.0, 5.0]);
    assert_grad(&y, [[3.0, 3.0], [5.0, 5.0]]); // Along each row.
    back(z.sum_over(keepdim(-1)), [[3.0], [7.0]], [[3.0], [5.0]]);
    assert_grad(&z, [[3.0, 3.0], [5.0, 5.0]]);
}

#[test]
fn mean() {
    let (x, y) = (square(), square());
    back(x.mean(), 2.5, 6.0);
    assert_grad(&x, [[1.5, 1.5], [1.5, 1.5]]); // g/4
    back(y.mean_over(1), [1.5, 3.5], [3.0, 5.0]);
    assert_grad(&y, [[1.5, 1.5], [2.5, 2.5]]); // g/2
}

#[test]
fn max() {
    let (x, y) = (leaf([[1.0, 5.0, 2.0], [7.0, 7.0, 0.0]]), square());
    back(x.max_over(1), [5.0, 7.0], [3.0, 5.0]);
    assert_grad(&x, [[0.0, 3.0, 0.0], [2.5, 2.5, 0.0]]); // The two 7s share their 5.
    back(y.max(), 4.0, 3.0);
    assert_grad(&y, [[0.0, 0.0], [0.0, 3.0]]);
}

#[test]
fn min() {
    let (x, y) = (leaf([[1.0, 5.0, 2.0], [7.0, 5.0, 0.0]]), square());
    back(x.min_over(0), [1.0, 5.0, 0.0], [3.0, 5.0, 7.0]);
    assert_grad(&x, [[3.0, 2.5, 0.0], [0.0, 2.5, 7.0]]);
    back(y.min(), 1.0, 3.0);
    assert_grad(&y, [[3.0, 0.0], [0.0, 0.0]]);
}

#[test]
fn prod() {
    // g times the product of the others. Beside one zero only the zero has a slope; beside two, none has.
    let x = leaf([[2.0, 3.0, 4.0], [2.0, 0.0, 4.0], [0.0, 0.0, 4.0]]);
    back(x.prod_over(1), [24.0, 0.0, 0.0], [2.0, 3.0, 5.0]);
    assert_grad(&x, [[24.0, 16.0, 12.0], [0.0, 24.0, 0.0], [0.0, 0.0, 0.0]]);

    let x = square();
    back(x.prod(), 24.0, 0.5);
    assert_grad(&x, [[12.0, 6.0], [4.0, 3.0]]); // ½·24/x
}

#[test]
fn prod_over_the_first_of_three_axes() {
    // Each element's partner is in the other matrix, so the gradient is g times that matrix.
    let x = leaf([[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, 8.0]]]);
    back(x.prod_over(0), [[5.0, 12.0], [21.0, 32.0]], [[1.0, 10.0], [2.0, 20.0]]);
    assert_grad(&x, [[[5.0, 60.0], [14.0, 160.0]], [[1.0, 20.0], [6.0, 80.0]]]);
}

#[test]
fn var() {
    // The mean is 3, the deviations d are −2, −1, 3, and Σd² = 14. The slope is 2d/(n − correction).
    let (x, y) = (leaf([1.0, 2.0, 6.0]), leaf([[1.0, 2.0, 6.0], [4.0, 4.0, 1.0]]));
    back(x.var(0), 14.0 / 3.0, 6.0);
    assert_grad(&x, [-8.0, -4.0, 12.0]); // 6·2d/3
    back(y.var_over(1, 1), [7.0, 3.0], [3.0, 5.0]);
    assert_grad(&y, [[-6.0, -3.0, 9.0], [5.0, 5.0, -10.0]]); // g·2d/2; the second d is 1, 1, −2.
}

#[test]
fn var_of_large_values_that_are_close() {
    // (4 + 0 + 4)/3. In f32, mean(x²) − mean(x)² would have no correct digit.
    let x = leaf([20000.0, 20002.0, 20004.0]);
    assert_eq!(format!("{:.4}", x.array().var(0)), "2.6667");
    back(x.var(0), 8.0 / 3.0, 3.0);
    assert_grad(&x, [-4.0, 0.0, 4.0]);
}

#[test]
fn std() {
    // d = −2, 0, 2, so the sample variance is 4. The slope is d/((n − 1)·std) = d/4.
    // The second row does not vary, and its slope is taken to be 0.
    let (x, y) = (leaf([[1.0, 3.0, 5.0], [2.0, 2.0, 2.0]]), leaf([1.0, 5.0]));
    back(x.std_over(1, 1), [2.0, 0.0], [3.0, 5.0]);
    assert_grad(&x, [[-1.5, 0.0, 1.5], [0.0, 0.0, 0.0]]);
    back(y.std(0), 2.0, 3.0);
    assert_grad(&y, [-1.5, 1.5]); // The population's std of two values is half their distance.
}

#[test]
fn cumsum() {
    let x = leaf([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
    back(x.cumsum(1), [[1.0, 3.0, 6.0], [4.0, 9.0, 15.0]], [[1.0, 2.0, 4.0], [8.0, 16.0, 32.0]]);
    assert_grad(&x, [[7.0, 6.0, 4.0], [56.0, 48.0, 32.0]]); // 1+2+4, 2+4, 4
}
