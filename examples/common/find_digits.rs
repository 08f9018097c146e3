//! Finding the data for the examples that read digits. Only they include this file.

use std::path::Path;

use ndgrad::data::Mnist;

/// Where the repository keeps its copy of MNIST.
pub const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/mnist/data");

// The published crate has no room for the training files, so the test files stand in for them.
const BUILT_IN_IMAGES: &[u8] = include_bytes!("../mnist/data/t10k-images-idx3-ubyte.gz");
const BUILT_IN_LABELS: &[u8] = include_bytes!("../mnist/data/t10k-labels-idx1-ubyte.gz");

/// Reads `data`, or else the copy of MNIST in `checkout`, or else the built-in digits.
pub fn load(data: Option<&Path>, checkout: &Path) -> ndgrad::io::Result<Mnist> {
    let is_there = checkout.join("train-images-idx3-ubyte.gz").exists();
    match data.or(is_there.then_some(checkout)) {
        Some(path) => Mnist::load(path),
        None => Mnist::from_bytes(BUILT_IN_IMAGES, BUILT_IN_LABELS),
    }
}

/// Whether the pictures are stored transposed, as EMNIST's are. Only the files' names can tell.
pub fn is_transposed(mnist: &Mnist) -> bool {
    let mut names = mnist.files.iter().filter_map(|file| file.file_name());
    names.any(|name| name.to_string_lossy().to_lowercase().starts_with("emnist"))
}
