//! File formats: arrays in and out of the files that NumPy, PyTorch and spreadsheets use.
//!
//! | Module | Holds | Reads | Writes |
//! |---|---|---|---|
//! | [`safetensors`] | Named arrays and text | yes | yes |
//! | [`npy`] | One array | yes, also gzipped | yes |
//! | [`npz`] | Named arrays | yes, also compressed | |
//! | [`csv`] | A table of numbers, or of named columns with text and gaps | yes, also gzipped | |
//! | [`idx`] | One array, as in MNIST | yes, also gzipped | |
//! | [`gzip`] | Any bytes | yes | |
//!
//! Nothing here goes by a file's extension.
//!
//! # Element types
//!
//! You choose the type of the array, as in `npy::load::<f32>(path)`, and the file's values are
//! converted to it. A float type takes the nearest value, but a finite number never becomes
//! infinite. An integer type or `bool` takes only what it can hold exactly. Anything else, such as
//! 2.5 or −1 for a `u8`, is an error.
//!
//! # Bad files
//!
//! No reader panics. An [`Error`] names the file and the cause, and calls an HTML error page, a Git
//! LFS pointer or an archive what it is. Memory is taken as values arrive, never on a header's
//! word, and gzip is unpacked at most 128 KiB past what the contents declare.
//! When an array cannot be allocated, that too is an error.
//!
//! # Limits
//!
//! A file that declares more is refused before any of its values is read.
//!
//! | What | Limit |
//! |---|---|
//! | Values in an array, counting an empty axis as 1 | 2³⁶ (69 billion) |
//! | Axes of an array | 64 |
//! | Bytes in a header, or in a line of CSV | 100,000,000 |
//! | Tensors or arrays, metadata entries, or columns of CSV | 2,000,000 of each |
//! | Nesting of JSON | 64 |
//!
//! # Saving
//!
//! Every save is atomic. It writes a hidden `.ndgrad-*.tmp` in the same folder, flushes that to the
//! disk, and renames it over the path. After a failure or a kill the old file is still whole,
//! though a kill may leave the temporary file behind. Symbolic links are followed, and the old
//! file's permissions are kept. [`check_writable`] tells in advance whether a path will do.

pub mod csv;
pub mod gzip;
pub mod idx;
pub mod npy;
pub mod npz;
pub mod safetensors;

mod atomic;
pub(crate) mod error;
mod inflate;
mod json;
pub(crate) mod limits;
pub(crate) mod number;
pub(crate) mod source;

pub use atomic::check_writable;
pub use error::{Error, Result};
pub use number::Storable;
