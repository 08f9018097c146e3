//! Finding the data, and serving it in batches.
//!
//! Pixels stay bytes until their batch is due. As floats, MNIST's would take 220 MB.

use std::fmt;
use std::path::{Path, PathBuf};

use ndgrad::data::Mnist;
use ndgrad::prelude::*;

use super::common::Stop;
use super::common::terminal::commas;
use super::find_digits::{self, CHECKOUT};
use super::flags::{Flags, Preset};
use super::shift::shift;
use super::train::Batch;

/// LeNet's convolutions and poolings leave nothing of a shorter side.
const LENET_LEAST_SIDE: usize = 12;
/// The first linear layer grows with the image: at this size, training it takes a gigabyte.
const MOST_PIXELS: usize = 512 * 512;
/// How many pixels to test at once, which bounds the memory that testing takes.
const TEST_PIXELS: usize = 250 * 28 * 28;

/// A data set, ready for one recipe.
pub struct Digits {
    mnist: Mnist,
    train: DataLoader<u8>,
    test: DataLoader<u8>,
    /// The mean and the standard deviation that pixels from 0 to 1 are normalised by.
    normal: (f32, f32),
    /// The most pixels by which a training image is moved.
    shift: usize,
}

impl Digits {
    /// Reads `--data`, or else the repository's copy of MNIST, or else the built-in digits.
    pub fn load(flags: &Flags) -> Result<Self, Stop> {
        Self::load_with(flags, Path::new(CHECKOUT))
    }

    /// [`load`](Self::load), with the repository's copy expected in `checkout`.
    pub fn load_with(flags: &Flags, checkout: &Path) -> Result<Self, Stop> {
        let mnist = find_digits::load(flags.data.as_deref(), checkout)?;

        let Mnist { train, test, .. } = &mnist;
        let (rows, columns) = (train.images.size(1), train.images.size(2));
        if let Some(rule) = broken_rule(flags.recipe, rows, columns) {
            let cause = format!("the images are {rows}×{columns}; {rule}");
            return Err(Stop::file(flags.data.as_deref().unwrap_or(checkout), cause));
        }
        let most = rows.min(columns) / 2;
        if flags.shift > most {
            let cause =
                format!("a larger one can move most of a {rows}×{columns} image out of sight");
            return Err(Stop::BadFlag(format!("--shift must be at most {most}: {cause}")));
        }
        let largest = largest_batch(flags.recipe, rows * columns, mnist.classes);
        if flags.batch_size.min(train.labels.len()) > largest {
            let advice = format!("give a --batch-size of at most {largest}");
            return Err(Stop::BadFlag(format!("a step would need over 4 GB of memory; {advice}")));
        }
        let test_batch_size = (TEST_PIXELS / (rows * columns)).clamp(1, 1000);
        Ok(Self {
            train: DataLoader::new(train.images.clone(), train.labels.clone(), flags.batch_size),
            test: DataLoader::new(test.images.clone(), test.labels.clone(), test_batch_size),
            normal: if flags.recipe == Preset::Classic { (0.28, 0.35) } else { (0.0, 1.0) },
            shift: flags.shift,
            mnist,
        })
    }

    /// One pass over the training set, in a new order and with new shifts.
    pub fn train(&self, rng: &mut Rng) -> impl Iterator<Item = Batch> {
        let batches = self.train.shuffled(rng);
        batches.map(|(pixels, labels)| (self.to_input(&shift(&pixels, self.shift, rng)), labels))
    }

    /// One pass over the test set, in its own order.
    pub fn test(&self) -> impl Iterator<Item = Batch> {
        self.test.iter().map(|(pixels, labels)| (self.to_input(&pixels), labels))
    }

    fn to_input(&self, pixels: &Array<u8>) -> Tensor {
        // (pixel / 255 − mean) / std, without a division for each pixel.
        let (mean, std) = self.normal;
        let (scale, shift) = (1.0 / (255.0 * std), mean / std);
        pixels.map(move |pixel| f32::from(pixel) * scale - shift).unsqueeze(1).into()
    }

    /// The number of batches in one pass over the training set.
    pub fn steps(&self) -> usize {
        self.train.len()
    }

    /// The rows and the columns of an image.
    pub fn size(&self) -> [usize; 2] {
        [1, 2].map(|axis| self.mnist.test.images.size(axis))
    }

    /// The number of classes.
    pub fn classes(&self) -> usize {
        self.mnist.classes
    }

    /// The files of the data set. The built-in digits have none.
    pub fn files(&self) -> &[PathBuf] {
        &self.mnist.files
    }

    /// The test images, `[examples, rows, columns]`, upright for drawing. The network sees them as
    /// they are stored, as it would in PyTorch.
    pub fn test_images(&self) -> Array<u8> {
        let images = &self.mnist.test.images;
        if find_digits::is_transposed(&self.mnist) {
            images.transpose(1, 2)
        } else {
            images.clone()
        }
    }
}

fn broken_rule(recipe: Preset, rows: usize, columns: usize) -> Option<String> {
    if recipe == Preset::Lenet && rows.min(columns) < LENET_LEAST_SIDE {
        Some(format!("lenet needs {LENET_LEAST_SIDE} pixels a side, so try --recipe mlp"))
    } else if rows * columns > MOST_PIXELS {
        Some(format!("these networks take at most {} pixels", commas(MOST_PIXELS)))
    } else {
        None
    }
}

/// Roughly how many images fit in 4 GB, with every layer's output and gradient for each.
fn largest_batch(recipe: Preset, pixels: usize, classes: usize) -> usize {
    let bytes_per_pixel = if recipe == Preset::Lenet { 170 } else { 5 };
    4_000_000_000 / (bytes_per_pixel * pixels + 20 * classes + 6000)
}

/// One line on what is trained on and what is tested on.
impl fmt::Display for Digits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Mnist { train, test, classes, held_out, .. } = &self.mnist;
        let [train, test] = [train, test].map(|split| commas(split.labels.len()));
        let [rows, columns] = self.size();
        if self.files().is_empty() {
            write!(
                f,
                "No --data or checkout: training on {train} built-in digits, testing on {test}"
            )
        } else if *held_out {
            write!(
                f,
                "No labelled test set: training on {train} images, testing on {test} held out"
            )
        } else {
            let each = format!("{rows}×{columns} pixels, {classes} classes");
            write!(f, "Training on {train} images, testing on {test} ({each})")
        }
    }
}
