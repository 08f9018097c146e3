//! What is drawn in the terminal.

use ndgrad::prelude::*;

use crate::mnist::common::plot::{dots, loss_curve};
use crate::mnist::common::terminal::{Colour, escape, escape_lines};
use crate::mnist::draw::{Answer, confusion_matrix, worst_mistakes};

const PLAIN: Colour = Colour(false);

fn answer(label: usize, guess: usize, loss: f32) -> Answer {
    Answer { label, guess, confidence: 1.0, loss }
}

/// Checks that a drawing fits 80 columns, and that colour adds nothing but its codes.
#[track_caller]
fn check_fit(draw: impl Fn(Colour) -> String) {
    let plain = draw(PLAIN);
    assert!(plain.lines().all(|line| line.chars().count() <= 80), "\n{plain}");
    let coloured = draw(Colour(true));
    let mut parts = coloured.split('\x1b');
    let first = parts.next().unwrap();
    let rest: String = parts.map(|part| part.split_once('m').unwrap().1).collect();
    assert_ne!(coloured, plain);
    assert!(
        format!("{first}{rest}").lines().map(str::trim_end).eq(plain.lines().map(str::trim_end))
    );
}

#[test]
fn each_dot_has_its_place_in_braille() {
    // Unicode numbers the dots 1, 2, 3, 7 down the left, and 4, 5, 6, 8 down the right.
    let one = |n: usize| dots(1, 1, |x, y| (x, y) == (n / 4, n % 4)).concat();
    assert_eq!((0..8).map(one).collect::<String>(), "⠁⠂⠄⡀⠈⠐⠠⢀");
    assert_eq!(dots(2, 2, |x, y| x >= 2 && y < 4), [" ⣿", "  "]);
}

#[test]
fn a_loss_curve_has_a_logarithmic_axis() {
    let drawing = loss_curve(&[8.0, 1.0], PLAIN);
    let lines: Vec<&str> = drawing.lines().collect();
    assert_eq!([1, 4, 7, 10].map(|i| lines[i][..8].trim()), ["8.000", "4.000", "2.000", "1.000"]);
    assert!(lines[1].contains("┤⠉⠉") && lines[10].ends_with("⣀⣀"), "\n{drawing}");
    assert!(drawing.ends_with("step 2"));
}

#[test]
fn any_loss_curve_fits() {
    let long: Vec<f32> = (1..5000).map(|step| 1.0 / step as f32).collect();
    for losses in [&[2.3][..], &[0.0; 3], &[f32::MAX, 0.0], &[f32::MAX; 500], &long] {
        check_fit(|colour| loss_curve(losses, colour));
    }
}

#[test]
fn a_confusion_matrix_has_a_row_for_each_label() {
    let answers = [answer(0, 0, 0.0), answer(0, 1, 0.0), answer(0, 1, 0.0), answer(1, 1, 0.0)];
    let drawing = confusion_matrix(&answers, 2, PLAIN);
    let rows: Vec<&str> = drawing.lines().skip(1).collect();
    assert_eq!(rows, ["          0     1", "    0     1     2", "    1     ·     1"]);
}

#[test]
fn any_confusion_matrix_fits() {
    for classes in [1, 10, 11, 17, 23, 27, 35, 36, 47, 62, 70, 71, 141, 1000, 10_000] {
        for count in [1, 20_000] {
            let answers: Vec<_> =
                (0..count).map(|i| answer(i % classes, i * i % classes, 0.0)).collect();
            check_fit(|colour| confusion_matrix(&answers, classes, colour));
        }
    }
}

#[test]
fn the_worst_mistake_comes_first_with_its_own_picture() {
    let answers = [answer(1, 2, 1.0), answer(3, 3, 9.0), answer(4, 5, 2.0)];
    let images = Array::from_vec(vec![0, 0, 255], [3, 1, 1]);
    let drawing = worst_mistakes(&answers, &images, PLAIN);
    let lines: Vec<&str> = drawing.lines().collect();
    assert_eq!(lines[1], "⣿".repeat(14));
    assert_eq!(lines[8], "    4 → 5           1 → 2");
    assert_eq!(worst_mistakes(&answers[1..2], &images, PLAIN), "No mistakes");
}

#[test]
fn mistakes_of_any_size_fit() {
    for [rows, columns] in [[1, 1], [28, 28], [3, 200], [200, 3]] {
        let images = Array::from_elem([9, rows, columns], 255);
        check_fit(|colour| worst_mistakes(&[answer(9999, 9998, 1.0); 9], &images, colour));
    }
}

#[test]
fn text_cannot_command_the_terminal() {
    assert_eq!(escape("é\x1b[2J\n\u{9b}\u{202e}"), r"é\u{1b}[2J\n\u{9b}\u{202e}");
    assert_eq!(escape_lines("a\tb\r\n\x07c\rd"), "a\tb\n\\u{7}c\\rd");
}
