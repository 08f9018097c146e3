//! Files in and out. `make_fixtures.py` wrote the fixtures with NumPy, safetensors and zlib.

mod checkpoint;
mod csv;
mod foreign;
mod gzip;
mod idx;
mod mnist;
mod mutation;
mod npy;
mod npz;
mod pytorch_layers;
mod pytorch_second;
mod safetensors;
mod saving;
mod state;
mod table;

use std::fmt::Debug;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/fixtures").join(name)
}

fn fixture_bytes(name: &str) -> Vec<u8> {
    fs::read(fixture(name)).unwrap()
}

/// An empty folder that is removed afterwards.
struct Folder(PathBuf);

impl Folder {
    fn new() -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name =
            format!("files-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        let _ = fs::remove_dir_all(&path);
        fs::create_dir_all(&path).unwrap();
        Self(path)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        // Truncating a file in place makes some file systems flush it, which is slow.
        let _ = fs::remove_file(&path);
        fs::write(&path, contents).unwrap();
        path
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// Asserts a failure whose message is one line with each of `parts` in it.
#[track_caller]
fn assert_fails<T: Debug>(result: ndgrad::io::Result<T>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(!message.contains(char::is_control), "{message:?}");
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in: {message}");
    }
}

/// Checks the arrays of `extremes` in `make_fixtures.py`, which `$load` must find by NumPy's code.
macro_rules! assert_extremes {
    ($load:ident) => {
        crate::files::assert_extremes!($load: "i1" i8, "i2" i16, "i4" i32, "i8" i64);
        crate::files::assert_extremes!($load: "u1" u8, "u2" u16, "u4" u32, "u8" u64);
        assert_eq!($load::<bool>("b1").to_vec(), [true, false, false, true, true, false]);
        // Printing tells -0 from 0, and makes NaN equal to itself.
        let floats = [
            ("f2", 65504.0, 1.0 / 16_777_216.0),
            ("f4", f32::MAX.into(), f32::from_bits(1).into()),
            ("f8", f64::MAX, f64::from_bits(1)),
        ];
        for (code, max, tiny) in floats {
            let expected = [max, tiny, -0.0, -1.5, f64::NEG_INFINITY, f64::NAN];
            assert_eq!(format!("{:?}", $load::<f64>(code).to_vec()), format!("{expected:?}"));
        }
    };
    ($load:ident: $($code:literal $type:ident),*) => {$(
        assert_eq!($load::<$type>($code).shape(), [2, 3]);
        assert_eq!($load::<$type>($code).to_vec(), [$type::MIN, $type::MAX, 0, 1, 2, 100]);
    )*};
}
use assert_extremes;
