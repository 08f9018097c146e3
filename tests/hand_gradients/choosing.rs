//! Ops that choose between elements: the gradient follows the choice.

use super::*;

const G: [[f32; 3]; 2] = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];

#[test]
fn maximum() {
    // The winners are [[y, tie, x], [y, y, tie]].
    let (x, y) = (leaf([1.0, 2.0, 3.0]), leaf([[2.0], [3.0]]));
    back(x.maximum(&y), [[2.0, 2.0, 3.0], [3.0, 3.0, 3.0]], G);
    assert_grad(&x, [0.0, 1.0, 6.0]); // 0, 2/2, 3 + 6/2
    assert_grad(&y, [[2.0], [12.0]]); // 1 + 2/2, 4 + 5 + 6/2
}

#[test]
fn minimum() {
    // The winners are [[x, tie, y], [x, x, tie]].
    let (x, y) = (leaf([1.0, 2.0, 3.0]), leaf([[2.0], [3.0]]));
    back(x.minimum(&y), [[1.0, 2.0, 2.0], [1.0, 2.0, 3.0]], G);
    assert_grad(&x, [5.0, 6.0, 3.0]); // 1 + 4, 2/2 + 5, 6/2
    assert_grad(&y, [[4.0], [3.0]]); // 2/2 + 3, 6/2
}

#[test]
fn maximum_beside_a_nan() {
    // Neither side is the smaller, so as in PyTorch neither loses its gradient.
    let (x, y) = (leaf([f32::NAN, 1.0]), leaf([1.0, f32::NAN]));
    back(x.maximum(&y), [f64::NAN; 2], [3.0, 5.0]);
    assert_grad(&x, [3.0, 5.0]);
    assert_grad(&y, [3.0, 5.0]);
}

#[test]
fn clamp() {
    let x = leaf([-3.0, -1.0, 0.5, 2.0, 4.0]);
    back(x.clamp(-1.0, 2.0), [-1.0, -1.0, 0.5, 2.0, 2.0], [1.0, 2.0, 3.0, 4.0, 5.0]);
    assert_grad(&x, [0.0, 2.0, 3.0, 4.0, 0.0]); // The bounds themselves are inside.
}

#[test]
fn where_() {
    let (x, y) = (leaf([1.0, 2.0, 3.0]), leaf([[10.0], [20.0]]));
    let mask = Array::from([[true, false, true], [true, false, false]]);
    back(x.where_(&mask, &y), [[1.0, 10.0, 3.0], [1.0, 20.0, 20.0]], G);
    assert_grad(&x, [5.0, 0.0, 3.0]); // 1 + 4, none, 3
    assert_grad(&y, [[2.0], [11.0]]); // 2, 5 + 6
}

#[test]
fn masked_fill() {
    let x = leaf([1.0, 2.0, 3.0]);
    let mask = Array::from([[false, true, false], [false, true, true]]);
    back(x.masked_fill(&mask, 9.0), [[1.0, 9.0, 3.0], [1.0, 9.0, 9.0]], G);
    assert_grad(&x, [5.0, 0.0, 3.0]);
}

#[test]
fn what_was_not_chosen_gets_zero_even_from_an_infinite_gradient() {
    let x = leaf([-1.0, 4.0]);
    back(x.masked_fill(&x.lt(0.0), 0.0).sqrt(), [0.0, 2.0], [3.0, 8.0]);
    assert_grad(&x, [0.0, 2.0]); // The root's slope at 0 is ∞, and 0·∞ would be NaN.

    let x = leaf([-1.0, 4.0]);
    back(x.relu().sqrt(), [0.0, 2.0], [3.0, 8.0]);
    assert_grad(&x, [0.0, 2.0]);
}

#[test]
fn tril() {
    let x = leaf([[7.0; 3]; 2]);
    back(x.tril(1), [[7.0, 7.0, 0.0], [7.0, 7.0, 7.0]], G);
    assert_grad(&x, [[1.0, 2.0, 0.0], [4.0, 5.0, 6.0]]); // The same triangle of g.
}

#[test]
fn triu() {
    let x = leaf([[7.0; 3]; 2]);
    back(x.triu(1), [[0.0, 7.0, 7.0], [0.0, 0.0, 7.0]], G);
    assert_grad(&x, [[0.0, 2.0, 3.0], [0.0, 0.0, 6.0]]);
}
