//! Turns IDX, CSV and `.npz` files into pictures of bytes and their labels.

use std::io;
use std::path::{Path, PathBuf};

use super::Split;
use crate::array::Array;
use crate::io::error::{about, in_file, refuse};
use crate::io::limits::make_room;
use crate::io::number::Dtype;
use crate::io::source::Source;
use crate::io::{Error, Result, csv, idx, npz};

/// The highest label sizes a model's last layer, so a corrupt one must not get through.
const MAX_CLASSES: usize = 10_000;

/// The shape `[examples, rows, columns]` of the pictures that an array holds.
fn picture_shape(shape: &[usize]) -> io::Result<[usize; 3]> {
    let found = match *shape {
        [n, 1, rows, cols] | [n, rows, cols, 1] | [n, rows, cols] => Some([n, rows, cols]),
        [n, pixels] => square(pixels).map(|side| [n, side, side]),
        _ => None,
    };
    let Some(found) = found.filter(|_| !shape.contains(&0)) else {
        refuse!("the shape {shape:?} holds no pictures; [n, rows, columns] is expected");
    };
    Ok(found)
}

pub(super) fn idx_pictures(mut input: Source) -> io::Result<Array<u8>> {
    let (values, shape) = idx::read_header(&mut input)?;
    let shape = picture_shape(&shape)?;
    if values.dtype == Dtype::U8 {
        return Ok(Array::from_vec(scaled_up(values.read(&mut input)?), shape));
    }
    let mut pixels = Pixels::default();
    values.read(&mut input)?.into_iter().try_for_each(|value| pixels.push(value))?;
    Ok(Array::from_vec(pixels.bytes, shape))
}

pub(super) fn idx_labels(mut input: Source) -> io::Result<Vec<usize>> {
    let (values, shape) = idx::read_header(&mut input)?;
    // After the class, QMNIST says who wrote the digit and where it came from.
    let ([_] | [_, 1 | 8]) = shape[..] else {
        refuse!("the shape {shape:?} is not that of labels; [n] or [n, 8] is expected");
    };
    let step = shape.get(1).copied().unwrap_or(1);
    values.read(&mut input)?.into_iter().step_by(step).map(label).collect()
}

/// Reads the arrays named `x` and `y` as pictures and their labels.
pub(super) fn npz(file: &npz::Reader, path: &Path, [x, y]: [&str; 2]) -> Result<Examples> {
    let in_pixels = |cause| Error::new(path, about("array", x)(cause));
    // Pixels are nearly always bytes, which take a quarter of the memory of floats.
    let (pixels, shape) = if let Ok(bytes) = file.array::<u8>(x) {
        (scaled_up(bytes.to_vec()), bytes.shape().to_vec())
    } else {
        let (floats, mut pixels) = (file.array::<f32>(x)?, Pixels::default());
        floats.iter().try_for_each(|value| pixels.push(value)).map_err(in_pixels)?;
        (pixels.bytes, floats.shape().to_vec())
    };
    let labels = file.array::<f64>(y)?;
    let images = Array::from_vec(pixels, picture_shape(&shape).map_err(in_pixels)?);
    in_file(path, || {
        let ([_] | [_, 1]) = labels.shape() else {
            refuse!("the shape {:?} of {y} is not that of labels; [n] is expected", labels.shape());
        };
        let labels = io::Result::from_iter(labels.iter().map(label)).map_err(about("array", y))?;
        Ok(Examples { path: path.to_owned(), ..Examples::new(images, labels, Path::new(x))? })
    })
}

/// Reads a picture from each row. The labels are `None` if the table has none.
pub(super) fn csv(input: Source) -> io::Result<(Array<u8>, Option<Vec<usize>>)> {
    let mut table = csv::Reader::new(input, csv::Options::new())?;
    let (columns, names) = (table.outline.columns, &table.outline.names);
    let is_named = |column: usize, words: &[&str]| {
        names.get(column).is_some_and(|name| words.contains(&&*name.to_lowercase()))
    };
    let is_label = |column| is_named(column, &["label", "class", "target"]);
    let is_numbered = is_named(0, &["id", "imageid", "index", "", "unnamed: 0"]);
    let (side, pixel_columns, label_column) = match (square(columns - 1), square(columns)) {
        (Some(side), _) if is_label(columns - 1) => (side, 0..columns - 1, Some(columns - 1)),
        (Some(side), _) if is_numbered => (side, 1..columns, None),
        (Some(side), _) => (side, 1..columns, Some(0)),
        (None, Some(side)) => (side, 0..columns, None),
        // pandas writes the number of each row before it.
        (None, None) => match square(columns - 2).filter(|_| is_numbered) {
            Some(side) if is_label(1) => (side, 2..columns, Some(1)),
            Some(side) if is_label(columns - 1) => (side, 1..columns - 1, Some(columns - 1)),
            _ => refuse!(
                "a row of {columns} cells is not a label and the pixels of a square picture"
            ),
        },
    };
    let (mut pixels, mut labels, mut row) = (Pixels::default(), Vec::new(), Vec::<f64>::new());
    while let Some(line) = table.read_row(&mut row)? {
        make_room(&mut pixels.bytes, pixel_columns.len(), usize::MAX)?;
        for column in pixel_columns.clone() {
            pixels.push(row[column] as f32).map_err(|cause| csv::at(line, column + 1, cause))?;
        }
        if let Some(column) = label_column {
            make_room(&mut labels, 1, usize::MAX)?;
            labels.push(label(row[column]).map_err(|cause| csv::at(line, column + 1, cause))?);
        }
        row.clear();
    }
    // The corner of a picture is blank, so this is what a table with its labels last looks like.
    if labels.len() >= 10 && labels.iter().all(|&label| label == 0) {
        refuse!("every label is 0; the label must be the first cell of its row");
    }
    pixels.bytes.shrink_to_fit();
    let shape = [pixels.bytes.len() / pixel_columns.len(), side, side];
    Ok((Array::from_vec(pixels.bytes, shape), label_column.map(|_| labels)))
}

/// The side of a square picture with so many pixels.
pub(super) fn square(pixels: usize) -> Option<usize> {
    let side = pixels.isqrt();
    (side > 0 && side * side == pixels).then_some(side)
}

fn label(value: f64) -> io::Result<usize> {
    if value.fract() != 0.0 || !(0.0..MAX_CLASSES as f64).contains(&value) {
        refuse!("the label {value} is not a whole number from 0 to {}", MAX_CLASSES - 1);
    }
    Ok(value as usize)
}

/// Gives full ink as 255 in pictures that hold only 0 and 1.
fn scaled_up(mut pixels: Vec<u8>) -> Vec<u8> {
    if pixels.iter().all(|&pixel| pixel <= 1) {
        pixels.iter_mut().for_each(|pixel| *pixel *= 255);
    }
    pixels
}

/// Stores pixels as bytes before it is known whether full ink is 1 or 255.
#[derive(Default)]
struct Pixels {
    bytes: Vec<u8>,
    /// Whether a value above 1 has been seen. Until then, values are scaled up.
    has_bright: bool,
    has_fraction: bool,
}

impl Pixels {
    fn push(&mut self, value: f32) -> io::Result<()> {
        if value > 1.0 && !self.has_bright {
            self.has_bright = true;
            self.bytes.iter_mut().for_each(|pixel| *pixel /= 255);
        }
        self.has_fraction |= f32::from(value as u8) != value;
        if !(0.0..=255.0).contains(&value) || self.has_bright && self.has_fraction {
            refuse!(
                "pixels must be whole numbers from 0 to 255, or all lie between 0 and 1, \
                 and {value} breaks that"
            );
        }
        self.bytes.push(if self.has_bright { value } else { value * 255.0 + 0.5 } as u8);
        Ok(())
    }
}

/// One or more pictures, with a label each.
pub(super) struct Examples {
    split: Split,
    /// Where the pictures came from.
    path: PathBuf,
}

impl Examples {
    pub(super) fn new(images: Array<u8>, labels: Vec<usize>, path: &Path) -> io::Result<Self> {
        if labels.len() != images.size(0) {
            let (count, path) = (images.size(0), path.display());
            refuse!("there are {} labels for the {count} images of {path}", labels.len());
        }
        Ok(Self { split: Split { images, labels: labels.into() }, path: path.to_owned() })
    }

    /// The examples to train on and those to test on, if one model could take both.
    pub(super) fn with_test(self, test: Option<Self>) -> Result<[Split; 2]> {
        let Some(test) = test else { return self.hold_out() };
        let [[a, b], [c, d]] = [&test, &self].map(|e| [1, 2].map(|i| e.split.images.shape()[i]));
        if [a, b] == [c, d] {
            return Ok([self.split, test.split]);
        }
        let train = self.path.display();
        let cause = format!("the images are {a}×{b}, but those of {train} are {c}×{d}");
        Err(Error::invalid(&test.path, cause))
    }

    /// Four fifths of the examples to train on, and a fifth to test on.
    fn hold_out(self) -> Result<[Split; 2]> {
        let Split { images, labels } = self.split;
        let count = labels.len();
        if count == 1 {
            let cause = "one example is too few to both train and test on";
            return Err(Error::invalid(&self.path, cause));
        }
        // The last fifth of sorted examples would be classes that training had never seen.
        let is_sorted = count >= 5 && labels.iter().is_sorted();
        let is_held = |&i: &_| if is_sorted { i % 5 == 4 } else { i >= count - (count / 5).max(1) };
        let (test, train): (Vec<usize>, _) = (0..count).partition(is_held);
        let rows = [train, test].map(Array::<usize>::from);
        Ok(rows.map(|rows| Split { images: images.getitem(&rows), labels: labels.getitem(&rows) }))
    }
}
