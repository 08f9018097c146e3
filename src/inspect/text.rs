//! Numbers, arrays and names, as short text.

use crate::{Array, Float};

/// A larger array is shown by its shape and norm.
const MOST_SHOWN: usize = 12;
/// A row of over four numbers goes on in the next line after so many characters.
const WIDEST: usize = 36;

/// `x` to `digits` significant digits, with no trailing zeros.
pub fn rounded(x: f64, digits: usize) -> String {
    // Adding 0 turns −0 into 0.
    let x = format!("{x:.0$e}", digits - 1).parse().unwrap_or(x) + 0.0;
    if x == 0.0 || (1e-4..1e6).contains(&x.abs()) { format!("{x}") } else { format!("{x:e}") }
}

/// Whether `array` goes by its shape and norm, because it has too many values to list, or none.
pub fn is_summarised<T: Float>(array: &Array<T>) -> bool {
    array.is_empty() || array.len() > MOST_SHOWN
}

/// Such as `[[1, 2], [3, 4]]` or `shape [64, 10], norm 3.162`.
pub fn brief<T: Float>(array: &Array<T>) -> String {
    marked(array).replace('≈', "")
}

/// [`brief`] for a page or a picture, where `≈` marks what was rounded.
pub fn marked<T: Float>(array: &Array<T>) -> String {
    if is_summarised(array) {
        format!("shape {:?}, {}", array.shape(), norm(array))
    } else {
        rows(array).join(" ")
    }
}

/// Such as `norm 5` or `norm ≈3.162`.
pub fn norm<T: Float>(array: &Array<T>) -> String {
    let norm = array.iter().fold(0.0, |norm: f64, x| norm.hypot(x.to_f64()));
    // The sum itself rounds, far below the digits that show.
    let is_exact = rounded(norm, 12) == number(norm);
    format!("norm {}{}", if is_exact { "" } else { "≈" }, number(norm))
}

/// The values in nested brackets, with a line for each row: `[[1, 2],` and then `[3, 4]]`.
pub fn rows<T: Float>(array: &Array<T>) -> Vec<String> {
    (mark(array).to_string() + &nested(array, 0, usize::MAX)).lines().map(String::from).collect()
}

/// The same rows, padded so that the columns line up in a fixed-width font.
pub fn aligned<T: Float>(array: &Array<T>) -> Vec<String> {
    if matches!(&rows(array)[..], [row] if row.len() <= WIDEST) {
        return rows(array);
    }
    let width = array.iter().map(|x| number(x).len()).max().unwrap_or(0);
    let per_line = if array.shape().last() > Some(&4) { WIDEST / (width + 2) } else { 4 };
    let text = mark(array).to_string() + &nested(array, width, per_line);
    let margin = mark(array).chars().count() + array.ndim();
    text.lines().map(|row| " ".repeat(margin - row.matches(['≈', '[']).count()) + row).collect()
}

fn nested<T: Float>(array: &Array<T>, width: usize, per_line: usize) -> String {
    let Some(&len) = array.shape().first() else {
        return format!("{:>width$}", number(array.item()));
    };
    let parts = Vec::from_iter((0..len).map(|i| nested(&array.select(0, i), width, per_line)));
    let lines = parts.chunks(if array.ndim() == 1 { per_line } else { 1 });
    format!("[{}]", Vec::from_iter(lines.map(|line| line.join(", "))).join(",\n"))
}

/// `x` to four digits, or to all five that stand before its point.
fn number<T: Float>(x: T) -> String {
    let x = x.to_f64();
    if (1e4..1e5).contains(&x.abs()) { format!("{x:.0}") } else { rounded(x, 4) }
}

/// `≈`, if any value would not be read back from its text as it is.
fn mark<T: Float>(array: &Array<T>) -> &'static str {
    let read_back = |x: T| number(x).parse().map(|text| T::from_f64(text).to_f64());
    if array.iter().all(|x| x.is_nan() || read_back(x) == Ok(x.to_f64())) { "" } else { "≈" }
}

/// The index of the element that comes `flat`th in row-major order.
pub fn index_of(mut flat: usize, shape: &[usize]) -> Vec<usize> {
    let mut index = shape.to_vec();
    for i in index.iter_mut().rev() {
        (flat, *i) = (flat / *i, flat % *i);
    }
    index
}

/// The start of `text`, if all of it is too long.
pub fn clipped(text: &str) -> String {
    text.char_indices().nth(60).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// Makes `Display` and `Debug` both print a struct's first field.
macro_rules! reads_as_its_message {
    ($Type:ty) => {
        reads_as_its_message!($Type, Display);
        reads_as_its_message!($Type, Debug);
    };
    ($Type:ty, $Trait:ident) => {
        impl std::fmt::$Trait for $Type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}
pub(super) use reads_as_its_message;
