//! NumPy's `.npy`: a magic string, a version, a header that is a Python dict, and the values.
//!
//! ```
//! use ndgrad::{Array, io::npy};
//!
//! let path = std::env::temp_dir().join("ndgrad-example.npy");
//! npy::save(&path, &Array::from_vec(vec![1u8, 2, 3, 4], [2, 2]))?;
//! assert_eq!(npy::load::<f32>(&path)?.to_vec(), [1.0, 2.0, 3.0, 4.0]);
//! # std::fs::remove_file(path)?;
//! # Ok::<(), std::io::Error>(())
//! ```

use std::io::{self, Read};
use std::path::Path;

use super::atomic;
use super::error::{Result, in_file, invalid, quoted, refuse};
use super::limits::{MAX_RANK, count_values};
use super::number::{Dtype, Storable, Values, write_values};
use super::source::{self, read_field, read_header};
use crate::array::Array;

const MAGIC: &[u8; 6] = b"\x93NUMPY";

#[rustfmt::skip]
const DTYPES: [(&str, Dtype); 12] = [
    ("b1", Dtype::Bool), ("f2", Dtype::F16), ("f4", Dtype::F32), ("f8", Dtype::F64),
    ("i1", Dtype::I8), ("i2", Dtype::I16), ("i4", Dtype::I32), ("i8", Dtype::I64),
    ("u1", Dtype::U8), ("u2", Dtype::U16), ("u4", Dtype::U32), ("u8", Dtype::U64),
];

/// Reads what `numpy.save` wrote: versions 1 to 3, either byte order, C or Fortran order, and
/// floats, integers or bools. The file may be gzipped.
///
/// # Errors
/// If the file is unreadable or damaged, holds another type (pickled objects are never read), or
/// holds a value that [does not fit](super#element-types) `T`.
pub fn load<T: Storable>(path: impl AsRef<Path>) -> Result<Array<T>> {
    let path = path.as_ref();
    in_file(path, || read(&mut source::open(path)?))
}

/// Reads an array, which must be all that is left of `input`.
pub(super) fn read<T: Storable>(mut input: &mut dyn Read) -> io::Result<Array<T>> {
    let (values, fortran_order, mut shape) = parse_header(&header_text(&mut input)?)?;
    let values = values.read(&mut input)?;
    if !fortran_order {
        return Ok(Array::from_vec(values, shape));
    }
    // Fortran order is the C order of the transpose, so a view undoes it.
    shape.reverse();
    let axes: Vec<usize> = (0..shape.len()).rev().collect();
    Ok(Array::from_vec(values, shape).permute(axes))
}

/// Writes an array for `numpy.load`, [atomically](super#saving).
///
/// # Errors
/// If the file cannot be written, or the array passes the [limits](super#limits).
pub fn save<T: Storable>(path: impl AsRef<Path>, array: &Array<T>) -> Result<()> {
    let (code, _) = DTYPES.iter().find(|(_, dtype)| *dtype == T::DTYPE).expect("NumPy has it");
    let order = if T::DTYPE.size() == 1 { '|' } else { '<' };
    let sizes: Vec<_> = array.shape().iter().map(usize::to_string).collect();
    let shape = sizes.join(", ") + if sizes.len() == 1 { "," } else { "" };
    let dict =
        format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({shape}), }}");
    // Ten bytes come before the header. Spaces and a newline bring the values to a multiple of 64.
    let size = (10 + dict.len() + 1).next_multiple_of(64) - 10;
    atomic::save(path.as_ref(), |out| {
        count_values(array.shape())?;
        out.write_all(&[&MAGIC[..], &[1, 0], &(size as u16).to_le_bytes()].concat())?;
        writeln!(out, "{dict:width$}", width = size - 1)?;
        write_values(array, out)
    })
}

fn header_text(input: &mut impl Read) -> io::Result<String> {
    let magic = read_field(input)?;
    if magic != *MAGIC {
        refuse!("this is not a .npy file: it starts with \"{}\"", magic.escape_ascii());
    }
    let size = match read_field(input)? {
        [1, 0] => u16::from_le_bytes(read_field(input)?).into(),
        [2 | 3, 0] => u32::from_le_bytes(read_field(input)?),
        [major, minor] => refuse!("this is .npy version {major}.{minor}; 1.0 to 3.0 are known"),
    };
    // Only the names of a record's fields can be other than ASCII, and records are refused.
    Ok(String::from_utf8_lossy(&read_header(input, size.into())?).into_owned())
}

/// Parses `{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }`, in any order of keys.
fn parse_header(text: &str) -> io::Result<(Values, bool, Vec<usize>)> {
    let malformed = || invalid(format!("the header is malformed: {}", quoted(text.trim())));
    let (mut descr, mut fortran_order, mut shape) = (None, None, None);
    let mut rest = Python(text);
    rest.eat("{").ok_or_else(malformed)?;
    while rest.eat("}").is_none() {
        let key = rest.string().filter(|_| rest.eat(":").is_some());
        match key.ok_or_else(malformed)? {
            "descr" if rest.eat("[").is_some() => {
                refuse!("the array holds records with named fields; save each field by itself")
            }
            "descr" => descr = rest.string(),
            "fortran_order" => fortran_order = rest.boolean(),
            "shape" => shape = rest.sizes(),
            _ => return Err(malformed()),
        }
        rest.eat(",");
    }
    let (Some(descr), Some(fortran_order), Some(shape), "") =
        (descr, fortran_order, shape, rest.0.trim())
    else {
        return Err(malformed());
    };
    let code = descr.strip_prefix(['<', '>', '|', '=']).unwrap_or(descr);
    if code.starts_with('O') {
        refuse!("the array holds pickled objects, which are never read as they can run code");
    }
    let Some(&(_, dtype)) = DTYPES.iter().find(|(known, _)| *known == code) else {
        refuse!("the type {} is not a float, integer or bool that we read", quoted(descr));
    };
    let big_endian =
        descr.starts_with('>') || cfg!(target_endian = "big") && !descr.starts_with('<');
    Ok((Values { dtype, big_endian, count: count_values(&shape)? }, fortran_order, shape))
}

/// What is left to read of a Python literal.
struct Python<'a>(&'a str);

impl<'a> Python<'a> {
    fn eat(&mut self, token: &str) -> Option<()> {
        self.0 = self.0.trim_start().strip_prefix(token)?;
        Some(())
    }

    fn string(&mut self) -> Option<&'a str> {
        let quote = ["'", "\""].into_iter().find(|quote| self.eat(quote).is_some())?;
        let string;
        (string, self.0) = self.0.split_once(quote)?;
        Some(string)
    }

    fn boolean(&mut self) -> Option<bool> {
        self.eat("True").map(|()| true).or_else(|| self.eat("False").map(|()| false))
    }

    /// A tuple of sizes, cut off just past the limit on rank. Python 2 wrote them as `3L`.
    fn sizes(&mut self) -> Option<Vec<usize>> {
        self.eat("(")?;
        let inside;
        (inside, self.0) = self.0.split_once(')')?;
        let sizes = inside.trim().split_terminator(',').take(MAX_RANK + 1);
        sizes.map(|size| size.trim().trim_end_matches('L').parse().ok()).collect()
    }
}
