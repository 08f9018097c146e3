//! safetensors: named arrays in one file, as PyTorch and Hugging Face exchange them.
//!
//! A file is the size of its header as eight bytes, the header in JSON, and then the values, all
//! little-endian. The header gives each tensor's type, shape and range of bytes.
//!
//! ```
//! use ndgrad::{Array, io::safetensors};
//!
//! let path = std::env::temp_dir().join("ndgrad-example.safetensors");
//! safetensors::Writer::new()
//!     .tensor("weight", &Array::from_vec(vec![0.5f32, 1.5], [1, 2]))
//!     .tensor("labels", &Array::from_vec(vec![3usize, 1], [2]))
//!     .metadata("author", "me")
//!     .save(&path)?;
//!
//! let file = safetensors::Reader::open(&path)?;
//! assert!(file.names().eq(["labels", "weight"]));
//! assert_eq!(file.tensor::<f32>("weight")?.to_vec(), [0.5, 1.5]);
//! assert_eq!(file.metadata()["author"], "me");
//! # std::fs::remove_file(path)?;
//! # Ok::<(), std::io::Error>(())
//! ```

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::error::{Result, about, in_file, invalid, quoted, refuse, truncated};
use super::json::{self, Parser};
use super::limits::{MAX_NAMES, MAX_RANK, MAX_TEXT, count_values, insert};
use super::number::{Dtype, Storable, Values, write_values};
use super::source::{open_seekable, read_field, read_header, read_start, refuse_impostor};
use super::{atomic, gzip};
use crate::array::Array;

const METADATA: &str = "__metadata__";

#[rustfmt::skip]
const DTYPES: [(&str, Dtype); 13] = [
    ("F16", Dtype::F16), ("BF16", Dtype::Bf16), ("F32", Dtype::F32), ("F64", Dtype::F64),
    ("I8", Dtype::I8), ("I16", Dtype::I16), ("I32", Dtype::I32), ("I64", Dtype::I64),
    ("U8", Dtype::U8), ("U16", Dtype::U16), ("U32", Dtype::U32), ("U64", Dtype::U64),
    ("BOOL", Dtype::Bool),
];

/// An open safetensors file. A tensor is read from the disk only when it is asked for.
#[derive(Debug)]
pub struct Reader {
    path: PathBuf,
    file: Mutex<Box<dyn Input>>,
    data_start: u64,
    entries: BTreeMap<String, Entry>,
    metadata: BTreeMap<String, String>,
}

/// A file, or its bytes in memory.
trait Input: Read + Seek + Send + fmt::Debug {}
impl<T: Read + Seek + Send + fmt::Debug> Input for T {}

impl Reader {
    /// Reads the header, and checks it against the size of the file.
    ///
    /// # Errors
    /// If the file is unreadable, is not safetensors, or is damaged: a name appears twice, or the
    /// tensors do not cover the data exactly once.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        in_file(path, || Self::new(path, Box::new(open_seekable(path)?)))
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let path = Path::new("<bytes>");
        in_file(path, || Self::new(path, Box::new(Cursor::new(bytes.to_vec()))))
    }

    fn new(path: &Path, mut file: Box<dyn Input>) -> io::Result<Self> {
        let header = header_text(&mut file)?;
        let (mut entries, mut metadata) = (BTreeMap::new(), BTreeMap::new());
        let mut json = Parser::new(&header);
        json.object(|json, name| match &*name {
            METADATA if json.eat("null") => Ok(()),
            METADATA => json.object(|json, key| insert(&mut metadata, key, json.string()?)),
            _ => {
                let entry = Entry::parse(json).map_err(about("tensor", &name))?;
                insert(&mut entries, name, entry)
            }
        })?;
        json.end()?;
        let data_start = file.stream_position()?;
        check_coverage(&entries, file.seek(SeekFrom::End(0))?.saturating_sub(data_start))?;
        Ok(Self { path: path.to_owned(), file: Mutex::new(file), data_start, entries, metadata })
    }

    /// The path that was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The names of the tensors, sorted.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// A tensor's shape, or `None` if there is no such tensor.
    pub fn shape(&self, name: &str) -> Option<&[usize]> {
        Some(&self.entries.get(name)?.shape)
    }

    /// A tensor's type as the file spells it, such as `"BF16"`, or `None` if there is no such tensor.
    pub fn dtype(&self, name: &str) -> Option<&str> {
        Some(&self.entries.get(name)?.dtype)
    }

    /// The free-form text that the file carries.
    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.metadata
    }

    /// Reads a tensor of type `F16`, `BF16`, `F32`, `F64`, `BOOL` or any integer type.
    ///
    /// # Errors
    /// If there is no such tensor, if it has another type, such as `F8_E4M3`, or if it holds a
    /// value that [does not fit](super#element-types) `T`.
    pub fn tensor<T: Storable>(&self, name: &str) -> Result<Array<T>> {
        let read = || {
            let Some(entry) = self.entries.get(name) else { refuse!("it is not in the file") };
            let Some(values) = entry.values()? else {
                refuse!("its type {} is not one that we read", quoted(&entry.dtype))
            };
            let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
            file.seek(SeekFrom::Start(self.data_start + entry.bytes.start))?;
            let mut bytes = file.by_ref().take(entry.bytes.end - entry.bytes.start);
            Ok(Array::from_vec(values.read(&mut bytes)?, &entry.shape[..]))
        };
        in_file(&self.path, || read().map_err(about("tensor", name)))
    }
}

fn header_text(file: &mut impl Input) -> io::Result<String> {
    let start = read_start(file)?;
    file.rewind()?;
    // There is no magic number, and a header's size can begin like any other format's. But
    // only a small size has four zeros on top.
    if start.get(4..8) != Some(&[0; 4]) || !start[8..].trim_ascii_start().starts_with(b"{") {
        refuse_impostor(&start)?;
        if start.starts_with(&gzip::MAGIC) {
            refuse!("this is a gzip file; unpack it first");
        }
    }
    let size = u64::from_le_bytes(read_field(file)?);
    if start[8..].trim_ascii_start().first().is_some_and(|&byte| byte != b'{') {
        refuse!("this is not a safetensors file: it starts with \"{}\"", start[..8].escape_ascii());
    }
    String::from_utf8(read_header(file, size)?).map_err(|_| invalid("the header is not UTF-8"))
}

/// Each byte must belong to exactly one tensor. So a small file cannot load as a large one.
fn check_coverage(entries: &BTreeMap<String, Entry>, size: u64) -> io::Result<()> {
    let mut entries: Vec<_> = entries.iter().collect();
    entries.sort_unstable_by_key(|(_, entry)| (entry.bytes.start, entry.bytes.end));
    let mut end = 0;
    for (name, entry) in entries {
        if entry.bytes.start != end {
            return Err(about("tensor", name)(invalid("it overlaps another, or follows a gap")));
        }
        end = entry.bytes.end;
    }
    if size < end {
        return Err(truncated(format!("it holds {size} of its {end} bytes of data")));
    }
    if size > end {
        refuse!("the file holds more data than its header declares, so it may be corrupt");
    }
    Ok(())
}

#[derive(Debug)]
struct Entry {
    dtype: String,
    shape: Vec<usize>,
    bytes: Range<u64>,
}

impl Entry {
    fn parse(json: &mut Parser) -> io::Result<Self> {
        let (mut dtype, mut shape, mut offsets) = (None, None, None);
        json.object(|json, key| {
            let is_repeat = match &*key {
                "dtype" => dtype.replace(json.string()?).is_some(),
                "shape" => shape.replace(naturals::<usize>(json)?).is_some(),
                "data_offsets" => offsets.replace(naturals::<u64>(json)?).is_some(),
                _ => return json.skip(),
            };
            if is_repeat { Err(invalid(format!("it has two of `{key}`"))) } else { Ok(()) }
        })?;
        let (Some(dtype), Some(shape), Some(&[start, end])) = (dtype, shape, offsets.as_deref())
        else {
            refuse!("it needs a `dtype`, a `shape` and two `data_offsets`");
        };
        let entry = Self { dtype, shape, bytes: start..end };
        let needed = entry.values()?.map(|values| values.count as u64 * values.dtype.size() as u64);
        if start > end || needed.is_some_and(|needed| needed != end - start) {
            refuse!("bytes {start} to {end} do not suit its type and its shape {:?}", entry.shape);
        }
        Ok(entry)
    }

    /// `None` for a type that we lack.
    fn values(&self) -> io::Result<Option<Values>> {
        let count = count_values(&self.shape)?;
        let known = DTYPES.iter().find(|(name, _)| *name == self.dtype);
        Ok(known.map(|&(_, dtype)| Values { dtype, big_endian: false, count }))
    }
}

fn naturals<N: std::str::FromStr>(json: &mut Parser) -> io::Result<Vec<N>> {
    let mut numbers = Vec::new();
    json.list(["[", "]"], &mut |json| {
        if numbers.len() == MAX_RANK {
            refuse!("it has more axes or offsets than the limit of {MAX_RANK}");
        }
        json.number("a size or an offset").map(|number| numbers.push(number))
    })?;
    Ok(numbers)
}

/// Gathers arrays of any types, without copying them, and saves them in one file.
#[derive(Default)]
pub struct Writer {
    tensors: Vec<Pending>,
    metadata: BTreeMap<String, String>,
}

type WriteValues = dyn Fn(&mut dyn Write) -> io::Result<()> + Send + Sync;

struct Pending {
    name: String,
    dtype: Dtype,
    shape: Vec<usize>,
    write: Box<WriteValues>,
}

impl Writer {
    /// A file with nothing in it yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an array. A view is saved in logical order, as if it were dense.
    pub fn tensor<T: Storable>(&mut self, name: impl Into<String>, array: &Array<T>) -> &mut Self {
        let (shape, array) = (array.shape().to_vec(), array.clone());
        let write = Box::new(move |out: &mut dyn Write| write_values(&array, out));
        self.tensors.push(Pending { name: name.into(), dtype: T::DTYPE, shape, write });
        self
    }

    /// Sets a piece of free-form text.
    pub fn metadata(&mut self, key: impl Into<String>, text: impl Into<String>) -> &mut Self {
        self.metadata.insert(key.into(), text.into());
        self
    }

    /// Writes the file, [atomically](super#saving). The same contents give the same bytes.
    ///
    /// # Errors
    /// If the file cannot be written, if two tensors share a name or one is named `__metadata__`,
    /// or if the file would pass the [limits](super#limits).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        // With the widest types first, every tensor is aligned for readers that map the file.
        let mut tensors: Vec<&Pending> = self.tensors.iter().collect();
        tensors.sort_unstable_by_key(|tensor| (Reverse(tensor.dtype.size()), &tensor.name));
        atomic::save(path.as_ref(), |out| {
            let header = self.header(&tensors)?;
            out.write_all(&(header.len() as u64).to_le_bytes())?;
            out.write_all(header.as_bytes())?;
            tensors.iter().try_for_each(|tensor| (tensor.write)(out))
        })
    }

    fn header(&self, tensors: &[&Pending]) -> io::Result<String> {
        let (mut members, mut seen, mut start) = (Vec::new(), BTreeMap::new(), 0);
        if !self.metadata.is_empty() {
            let texts = self.metadata.iter().map(|(key, text)| (&**key, json::string(text)));
            members.push((METADATA, json::object(texts)));
        }
        for Pending { name, dtype, shape, .. } in tensors {
            if name == METADATA {
                refuse!("the format reserves the name {METADATA}");
            }
            insert(&mut seen, name.clone(), ())?;
            let end = start + count_values(shape)? as u64 * dtype.size() as u64;
            let (dtype, _) = DTYPES.iter().find(|(_, known)| known == dtype).expect("it is listed");
            let shape = format!("{shape:?}").replace(' ', "");
            let entry =
                format!(r#"{{"dtype":"{dtype}","shape":{shape},"data_offsets":[{start},{end}]}}"#);
            members.push((name, entry));
            start = end;
        }
        let header = json::object(members.into_iter());
        if header.len() > MAX_TEXT || self.metadata.len() > MAX_NAMES {
            refuse!("the header would pass the limit of {MAX_TEXT} bytes or {MAX_NAMES} names");
        }
        let padding = " ".repeat(header.len().next_multiple_of(8) - header.len());
        Ok(header + &padding)
    }
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.tensors.iter().map(|tensor| &tensor.name).collect();
        f.debug_struct("Writer").field("tensors", &names).field("metadata", &self.metadata).finish()
    }
}
