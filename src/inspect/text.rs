//! Numbers, arrays and names, each as one short line.

use crate::{Array, Float};

/// A larger array is shown by its shape and norm.
const MOST_SHOWN: usize = 12;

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
    if is_summarised(array) {
        format!("shape {:?}, {}", array.shape(), norm(array))
    } else {
        rows(array).join(" ")
    }
}

/// Such as `norm 3.162`.
pub fn norm<T: Float>(array: &Array<T>) -> String {
    let norm = array.iter().fold(0.0, |norm: f64, x| norm.hypot(x.to_f64()));
    format!("norm {}", rounded(norm, 4))
}

/// The values in nested brackets, with a line for each row: `[[1, 2],` and then `[3, 4]]`.
pub fn rows<T: Float>(array: &Array<T>) -> Vec<String> {
    nested(array, 0).lines().map(String::from).collect()
}

/// The same rows, padded so that the columns line up in a fixed-width font.
pub fn aligned<T: Float>(array: &Array<T>) -> Vec<String> {
    if rows(array).len() == 1 {
        return rows(array);
    }
    let width = array.iter().map(|x| rounded(x.to_f64(), 4).len()).max().unwrap_or(0);
    let indent = |row: &str| " ".repeat(array.ndim() - row.matches('[').count()) + row;
    nested(array, width).lines().map(indent).collect()
}

fn nested<T: Float>(array: &Array<T>, width: usize) -> String {
    let Some(&len) = array.shape().first() else {
        return format!("{:>width$}", rounded(array.item().to_f64(), 4));
    };
    let parts = Vec::from_iter((0..len).map(|i| nested(&array.select(0, i), width)));
    format!("[{}]", parts.join(if array.ndim() == 1 { ", " } else { ",\n" }))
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

/// Makes a struct that holds a message into an error whose `Debug` is that message too.
macro_rules! reads_as_its_message {
    ($Error:ty) => {
        impl std::fmt::Display for $Error {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.0)
            }
        }

        impl std::fmt::Debug for $Error {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(&self.0)
            }
        }

        impl std::error::Error for $Error {}
    };
}
pub(super) use reads_as_its_message;
