//! Unpacking MNIST, so that the learner's program need not know gzip.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::{env, process};

use ndgrad::io::gzip;
use ndgrad::prelude::Rng;

use super::common::Stop;
use super::stages::Stage;

const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/mnist/data");
const FILES: [&str; 4] = [
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
];

/// Small IDX files, each with its sizes, and values that are repeated to fill it.
pub const SAMPLES: [(&str, &[u32], &[u8]); 9] = [
    ("three.idx", &[3], &[1, 2, 3]),
    ("two-by-three.idx", &[2, 3], &[1, 2, 3, 4, 5, 6]),
    ("four-axes.idx", &[2, 1, 3, 2], &[1, 2, 3, 4, 5]),
    ("with two spaces.idx", &[3], &[1, 2, 3]),
    ("blanks.idx", &[8], &[32, 9, 10, 13, 10, 26, 0, 1]),
    ("high-values.idx", &[4], &[127, 128, 255, 1]),
    ("high-size.idx", &[200], &[1, 2, 3]),
    // Its size's bytes are 0 1 1 0, in either order.
    ("either-way.idx", &[65792], &[1, 2, 3]),
    ("no-axes.idx", &[], &[7]),
];

/// The same for floats, whose values are given by their bits. `models_part2.py` has them too.
const FLOATS: [(&str, &[u32], &[u32]); 5] = [
    ("one-float.idx", &[1], &[0x3FC0_0000]),
    ("six-floats.idx", &[2, 3], &[0x3F9E_0652, 0xC2F6_E979, 0x3901_73F8, 0, 0x47F1_2080]),
    ("blank-floats.idx", &[3], &[0x400D_0A20, 0x411A_0900, 0x3F20_0A0D]),
    ("floats with spaces.idx", &[1], &[0x3FC0_0000]),
    ("many-floats.idx", &[200, 1, 401], &[0x3F80_0000, 0x4000_0000, 0xC040_0000]),
];

fn write_samples(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let of_bytes = SAMPLES.map(|(name, shape, values)| (name, shape, 8, 1, values.to_vec()));
    let of_floats = FLOATS.map(|(name, shape, bits)| {
        (name, shape, 13, 4, bits.iter().flat_map(|bits| bits.to_be_bytes()).collect())
    });
    for (name, shape, kind, width, values) in of_bytes.into_iter().chain(of_floats) {
        let mut bytes = vec![0, 0, kind, shape.len() as u8];
        bytes.extend(shape.iter().flat_map(|size| size.to_be_bytes()));
        bytes.extend(values.iter().cycle().take(width * shape.iter().product::<u32>() as usize));
        if fs::read(folder.join(name)).ok().as_ref() != Some(&bytes) {
            write_whole(&folder.join(name), &bytes)?;
        }
    }
    Ok(())
}

/// Unpacks the files that `stage` reads into a folder beside the grader, and names that folder.
pub fn unpack_for(stage: &Stage) -> Result<String, Stop> {
    let folder = beside_grader("unpacked-mnist")?;
    if stage.text.contains(SAMPLES[0].0) || stage.text.contains(FLOATS[0].0) {
        write_samples(&folder).map_err(|error| Stop::file(&folder, error.to_string()))?;
    }
    for name in FILES.iter().filter(|&name| stage.is_long() || stage.text.contains(name)) {
        unpack(&Path::new(CHECKOUT).join(format!("{name}.gz")), &folder.join(name))?;
    }
    if stage.is_long() {
        write_sorted(&folder).map_err(|error| Stop::file(&folder, error.to_string()))?;
    }
    Ok(folder.display().to_string())
}

/// The path of `name` in the grader's own folder.
pub fn beside_grader(name: &str) -> Result<PathBuf, Stop> {
    let grader = env::current_exe().map_err(|error| Stop::Failed(error.to_string()))?;
    Ok(grader.with_file_name(name))
}

/// What `cnn-run` hands out, and what it keeps.
pub struct Exam {
    /// A folder with the sorted training files, and no test labels.
    pub folder: PathBuf,
    /// The test images, in an order that no file of labels has.
    pub images: PathBuf,
    /// Their labels.
    pub labels: Vec<usize>,
}

/// Unpacks the files of `cnn-run`.
pub fn unpack_exam() -> Result<Exam, Stop> {
    let whole = unpack_for(Stage::find("mnist-run").expect("it is a stage"))?;
    let folder = beside_grader("unpacked-cnn")?;
    write_exam(&Path::new(&whole).join("sorted"), &folder)
        .map_err(|error| Stop::file(&folder, error))
}

fn write_exam(sorted: &Path, folder: &Path) -> io::Result<Exam> {
    fs::create_dir_all(folder)?;
    for name in FILES[2..].iter().filter(|name| !folder.join(name).exists()) {
        write_whole(&folder.join(name), &fs::read(sorted.join(name))?)?;
    }
    let (pixels, labels) = (fs::read(sorted.join(FILES[0]))?, fs::read(sorted.join(FILES[1]))?);
    let (header, pixels) = pixels.split_at_checked(16).ok_or(io::ErrorKind::UnexpectedEof)?;
    let mut examples = Vec::from_iter(pixels.chunks(784).zip(labels.into_iter().skip(8)));
    Rng::new(0).shuffle(&mut examples);
    let (images, mut bytes) = (folder.join("unseen-images.idx"), header.to_vec());
    examples.iter().for_each(|(image, _)| bytes.extend_from_slice(image));
    write_whole(&images, &bytes)?;
    let labels = examples.iter().map(|&(_, label)| label.into()).collect();
    Ok(Exam { folder: folder.into(), images, labels })
}

/// Copies the four files into `folder/sorted`, with the training set in the order of its labels.
/// That makes no difference to a run that shuffles, and ruins one that does not.
fn write_sorted(folder: &Path) -> io::Result<()> {
    let sorted = folder.join("sorted");
    fs::create_dir_all(&sorted)?;
    let labels = fs::read(folder.join(FILES[3]))?;
    let mut order = Vec::from_iter(0..labels.len().saturating_sub(8));
    order.sort_by_key(|&example| labels[8 + example]);
    for name in FILES.into_iter().filter(|name| !sorted.join(name).exists()) {
        let mut bytes = fs::read(folder.join(name))?;
        if name.starts_with("train") {
            let (header, size) = if name.contains("images") { (16, 784) } else { (8, 1) };
            let values = bytes.split_off(header.min(bytes.len()));
            let rows = Vec::from_iter(values.chunks(size));
            for &example in &order {
                bytes.extend_from_slice(rows.get(example).ok_or(io::ErrorKind::UnexpectedEof)?);
            }
        }
        write_whole(&sorted.join(name), &bytes)?;
    }
    Ok(())
}

/// Another grader may be reading the file, so it appears whole or not at all.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let partial = path.with_extension(format!("{}.tmp", process::id()));
    fs::write(&partial, bytes)?;
    fs::rename(partial, path)
}

/// Unpacks one file, unless that was done before. It appears at `to` whole, or not at all.
pub fn unpack(from: &Path, to: &Path) -> Result<(), Stop> {
    if to.exists() {
        return Ok(());
    }
    if !from.exists() {
        let cause = "not found. The published package has no room for MNIST's training files, so \
                     this stage needs a clone of the repository; --quick leaves it out";
        return Err(Stop::file(from, cause));
    }
    let partial = to.with_extension(format!("{}.tmp", process::id()));
    write_unpacked(from, &partial).and_then(|()| fs::rename(&partial, to)).map_err(|error| {
        _ = fs::remove_file(&partial);
        Stop::file(from, format!("cannot unpack it to {}: {error}", to.display()))
    })
}

fn write_unpacked(from: &Path, to: &Path) -> io::Result<()> {
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut bytes = gzip::Reader::new(BufReader::new(File::open(from)?));
    io::copy(&mut bytes, &mut File::create(to)?).map(drop)
}
