//! Finding the data, in the places where the `mnist` example does.

use std::collections::BTreeMap;
use std::path::Path;

use ndgrad::data::{Mnist, Split};
use ndgrad::prelude::*;

use super::common::Stop;
use super::find_digits::{self, CHECKOUT};

/// The rows, and the columns, of an image.
pub const SIDE: usize = 28;

/// Reads `data`, or else the repository's copy of MNIST, or else the built-in digits.
pub fn load(data: Option<&Path>) -> Result<Mnist, Stop> {
    let mut mnist = find_digits::load(data, Path::new(CHECKOUT))?;
    if find_digits::is_transposed(&mnist) {
        for split in [&mut mnist.train, &mut mnist.test] {
            split.images = split.images.transpose(1, 2).contiguous();
        }
    }
    match [1, 2].map(|axis| mnist.train.images.size(axis)) {
        [SIDE, SIDE] => Ok(mnist),
        [rows, columns] => {
            let cause =
                format!("the images are {rows}×{columns}; this network takes {SIDE}×{SIDE}");
            Err(Stop::file(data.unwrap_or(Path::new(CHECKOUT)), cause))
        }
    }
}

/// From bytes, `[batch, rows, columns]`, to floats from 0 to 1, `[batch, 1, rows, columns]`.
pub fn to_input(pixels: &Array<u8>) -> Tensor {
    pixels.map(|pixel| f32::from(pixel) / 255.0).unsqueeze(1).into()
}

/// Up to a hundred images of each class, for up to ten classes.
pub fn by_class(split: &Split) -> impl Iterator<Item = Array<u8>> {
    let mut places = BTreeMap::<usize, Vec<usize>>::new();
    for (place, label) in split.labels.iter().enumerate() {
        places.entry(label).or_default().push(place);
    }
    let some = |all: Vec<usize>| split.images.take(0, Array::from(&all[..all.len().min(100)]));
    places.into_values().take(10).map(some)
}
