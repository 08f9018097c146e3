//! gzip (RFC 1952): one or more members, each a header, a DEFLATE stream and a checksum.
//!
//! The readers of IDX, `.npy` and CSV unpack gzip by themselves. [`Reader`] is for other formats.

use std::fmt;
use std::io::{self, BufRead, Read};

use super::error::refuse;
use super::inflate::{Bits, Inflater};

pub(super) const MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Unpacks gzip as it is read, in a fixed amount of memory.
///
/// A member's checksum comes last, so trust the bytes only once you have read to the end.
///
/// ```
/// use std::io::Read;
///
/// let packed = b"\x1f\x8b\x08\0\0\0\0\0\0\x03\xcb\xc8\x04\0\xac\x2a\x93\xd8\x02\0\0\0";
/// let mut text = String::new();
/// ndgrad::io::gzip::Reader::new(&packed[..]).read_to_string(&mut text)?;
/// assert_eq!(text, "hi");
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Reader<R> {
    inflater: Inflater<R>,
    /// The checksum of the current member so far, and its size modulo 2³². `None` before the first.
    sums: Option<(u32, u32)>,
    failed: bool,
}

impl<R: BufRead> Reader<R> {
    /// Wraps a source of gzip data. Nothing is read yet.
    pub fn new(packed: R) -> Self {
        Self { inflater: Inflater::new(packed), sums: None, failed: false }
    }

    /// Decodes another piece. Says whether there was one.
    fn advance(&mut self) -> io::Result<bool> {
        let inflater = &mut self.inflater;
        let (crc, size) = match &mut self.sums {
            Some(sums) if !inflater.is_done() => sums,
            Some(_) if !another_member_follows(&mut inflater.bits)? => return Ok(false),
            sums => {
                read_header(&mut inflater.bits)?;
                inflater.restart();
                sums.insert((0, 0))
            }
        };
        inflater.advance()?;
        *crc = crc32(*crc, inflater.unread());
        *size = size.wrapping_add(inflater.unread().len() as u32);
        if inflater.is_done() {
            let bits = &mut inflater.bits;
            let mut word = || io::Result::Ok((bits.take(16)? | bits.take(16)? << 16) as u32);
            if word()? != *crc {
                refuse!("the gzip checksum is wrong, so the file is corrupt");
            }
            if word()? != *size {
                refuse!("the gzip data is corrupt: it does not unpack to the size that it states");
            }
        }
        Ok(true)
    }
}

impl<R: BufRead> BufRead for Reader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.failed {
            refuse!("the gzip data cannot be read past an error");
        }
        let mut has_more = true;
        while has_more && self.inflater.unread().is_empty() {
            has_more = self.advance().inspect_err(|_| self.failed = true)?;
        }
        Ok(self.inflater.unread())
    }

    fn consume(&mut self, amount: usize) {
        self.inflater.consume(amount);
    }
}

impl<R: BufRead> Read for Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?.read(buffer).inspect(|&count| self.consume(count))
    }
}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").finish_non_exhaustive()
    }
}

/// Skips the zeros with which some tools pad a file, and looks at what comes next.
fn another_member_follows(bits: &mut Bits<impl BufRead>) -> io::Result<bool> {
    loop {
        match bits.peek_byte()? {
            None => return Ok(false),
            Some(0) => bits.take(8)?,
            Some(byte) if byte == MAGIC[0] => return Ok(true),
            Some(_) => refuse!("the gzip data is followed by bytes that are not gzip"),
        };
    }
}

fn read_header(bits: &mut Bits<impl BufRead>) -> io::Result<()> {
    let mut crc = 0;
    let mut byte = || {
        let byte = bits.take(8)? as u8;
        crc = crc32(crc, &[byte]);
        io::Result::Ok(byte)
    };
    if [byte()?, byte()?] != MAGIC {
        refuse!("this is not gzip data");
    }
    let (method, flags) = (byte()?, byte()?);
    if method != 8 || flags >> 5 != 0 {
        refuse!("the gzip header is corrupt: it has an unknown method or flag");
    }
    let [has_crc, has_extra, has_name, has_comment] = [2, 4, 8, 16].map(|bit| flags & bit != 0);
    for _time_level_and_system in 0..6 {
        byte()?;
    }
    if has_extra {
        for _ in 0..u16::from_le_bytes([byte()?, byte()?]) {
            byte()?;
        }
    }
    for has_text in [has_name, has_comment] {
        while has_text && byte()? != 0 {}
    }
    if has_crc && bits.take(16)? != crc as usize & 0xffff {
        refuse!("the gzip header's checksum is wrong, so the file is corrupt");
    }
    Ok(())
}

/// `CRC_TABLES[k][b]` is the remainder of the byte `b` followed by `k` zero bytes.
static CRC_TABLES: [[u32; 256]; 8] = {
    let mut tables = [[0; 256]; 8];
    let mut byte = 0;
    while byte < 256 {
        let (mut crc, mut bit) = (byte as u32, 0);
        while bit < 64 {
            crc = (crc >> 1) ^ ((crc & 1) * 0xedb8_8320);
            tables[bit / 8][byte] = crc;
            bit += 1;
        }
        byte += 1;
    }
    tables
};

/// Extends a CRC-32 over more bytes. It is linear, so eight bytes can be looked up independently.
pub(super) fn crc32(crc: u32, bytes: &[u8]) -> u32 {
    let mut crc = !crc;
    let (words, rest) = bytes.as_chunks::<8>();
    for &word in words {
        let word = u64::from_le_bytes(word) ^ u64::from(crc);
        let part = |i: usize| CRC_TABLES[7 - i][(word >> (8 * i)) as u8 as usize];
        crc = part(0) ^ part(1) ^ part(2) ^ part(3) ^ part(4) ^ part(5) ^ part(6) ^ part(7);
    }
    for &byte in rest {
        crc = (crc >> 8) ^ CRC_TABLES[0][(crc as u8 ^ byte) as usize];
    }
    !crc
}
