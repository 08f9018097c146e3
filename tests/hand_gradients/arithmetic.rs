//! The operators. Each side is broadcast along an axis of its own, so each must be summed back.

use super::*;

const G: [[f32; 3]; 2] = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];

fn column_and_row() -> (Tensor, Tensor) {
    (leaf([[8.0], [16.0]]), leaf([1.0, 2.0, 4.0]))
}

#[test]
fn negative() {
    let x = leaf([1.0, -2.0]);
    back(-&x, [-1.0, 2.0], [3.0, 5.0]);
    assert_grad(&x, [-3.0, -5.0]); // −g
}

#[test]
fn add() {
    let (x, y) = column_and_row();
    back(&x + &y, [[9.0, 10.0, 12.0], [17.0, 18.0, 20.0]], G);
    assert_grad(&x, [[6.0], [15.0]]); // 1+2+3, 4+5+6
    assert_grad(&y, [5.0, 7.0, 9.0]); // 1+4, 2+5, 3+6
}

#[test]
fn subtract() {
    let (x, y) = column_and_row();
    back(&x - &y, [[7.0, 6.0, 4.0], [15.0, 14.0, 12.0]], G);
    assert_grad(&x, [[6.0], [15.0]]);
    assert_grad(&y, [-5.0, -7.0, -9.0]);
}

#[test]
fn multiply() {
    let (x, y) = column_and_row();
    back(&x * &y, [[8.0, 16.0, 32.0], [16.0, 32.0, 64.0]], G);
    assert_grad(&x, [[17.0], [38.0]]); // Σ g·y: 1+4+12, 4+10+24
    assert_grad(&y, [72.0, 96.0, 120.0]); // Σ g·x: 8+64, 16+80, 24+96
}

#[test]
fn divide() {
    let (x, y) = column_and_row();
    back(&x / &y, [[8.0, 4.0, 2.0], [16.0, 8.0, 4.0]], G);
    assert_grad(&x, [[2.75], [8.0]]); // Σ g/y: 1+1+0.75, 4+2.5+1.5
    assert_grad(&y, [-72.0, -24.0, -7.5]); // −Σ g·x / y²: 72/1, 96/4, 120/16
}

#[test]
fn divide_by_a_number_whose_square_overflows() {
    let y = leaf(1e20);
    back(1e20 / &y, 1.0, 2e20);
    assert_grad(&y, -2.0); // −g·x/y² = −2e20·1e20/1e40
}

#[test]
fn numbers_on_either_side() {
    let x = leaf([1.0, 2.0]);
    // y = (10 − x)·3 + 8/x − x/2, so y′ = −3 − 8/x² − ½ = −11.5, −5.5.
    back((10.0 - &x) * 3.0 + 8.0 / &x - &x / 2.0, [34.5, 27.0], [2.0, -4.0]);
    assert_grad(&x, [-23.0, 22.0]);
}

#[test]
fn assigning_operators() {
    let x = leaf(3.0);
    let mut y = x.clone();
    y += 1.0;
    y *= &x;
    y -= &x;
    y /= 4.0;
    // y = ((x + 1)·x − x)/4 = x²/4, so y′ = x/2.
    back(y, 2.25, 10.0);
    assert_grad(&x, 15.0);
}
