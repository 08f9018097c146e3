//! The tuned product against a plain loop. Small whole numbers make both exact.

use super::blocks::{DEPTH, HEIGHT};
use super::lanes::Portable;
use super::*;

/// The values and strides of a matrix that is dense, transposed, or spread out both ways.
/// The slice ends at the last element, so that a memory checker sees any overrun.
fn operand<T: From<i8>>([rows, columns]: [usize; 2], layout: usize) -> (Vec<T>, [usize; 2]) {
    let strides = [[columns, 1], [1, rows], [2 * columns + 1, 2]][layout];
    let len = (rows - 1) * strides[0] + (columns - 1) * strides[1] + 1;
    ((0..len).map(|i| T::from((i * i / 3 % 7) as i8 - 3)).collect(), strides)
}

fn check<T: Real + From<i8> + PartialEq>(
    multiply: Multiply<T>,
    [m, k, n]: [usize; 3],
    case: usize,
) {
    let ((a, a_strides), (b, b_strides)) =
        (operand([m, k], case % 3), operand([k, n], case / 3 % 3));
    let a = Matrix { values: &a, shape: [m, k], strides: a_strides };
    let b = Matrix { values: &b, shape: [k, n], strides: b_strides };
    let row = operand([1, n], 0).0;
    let onto = [Onto::Zero, Onto::Output, Onto::Row(&row)][case / 9 % 3];
    let mut got: Vec<T> = operand([m, n], 0).0;
    let mut want = got.clone();
    onto.write(&mut want);
    for (i, sum) in want.iter_mut().enumerate() {
        *sum = (0..k).fold(*sum, |sum, p| sum + a.at(i / n, p) * b.at(p, i % n));
    }
    multiply(a, b, onto, &mut got);
    assert!(got == want, "{m}×{k}×{n}, case {case}");
}

fn check_all_edges<T: Real + From<i8> + PartialEq>(multiply: Multiply<T>) {
    let mut case = 0..;
    for m in (1..=8).chain([18, 19, HEIGHT, HEIGHT + 1]) {
        for n in [1, 2, 7, 8, 9, 16, 17, 32, 33, 48, 49, 63, 64, 65, 128, 129, 256, 257] {
            for k in [1, 9, 33, DEPTH, DEPTH + 1] {
                if m * k * n < 500_000 {
                    check(multiply, [m, k, n], case.next().unwrap());
                }
            }
        }
    }
    for case in 0..27 {
        for shape in [[1, 4200, 3], [5, 4097, 1], [20, 300, 130]] {
            check(multiply, shape, case);
        }
    }
    for case in [0, 10, 21] {
        check(multiply, [260, 70, 270], case);
    }
}

#[test]
fn f32_agrees_with_a_plain_loop() {
    check_all_edges(tuned::<f32>().unwrap());
}

#[test]
fn f64_agrees_with_a_plain_loop() {
    check_all_edges(tuned::<f64>().unwrap());
}

/// Runs the loops at the sizes of AVX-512 on any processor.
#[test]
fn the_widest_tile_agrees_with_a_plain_loop() {
    // SAFETY: portable lanes need no particular instructions.
    check_all_edges::<f32>(|a, b, onto, out| unsafe {
        multiply_with::<Portable<f32, 16, 4>>(a, b, onto, out)
    });
}

#[test]
#[should_panic = "fits"]
fn a_matrix_that_overruns_its_slice_is_refused() {
    let short = Matrix::dense(&[1.0; 3], [2, 2]);
    tuned::<f32>().unwrap()(short, short, Onto::Zero, &mut [0.0; 4]);
}
