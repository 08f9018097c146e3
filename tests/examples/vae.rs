//! The `vae` example: its maths, its picture, and the files that it leaves alone.

use std::fs;
use std::path::Path;

use ndgrad::prelude::*;

use crate::programs::vae::common::Stop;
use crate::programs::vae::flags::Flags;
use crate::programs::vae::model::{Vae, divergence};
use crate::programs::vae::{png, run, walk};
use crate::{folder, words};

#[test]
fn the_divergence_is_zero_only_for_the_standard_normal() {
    // For μ = [3, 0] and σ² = [1, 4]: ½ (9 + 1 − 1 − 0) + ½ (0 + 4 − 1 − ln 4) = 6 − ln 2.
    let mean = Tensor::new([[0.0, 0.0], [3.0, 0.0]]);
    let log_variance = Tensor::new([[1.0, 1.0], [1.0, 4.0]]).log();
    assert!(divergence(&mean, &log_variance).allclose(Tensor::new([0.0, 5.306853]), 0.0, 1e-6));
}

#[test]
fn the_error_is_summed_over_pixels_and_reaches_the_encoder_through_the_draw() {
    let mut rng = Rng::new(0);
    let (model, images) = (Vae::new(&mut rng), Tensor::rand([2, 1, 28, 28], &mut rng));
    model.losses(&images, &mut rng).0.backward();
    // One half of this bias is the mean's, and the other the variance's.
    let grad = model.parameters().get("encoder.5.2.bias").unwrap().grad().unwrap();
    assert!(grad.ne(0.0).all(), "{grad}");

    // With no weights every logit is 0, and each pixel costs ln 2: 784 ln 2 = 543.427.
    model.parameters().iter().for_each(|(_, weight)| weight.set(weight.array().zeros_like()));
    assert!(model.losses(&images, &mut rng).0.allclose(543.427, 1e-5, 0.0));
}

#[test]
fn a_walk_takes_even_steps_and_comes_back() {
    let there = Tensor::arange(0.0, 10.0, 1.0);
    let expected = Tensor::stack([&there, &there.flip(0)], 0).unsqueeze(2);
    assert!(walk(&Tensor::new([[0.0], [9.0]])).allclose(&expected, 0.0, 1e-5));
}

#[test]
fn a_png_has_the_bytes_that_pythons_zlib_gives() {
    // Made with `struct.pack`, `zlib.crc32` and `zlib.compress(rows, 0)`.
    let expected = "\
        89504e470d0a1a0a\
        0000000d4948445200000003000000020800000000b81f39c6\
        0000001374455874536f667477617265006e6467726164207661654a549a7f\
        00000013494441547801010800f7ff000080ff00010203080d018602e95716\
        0000000049454e44ae426082";
    let file = png::encode(&Array::from([[0, 128, 255], [1, 2, 3]]));
    assert_eq!(file.iter().map(|byte| format!("{byte:02x}")).collect::<String>(), expected);
}

#[test]
fn a_large_png_has_several_blocks() {
    // 300 rows of 1 + 299 bytes are 65,535 + 24,465 (0x5f91). The sum is from `zlib.adler32`.
    let file = png::encode(&Array::from_elem([300, 299], 255));
    let blocks = &file[file.windows(4).position(|kind| kind == b"IDAT").unwrap() + 6..];
    assert_eq!(blocks[..5], [0, 0xff, 0xff, 0, 0]);
    assert_eq!(blocks[65_540..][..5], [1, 0x91, 0x5f, 0x6e, 0xa0]);
    assert_eq!(blocks[90_010..][..4], 0x08d11a10_u32.to_be_bytes());
}

/// Trains on three blank images of two classes.
fn run_on_blanks(folder: &Path, side: u8, out: &str, seed: u64) -> Result<Vec<u8>, Stop> {
    let mut images = vec![0, 0, 8, 3, 0, 0, 0, 3, 0, 0, 0, side, 0, 0, 0, side];
    images.resize(16 + 3 * usize::from(side).pow(2), 0);
    for split in ["train", "test"] {
        fs::write(folder.join(format!("{split}-images")), &images).unwrap();
        fs::write(folder.join(format!("{split}-labels")), [0, 0, 8, 1, 0, 0, 0, 3, 5, 2, 5])
            .unwrap();
    }
    run(Flags { data: Some(folder.into()), epochs: 1, seed, out: folder.join(out) })?;
    Ok(fs::read(folder.join(out)).unwrap())
}

#[test]
fn a_run_replaces_its_own_picture_and_nothing_else() {
    let folder = folder("vae_replaces");
    let first = run_on_blanks(&folder, 28, "picture", 0).unwrap();
    // Two halves of ten images and a gap of 7 are 567 wide. Two classes are 56 high.
    assert_eq!(first[16..24], [567_u32.to_be_bytes(), 56_u32.to_be_bytes()].concat());
    assert!(run_on_blanks(&folder, 28, "picture", 1).unwrap() != first);
    assert!(run_on_blanks(&folder, 28, "picture", 0).unwrap() == first);

    let someone_elses = [&first[..33], &first[64..]].concat();
    for old in [&b"notes"[..], &someone_elses] {
        fs::write(folder.join("old"), old).unwrap();
        let result = run_on_blanks(&folder, 28, "old", 0);
        assert!(matches!(result, Err(Stop::Failed(text)) if text.contains("another --out")));
        assert!(fs::read(folder.join("old")).unwrap() == old);
    }
}

#[test]
fn a_run_refuses_what_it_cannot_use() {
    let folder = folder("vae_refuses");
    for (out, cause) in [("new", "the images are 5×5"), ("no/folder", "does not exist")] {
        let result = run_on_blanks(&folder, 5, out, 0);
        assert!(matches!(result, Err(Stop::Failed(text)) if text.contains(cause)), "{cause}");
    }
    assert!(!folder.join("new").exists());
    assert!(matches!(Flags::parse(words("--epochs 0")), Err(Stop::BadFlag(_))));
    let Err(Stop::Help(help)) = Flags::parse(words("--help")) else { panic!("no help") };
    assert!(help.lines().all(|line| line.len() <= 80), "{help}");
}
