//! NumPy's `.npz`: named arrays, as a zip archive of [`.npy`](super::npy) files.
//!
//! An archive is its members, each behind a header, and then a directory that says where they are.
//! A number too large for its field is written as all ones, and given again in a *zip64* record.
//!
//! ```
//! // numpy.savez_compressed(path, weight=…, labels=…, größe=…)
//! let file = ndgrad::io::npz::Reader::open("tests/files/fixtures/deflated.npz")?;
//! assert!(file.names().eq(["größe", "labels", "weight"]));
//! assert_eq!(file.array::<usize>("labels")?.to_vec(), [3, 1, 4]);
//! # Ok::<(), ndgrad::io::Error>(())
//! ```

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::error::{Result, about, in_file, invalid, quoted, refuse, truncated};
use super::gzip::crc32;
use super::inflate::Inflater;
use super::limits::{MAX_TEXT, insert};
use super::npy;
use super::number::Storable;
use super::source::{open_seekable, read_field, read_header, read_start, refuse_impostor};
use crate::array::Array;

/// An open `.npz` file. An array is read from the disk only when it is asked for.
#[derive(Debug)]
pub struct Reader {
    path: PathBuf,
    file: Mutex<File>,
    members: BTreeMap<String, Member>,
}

#[derive(Debug)]
struct Member {
    /// Where its header starts.
    start: u64,
    packed_size: u64,
    is_deflated: bool,
    crc: u32,
}

impl Reader {
    /// Reads the directory of what `numpy.savez` or `numpy.savez_compressed` wrote. Members that
    /// are not `.npy` files, such as a `meta.json`, are passed over.
    ///
    /// # Errors
    /// If the file is unreadable or damaged, is not a zip archive, or holds only other files.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        in_file(path, || {
            let mut file = open_seekable(path)?;
            let members = read_directory(&mut file)?;
            Ok(Self { path: path.to_owned(), file: Mutex::new(file), members })
        })
    }

    /// The names of the arrays, sorted. NumPy calls those without a name `arr_0`, `arr_1` and so on.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.members.keys().map(String::as_str)
    }

    /// Reads an array.
    ///
    /// # Errors
    /// If there is no such array, if its checksum is wrong, or as for [`npy::load`].
    pub fn array<T: Storable>(&self, name: &str) -> Result<Array<T>> {
        let read = || {
            let Some(member) = self.members.get(name) else { refuse!("it is not in the file") };
            let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
            let mut contents = BufReader::new(member.open(&mut file, name)?);
            let array = npy::read(&mut contents)?;
            if contents.get_ref().crc != member.crc {
                refuse!("its checksum is wrong, so the file is corrupt");
            }
            Ok(array)
        };
        in_file(&self.path, || read().map_err(about("array", name)))
    }
}

/// A little-endian number of up to eight bytes.
fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// The directory's count of members, its size and its start, from the record that ends the file.
fn find_directory(file: &mut File) -> io::Result<[u64; 3]> {
    let start = read_start(file)?;
    if !start.starts_with(b"PK") {
        refuse_impostor(&start)?;
        let start = start[..start.len().min(6)].escape_ascii();
        refuse!("this is not a .npz file: it starts with \"{start}\"");
    }
    // The record has 22 bytes. A comment may follow it, and zip64's 76 bytes may come before it.
    let length = file.metadata()?.len();
    let from = file.seek(SeekFrom::Start(length.saturating_sub(76 + 22 + 0xffff)))?;
    let tail = read_header(file, length - from)?;
    let Some(at) = tail.windows(22).rposition(|record| record.starts_with(b"PK\x05\x06")) else {
        return Err(truncated("the zip archive lacks the directory at its end"));
    };
    Ok(match tail[..at].last_chunk::<76>().filter(|zip64| zip64.starts_with(b"PK\x06\x06")) {
        Some(zip64) => [32..40, 40..48, 48..56].map(|field| number(&zip64[field])),
        None => [10..12, 12..16, 16..20].map(|field| number(&tail[at..][field])),
    })
}

fn read_directory(file: &mut File) -> io::Result<BTreeMap<String, Member>> {
    let [count, size, start] = find_directory(file)?;
    if size > MAX_TEXT as u64 {
        refuse!("the directory's {size} bytes are more than the limit of {MAX_TEXT}");
    }
    file.seek(SeekFrom::Start(start.min(file.metadata()?.len())))?;
    let directory = read_header(file, size)?;
    let (mut rest, mut members, mut other) = (&directory[..], BTreeMap::new(), None);
    let mut spans = vec![(start, u64::MAX)];
    while !rest.is_empty() {
        let (name, member) = Member::parse(&mut rest)?;
        spans.push((member.start, member.start.saturating_add(member.packed_size)));
        match name.strip_suffix(".npy") {
            Some(name) => insert(&mut members, name.into(), member)?,
            None => other = other.or(Some(name)),
        }
    }
    if let Some(name) = other.filter(|_| members.is_empty()) {
        refuse!("this zip archive is no .npz, as it holds {}; unpack it first", quoted(&name));
    }
    // No byte may belong to two members. So a small file cannot repeat itself into a large one.
    spans.sort_unstable();
    if spans.len() as u64 - 1 != count || spans.windows(2).any(|pair| pair[0].1 >= pair[1].0) {
        refuse!("the zip archive's directory is corrupt: its members overlap, or some are missing");
    }
    Ok(members)
}

impl Member {
    /// Reads one entry of the directory: the member's name, and where it is.
    fn parse(directory: &mut &[u8]) -> io::Result<(String, Self)> {
        let corrupt = || invalid("the zip archive's directory is corrupt");
        let entry: [u8; 46] = read_field(directory)?;
        if !entry.starts_with(b"PK\x01\x02") {
            return Err(corrupt());
        }
        let [name, extras, comment] =
            [28, 30, 32].map(|at| read_header(directory, number(&entry[at..at + 2])));
        let (name, extras, _) = (String::from_utf8_lossy(&name?).into_owned(), extras?, comment?);
        let (is_encrypted, method) = (entry[8] & 1 == 1, number(&entry[10..12]));
        if name.ends_with(".npy") && (is_encrypted || !matches!(method, 0 | 8)) {
            refuse!("{} is encrypted, or neither stored nor deflated", quoted(&name));
        }
        let mut wide = zip64_extra(&extras).unwrap_or_default().chunks_exact(8).map(number);
        let mut field = |at: usize| match number(&entry[at..at + 4]) {
            0xffff_ffff => wide.next().ok_or_else(corrupt),
            narrow => Ok(narrow),
        };
        let (_unpacked_size, packed_size, start) = (field(24)?, field(20)?, field(42)?);
        let crc = number(&entry[16..20]) as u32;
        Ok((name, Self { start, packed_size, is_deflated: method == 8, crc }))
    }

    /// Skips the member's header, whose sizes may be blank: a writer that cannot seek leaves them so.
    fn open<'a>(&self, file: &'a mut File, name: &str) -> io::Result<Summed<'a>> {
        file.seek(SeekFrom::Start(self.start))?;
        let header: [u8; 30] = read_field(file)?;
        let own_name = read_header(file, number(&header[26..28]))?;
        if !header.starts_with(b"PK\x03\x04") || own_name != format!("{name}.npy").as_bytes() {
            refuse!("it is not where the directory says, so the file is corrupt");
        }
        file.seek_relative(number(&header[28..30]) as i64)?;
        let packed = BufReader::with_capacity(1 << 16, file.take(self.packed_size));
        let input: Box<dyn Read> =
            if self.is_deflated { Box::new(Inflater::new(packed)) } else { Box::new(packed) };
        Ok(Summed { input, crc: 0 })
    }
}

/// Each extra field is a tag, a size, and so many bytes. Zip64's has the tag 1.
fn zip64_extra(mut extras: &[u8]) -> Option<&[u8]> {
    loop {
        let head = extras.split_off(..4)?;
        let body = extras.split_off(..number(&head[2..]) as usize)?;
        if number(&head[..2]) == 1 {
            return Some(body);
        }
    }
}

/// Keeps the checksum of the bytes that have been read.
struct Summed<'a> {
    input: Box<dyn Read + 'a>,
    crc: u32,
}

impl Read for Summed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // The inflater speaks of gzip, which would puzzle someone who has a zip archive.
        let reword = |e: io::Error| io::Error::new(e.kind(), e.to_string().replace("gzip", "zip"));
        let count = self.input.read(buffer).map_err(reword)?;
        self.crc = crc32(self.crc, &buffer[..count]);
        Ok(count)
    }
}
