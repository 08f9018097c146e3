//! The simplest PNG: shades of grey, with no compression.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use ndgrad::prelude::*;

use super::common::Stop;

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// The text by which a later run knows a picture that it may replace.
const MARK: &[u8] = b"Software\0ndgrad vae";
/// It follows the signature, the header's chunk, and its own chunk's length and kind.
const MARK_START: usize = 8 + 25 + 8;

/// Refuses a path that cannot be written, or that holds anything but one of our own pictures.
pub fn check(path: &Path) -> Result<(), Stop> {
    ndgrad::io::check_writable(path)?;
    let mut start = [0; MARK_START + MARK.len()];
    let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
    if path.exists() && !(read.is_ok() && start.ends_with(MARK)) {
        let cause = "this file is not from an earlier run; move it, or give another --out";
        return Err(Stop::file(path, cause));
    }
    Ok(())
}

/// Writes a picture, if [`check`] allows.
pub fn save(path: &Path, pixels: &Array<u8>) -> Result<(), Stop> {
    check(path)?;
    fs::write(path, encode(pixels)).map_err(|error| Stop::file(path, error))
}

/// The file for `pixels`, `[rows, columns]`, in which 0 is black and 255 is white.
pub fn encode(pixels: &Array<u8>) -> Vec<u8> {
    let [width, height] = [1, 0].map(|axis| (pixels.size(axis) as u32).to_be_bytes());
    // Eight bits to a pixel. The zeros choose grey, deflate, the usual filters and no interlacing.
    let header = [&width[..], &height, &[8, 0, 0, 0, 0]].concat();
    // Each row starts with its filter: 0, for none.
    let rows = Array::concat([&Array::from_elem([pixels.size(0), 1], 0), pixels], 1).to_vec();
    let (data, end) = (chunk(b"IDAT", &zlib(&rows)), chunk(b"IEND", &[]));
    [SIGNATURE, &chunk(b"IHDR", &header), &chunk(b"tEXt", MARK), &data, &end].concat()
}

fn chunk(kind: &[u8; 4], data: &[u8]) -> Vec<u8> {
    let body = [kind, data].concat();
    [&(data.len() as u32).to_be_bytes()[..], &body, &crc32(&body).to_be_bytes()].concat()
}

/// A zlib stream of *stored* blocks, each of which holds up to 65,535 bytes as they are.
fn zlib(data: &[u8]) -> Vec<u8> {
    let mut stream = vec![0x78, 0x01];
    let mut blocks = data.chunks(u16::MAX.into()).peekable();
    while let Some(block) = blocks.next() {
        let (is_last, length) = (blocks.peek().is_none(), block.len() as u16);
        stream.push(is_last.into());
        stream.extend([&length.to_le_bytes(), &(!length).to_le_bytes(), block].concat());
    }
    stream.extend(adler32(data).to_be_bytes());
    stream
}

/// A chunk's checksum: the remainder of a long division, in which subtraction is exclusive or.
fn crc32(data: &[u8]) -> u32 {
    let divide = |crc: u32, _| if crc & 1 == 1 { crc >> 1 ^ 0xedb8_8320 } else { crc >> 1 };
    !data.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), divide))
}

/// zlib's checksum: a running sum of the bytes, and the sum of those sums.
fn adler32(data: &[u8]) -> u32 {
    let (mut sum, mut sum_of_sums) = (1, 0);
    for &byte in data {
        sum = (sum + u32::from(byte)) % 65_521;
        sum_of_sums = (sum_of_sums + sum) % 65_521;
    }
    sum_of_sums << 16 | sum
}
