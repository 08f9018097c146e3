//! Unpacking MNIST, so that the learner's program need not know gzip.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;
use std::{env, process};

use ndgrad::io::gzip;

use super::common::Stop;
use super::stages::Stage;

const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/mnist/data");
const FILES: [&str; 4] = [
    "t10k-images-idx3-ubyte",
    "t10k-labels-idx1-ubyte",
    "train-images-idx3-ubyte",
    "train-labels-idx1-ubyte",
];

/// Unpacks the files that `stage` reads into a folder beside the grader, and names that folder.
pub fn unpack_for(stage: &Stage) -> Result<String, Stop> {
    let grader = env::current_exe().map_err(|error| Stop::Failed(error.to_string()))?;
    let folder = grader.with_file_name("unpacked-mnist");
    for name in FILES.iter().filter(|&name| stage.is_long() || stage.text.contains(name)) {
        unpack(&Path::new(CHECKOUT).join(format!("{name}.gz")), &folder.join(name))?;
    }
    Ok(folder.display().to_string())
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
