//! IDX, the format of MNIST: two zero bytes, a byte for the element type, a byte for the rank,
//! a 32-bit size for each axis, and then the values. Everything is big-endian.

use std::io;
use std::path::Path;

use super::error::{Result, in_file, refuse};
use super::limits::count_values;
use super::number::{Dtype, Storable, Values};
use super::source::{self, Source, expect_end, read_field};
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
        let mut file = Reader::new(source::open(path)?)?;
        Ok(Array::from_vec(file.read()?, file.shape))
    })
}

/// An IDX file whose header has been read.
pub(crate) struct Reader<'a> {
    pub(crate) shape: Vec<usize>,
    pub(crate) values: Values,
    input: Source<'a>,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(mut input: Source<'a>) -> io::Result<Self> {
        let magic = read_field(&mut input)?;
        let dtype = match magic {
            [0, 0, 0x08, _] => Dtype::U8,
            [0, 0, 0x09, _] => Dtype::I8,
            [0, 0, 0x0b, _] => Dtype::I16,
            [0, 0, 0x0c, _] => Dtype::I32,
            [0, 0, 0x0d, _] => Dtype::F32,
            [0, 0, 0x0e, _] => Dtype::F64,
            _ => refuse!("this is not an IDX file: it starts with \"{}\"", magic.escape_ascii()),
        };
        let size = |_| Ok(u32::from_be_bytes(read_field(&mut input)?) as usize);
        let shape = (0..magic[3]).map(size).collect::<io::Result<Vec<_>>>()?;
        let values = Values { dtype, big_endian: true, count: count_values(&shape)? };
        Ok(Self { shape, values, input })
    }

    pub(crate) fn read<T: Storable>(&mut self) -> io::Result<Vec<T>> {
        let values = self.values.read(&mut self.input)?;
        expect_end(&mut self.input)?;
        Ok(values)
    }

    pub(crate) fn read_batches<T: Storable>(
        &mut self,
        take: impl FnMut(&[T]) -> io::Result<()>,
    ) -> io::Result<()> {
        self.values.read_batches(&mut self.input, take)?;
        expect_end(&mut self.input)
    }
}
