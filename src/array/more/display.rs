//! Printing, as NumPy does it: aligned, wrapped, and abbreviated when large.

use std::fmt::{self, Formatter};

use super::*;

/// An array with more elements than this shows only [`EDGE`] at each end of each axis.
const MOST_SHOWN: usize = 1000;
const EDGE: usize = 3;
const LINE_WIDTH: usize = 75;
/// The most decimals shown, unless a precision such as `{:.2}` is given.
const DECIMALS: usize = 8;

impl<T: Element> fmt::Display for Array<T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.is_empty() {
            return f.write_str("[]");
        }
        if self.ndim() == 0 {
            return write_scalar(f, self.item());
        }
        let abbreviate = self.len() > MOST_SHOWN;
        let mut shown = Vec::new();
        self.collect_shown(abbreviate, &mut shown);
        let cells = if T::HAS_DECIMAL_POINT {
            float_cells(&shown, f.precision())
        } else {
            shown.iter().map(|&x| plain(x, f.precision())).collect()
        };
        let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
        let mut cells = cells.iter().map(|cell| format!("{cell:>width$}"));
        write_nested(f, self.shape(), 0, abbreviate, &mut cells)
    }
}

impl<T: Element> fmt::Debug for Array<T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.write_labelled(f, "Array", "")
    }
}

impl<T: Element> Array<T> {
    /// Writes `Label(values, shape=[…]extra)`, with the rows lined up after the label.
    pub(crate) fn write_labelled(
        &self,
        f: &mut Formatter,
        label: &str,
        extra: &str,
    ) -> fmt::Result {
        let values =
            f.precision().map_or_else(|| self.to_string(), |digits| format!("{self:.digits$}"));
        let values = values.replace("\n ", &format!("\n  {:1$}", "", label.len()));
        write!(f, "{label}({values}, shape={:?}{extra})", self.shape())
    }

    fn collect_shown(&self, abbreviate: bool, shown: &mut Vec<T>) {
        let Some(&len) = self.shape().first() else { return shown.push(self.item()) };
        for i in places(len, abbreviate).into_iter().flatten() {
            self.select(0, i).collect_shown(abbreviate, shown);
        }
    }
}

/// The indices shown along an axis, with `None` for the gap.
fn places(len: usize, abbreviate: bool) -> Vec<Option<usize>> {
    if abbreviate && len > 2 * EDGE {
        (0..EDGE).map(Some).chain([None]).chain((len - EDGE..len).map(Some)).collect()
    } else {
        (0..len).map(Some).collect()
    }
}

fn write_nested(
    f: &mut Formatter,
    shape: &[usize],
    axis: usize,
    abbreviate: bool,
    cells: &mut dyn Iterator<Item = String>,
) -> fmt::Result {
    let (indent, axes_below) = (" ".repeat(axis + 1), shape.len() - axis - 1);
    let places = places(shape[axis], abbreviate);
    f.write_str("[")?;
    if axes_below == 0 {
        let room = LINE_WIDTH.saturating_sub(indent.len() + shape.len());
        let mut line = cells.next().unwrap_or_default();
        for place in &places[1..] {
            let word = place.and_then(|_| cells.next()).unwrap_or("...".into());
            if line.chars().count() + 1 + word.chars().count() <= room {
                line += &format!(" {word}");
            } else {
                write!(f, "{}\n{indent}", line.trim_end())?;
                line = word;
            }
        }
        f.write_str(&line)?;
    } else {
        for (count, place) in places.into_iter().enumerate() {
            if count > 0 {
                write!(f, "{}{indent}", "\n".repeat(axes_below))?;
            }
            match place {
                Some(_) => write_nested(f, shape, axis + 1, abbreviate, cells)?,
                None => f.write_str("...")?,
            }
        }
    }
    f.write_str("]")
}

/// A 0-d array prints as a Python number: `3.0`, `1e-05` or `nan`.
fn write_scalar<T: Element>(f: &mut Formatter, value: T) -> fmt::Result {
    if !T::HAS_DECIMAL_POINT {
        return f.write_str(&plain(value, f.precision()));
    }
    let (x, large) = (shortest(value), if is_f32::<T>() { 1e6 } else { 1e16 });
    let is_extreme = x.is_finite() && x != 0.0 && !(1e-4..large).contains(&x.abs());
    if x.is_nan() {
        f.write_str("nan")
    } else if is_extreme && f.precision().is_none() {
        f.write_str(&with_exponent(&format!("{x:e}"), "", 2))
    } else {
        fmt::Debug::fmt(&value, f)
    }
}

fn is_f32<T: Element>() -> bool {
    T::HAS_DECIMAL_POINT && size_of::<T>() == 4
}

/// Going through text keeps an f32's shortest digits: 0.1, not 0.10000000149.
fn shortest<T: Element>(x: T) -> f64 {
    x.to_string().parse().unwrap_or(f64::NAN)
}

/// Rust's `1e-5` as `1e-05`, with `point` before the `e` and `width` digits after its sign.
fn with_exponent(text: &str, point: &str, width: usize) -> String {
    let (digits, exponent) = text.split_once('e').unwrap_or((text, "0"));
    format!("{digits}{point}e{:+01$}", exponent.parse().unwrap_or(0), width + 1)
}

fn plain<T: Element>(x: T, precision: Option<usize>) -> String {
    // A precision would cut `false` short.
    let is_word = x.to_string().chars().all(char::is_alphabetic);
    precision.filter(|_| !is_word).map_or_else(|| x.to_string(), |digits| format!("{x:.digits$}"))
}

/// Floats, padded on the right so that their decimal points line up.
fn float_cells<T: Element>(values: &[T], precision: Option<usize>) -> Vec<String> {
    let short: Vec<f64> = values.iter().map(|&x| shortest(x)).collect();
    let sizes = short.iter().map(|x| x.abs()).filter(|&size| size.is_finite() && size > 0.0);
    let (least, most) =
        sizes.fold((f64::INFINITY, 0.0f64), |(least, most), x| (least.min(x), most.max(x)));
    let large = if is_f32::<T>() { 1e6 } else { 1e8 };
    let scientific = most >= large || (precision.is_none() && (least < 1e-4 || most / least > 1e3));
    let exponent_width = if least < 1e-99 || most >= 1e100 { 3 } else { 2 };

    let decimals_of = |x: f64| {
        let text = if scientific { format!("{x:.DECIMALS$e}") } else { format!("{x:.DECIMALS$}") };
        let digits = text.split(['.', 'e']).nth(1).unwrap_or("").trim_end_matches('0').len();
        let shortest = x.to_string().split('.').nth(1).map_or(0, str::len);
        if scientific { digits } else { digits.min(shortest) }
    };
    let decimals = precision.or(short.iter().map(|&x| decimals_of(x)).max()).unwrap_or(0);
    let point = |decimals: usize| if decimals == 0 && precision.is_none() { "." } else { "" };
    let cell = |(value, &x): (&T, &f64)| {
        if !x.is_finite() {
            x.to_string().to_lowercase()
        } else if scientific {
            let exact = if is_f32::<T>() { f64::from(x as f32) } else { x };
            with_exponent(&format!("{exact:.decimals$e}"), point(decimals), exponent_width)
        } else if precision.is_some() {
            format!("{value:.decimals$}")
        } else {
            let own = decimals_of(x);
            format!("{value:.own$}{}{}", point(own), " ".repeat(decimals - own))
        }
    };
    values.iter().zip(&short).map(cell).collect()
}
