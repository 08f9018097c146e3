//! Opens a file by what it holds, whatever its name: unpacks gzip, and recognises the things that
//! commonly stand in place of data.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};
use std::path::Path;

use super::error::{refuse, truncated};
use super::gzip;
use super::limits::MAX_TEXT;

/// A file's bytes. The type hides where they come from, so each parser is compiled once.
pub(crate) type Source<'a> = Box<dyn BufRead + 'a>;

pub(crate) fn open(path: &Path) -> io::Result<Source<'static>> {
    if path.is_dir() {
        return Err(io::Error::new(ErrorKind::IsADirectory, "this is a folder, not a file"));
    }
    unpack(Box::new(BufReader::with_capacity(1 << 16, File::open(path)?)))
}

/// Opens a file that is not read from start to end, and so cannot be a pipe.
pub(super) fn open_seekable(path: &Path) -> io::Result<File> {
    if !path.metadata()?.is_file() {
        refuse!("this is a folder, a pipe or a device, not a file");
    }
    File::open(path)
}

pub(crate) fn unpack(mut input: Source) -> io::Result<Source> {
    let mut start = read_start(&mut input)?;
    if start.starts_with(&gzip::MAGIC) {
        let packed = BufReader::with_capacity(1 << 16, Cursor::new(start).chain(input));
        input = Box::new(gzip::Reader::new(packed));
        start = read_start(&mut input)?;
    }
    if start.starts_with(&gzip::MAGIC) {
        refuse!("the file was gzipped twice; unpack it once");
    }
    refuse_impostor(&start)?;
    Ok(Box::new(Cursor::new(start).chain(input)))
}

/// Enough of a file to tell what it is.
pub(super) fn read_start(input: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    input.take(512).read_to_end(&mut start)?;
    Ok(start)
}

/// Fails, saying what the file is, if it starts like something that no reader here takes.
pub(super) fn refuse_impostor(start: &[u8]) -> io::Result<()> {
    let text = start.strip_prefix(b"\xef\xbb\xbf").unwrap_or(start).trim_ascii_start();
    let text = String::from_utf8_lossy(text).to_lowercase();
    let tags = ["<!doctype html", "<html", "<head", "<body", "<title", "<h1"];
    let what = match start {
        [] => refuse!("the file is empty"),
        _ if text.starts_with('<') && tags.iter().any(|tag| text.contains(tag)) => {
            "an HTML page, not the data; the download probably failed, so fetch it again"
        }
        _ if text.starts_with("<?xml") => {
            "an XML document, not the data; it may be the error page of a failed download"
        }
        _ if text.starts_with("version https://git-lfs") => {
            "a Git LFS pointer, not the data; run `git lfs pull` to fetch the real file"
        }
        [b'P', b'K', 3, 4, ..] => {
            "a zip archive (as .npz, .xlsx and PyTorch's .pt are); read a .npz with `io::npz`, \
             and unpack any other or export its data"
        }
        [0x80, 2..=5, ..] => "a Python pickle, which is never read because it can run code",
        [0xfd, b'7', b'z', b'X', b'Z', ..] => "an xz archive; unpack it first",
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => "a bzip2 archive; unpack it first",
        [0x28, 0xb5, 0x2f, 0xfd, ..] => "a Zstandard archive; unpack it first",
        _ => return Ok(()),
    };
    refuse!("this is {what}")
}

/// Reads a field of a header.
pub(crate) fn read_field<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    Ok(read_header(input, N as u64)?.try_into().expect("exactly N bytes were read"))
}

/// Reads a part of a header. Memory grows with the bytes that arrive, not with `size`.
pub(super) fn read_header(input: &mut dyn Read, size: u64) -> io::Result<Vec<u8>> {
    if size > MAX_TEXT as u64 {
        refuse!("the header's {size} bytes are more than the limit of {MAX_TEXT}");
    }
    let mut header = Vec::new();
    if input.take(size).read_to_end(&mut header)? as u64 != size {
        return Err(truncated("it ends inside its header"));
    }
    Ok(header)
}
