//! Data augmentation: a digit that has moved a little is the same digit, and a new example.

use ndgrad::prelude::*;

/// Moves each of `images`, `[batch, rows, columns]`, by its own random amount: up to `most` pixels
/// up or down, and as many left or right. What leaves the frame is lost, and what enters is black.
pub fn shift(images: &Array<u8>, most: usize, rng: &mut Rng) -> Array<u8> {
    if most == 0 {
        return images.clone(); // Taking nothing from `rng` leaves the later shuffles as they were.
    }
    // Put a black border round each image, and cut out a window of the old size from anywhere.
    let padded = images.pad([0, most, most], [0, most, most], 0);
    let (rows, columns) = (images.size(1), images.size(2));
    let windows = (0..images.size(0)).map(|image| {
        let [top, left] = [(); 2].map(|()| rng.below(2 * most + 1));
        padded.select(0, image).slice(0, top..top + rows).slice(1, left..left + columns)
    });
    Array::stack(windows, 0)
}
