//! Files in and out. `make_fixtures.py` wrote the fixtures with NumPy, safetensors and zlib.

mod advice;
mod checkpoint;
mod csv;
mod foreign;
mod gaps;
mod gzip;
mod idx;
mod mnist;
mod mutation;
mod npy;
mod npz;
mod safetensors;
mod saving;
mod state;
mod table;
mod undrawn;

use std::fmt::Debug;
use std::fs;
use std::path::{Path, PathBuf};

use crate::common::Folder;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/fixtures").join(name)
}

fn fixture_bytes(name: &str) -> Vec<u8> {
    fs::read(fixture(name)).unwrap()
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
