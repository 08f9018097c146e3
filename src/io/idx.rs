//! IDX, the format of MNIST: two zero bytes, a byte for the element type, a byte for the rank,
//! a 32-bit size for each axis, and then the values. Everything is big-endian.

use std::io;
use std::path::Path;

use super::error::{Result, in_file, refuse};
use super::limits::count_values;
use super::number::{Dtype, Storable, Values};
use super::source::{self, Source, read_field};
use crate::array::Array;

/// Reads an IDX file of any of the six element types, gzipped or not.
///
/// ```
/// let path = "examples/mnist/data/t10k-labels-idx1-ubyte.gz";
/// let labels = ndgrad::io::idx::load::<usize>(path)?;
/// assert_eq!(labels.to_vec()[..5], [7, 2, 1, 0, 4]);
/// # Ok::<(), ndgrad::io::Error>(())
/// ```
///
/// # Errors
/// If the file is unreadable, is not IDX, is shorter or longer than its header declares, or holds
/// a value that [does not fit](super#element-types) `T`.
pub fn load<T: Storable>(path: impl AsRef<Path>) -> Result<Array<T>> {
    let path = path.as_ref();
    in_file(path, || {
        let mut input = source::open(path)?;
        let (values, shape) = read_header(&mut input)?;
        Ok(Array::from_vec(values.read(&mut input)?, shape))
    })
}

/// The values that follow the header, and their shape.
pub(crate) fn read_header(input: &mut Source) -> io::Result<(Values, Vec<usize>)> {
    let magic = read_field(input)?;
    let dtype = match magic {
        [0, 0, 0x08, _] => Dtype::U8,
        [0, 0, 0x09, _] => Dtype::I8,
        [0, 0, 0x0b, _] => Dtype::I16,
        [0, 0, 0x0c, _] => Dtype::I32,
        [0, 0, 0x0d, _] => Dtype::F32,
        [0, 0, 0x0e, _] => Dtype::F64,
        _ => refuse!("this is not an IDX file: it starts with \"{}\"", magic.escape_ascii()),
    };
    let size = |_| Ok(u32::from_be_bytes(read_field(input)?) as usize);
    let shape = (0..magic[3]).map(size).collect::<io::Result<Vec<_>>>()?;
    Ok((Values { dtype, big_endian: true, count: count_values(&shape)? }, shape))
}
