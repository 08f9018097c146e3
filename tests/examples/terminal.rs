//! What `examples/common/` draws and prints in the terminal.

use crate::programs::mnist::common::plot::{dots, loss_curve};
use crate::programs::mnist::common::terminal::{Colour, escape, escape_lines};

pub const PLAIN: Colour = Colour(false);

/// Checks that a drawing fits 80 columns, and that colour adds nothing but its codes.
#[track_caller]
pub fn check_fit(draw: impl Fn(Colour) -> String) {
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
fn text_cannot_command_the_terminal() {
    assert_eq!(escape("é\x1b[2J\n\u{9b}\u{202e}"), r"é\u{1b}[2J\n\u{9b}\u{202e}");
    assert_eq!(escape_lines("a\tb\r\n\x07c\rd"), "a\tb\n\\u{7}c\\rd");
}
