//! DEFLATE (RFC 1951), the compression inside gzip, decoded a piece at a time.
//!
//! A stream is a series of blocks. Each holds Huffman-coded symbols that say either "output this
//! byte" or "copy so many bytes from so far back".

use std::io::{self, BufRead, Read};
use std::sync::LazyLock;

use super::error::{refuse, truncated};

/// How far back a copy may reach.
const WINDOW: usize = 1 << 15;
/// How much is decoded at a time.
const PIECE: usize = 1 << 16;
/// The longest code, and the longest that a single look-up decodes.
const MAX_BITS: usize = 15;
const TABLE_BITS: usize = 11;

/// Reads bits, starting from the low end of each byte.
pub(super) struct Bits<R> {
    input: R,
    held: u64,
    count: usize,
}

impl<R: BufRead> Bits<R> {
    /// The next 16 bits or more, left unread. Past the end of the input they are zeros.
    #[inline(always)]
    fn peek(&mut self) -> io::Result<u64> {
        if self.count < 16 {
            self.refill()?;
        }
        Ok(self.held)
    }

    fn refill(&mut self) -> io::Result<()> {
        if let Some(&[a, b, c, d, e, f]) = self.input.fill_buf()?.first_chunk() {
            self.held |= u64::from_le_bytes([a, b, c, d, e, f, 0, 0]) << self.count;
            self.count += 48;
            self.input.consume(6);
        }
        while self.count < 16 {
            let Some(&byte) = self.input.fill_buf()?.first() else { break };
            self.held |= u64::from(byte) << self.count;
            self.count += 8;
            self.input.consume(1);
        }
        Ok(())
    }

    #[inline(always)]
    fn skip(&mut self, count: usize) -> io::Result<()> {
        if count > self.count {
            return Err(truncated("its gzip data stops short"));
        }
        self.held >>= count;
        self.count -= count;
        Ok(())
    }

    /// Reads a number of up to 16 bits.
    #[inline(always)]
    pub(super) fn take(&mut self, count: usize) -> io::Result<usize> {
        let value = self.peek()? & ((1 << count) - 1);
        self.skip(count)?;
        Ok(value as usize)
    }

    /// The next byte, left unread, or `None` at the end of the input.
    pub(super) fn peek_byte(&mut self) -> io::Result<Option<u8>> {
        let byte = self.peek()? as u8;
        Ok((self.count >= 8).then_some(byte))
    }

    fn skip_to_byte(&mut self) -> io::Result<()> {
        self.skip(self.count % 8)
    }
}

/// A canonical Huffman code: shorter codes come first, and codes of one length count upwards.
#[derive(Clone)]
struct Code {
    /// For each value of the next `TABLE_BITS` bits, `symbol << 4 | length`. Zero if it is longer.
    table: Box<[u16; 1 << TABLE_BITS]>,
    /// How many codes there are of each length.
    counts: [usize; MAX_BITS + 1],
    /// The symbols, in the order of their codes.
    symbols: Vec<u16>,
}

impl Code {
    /// Builds the code in which symbol `i` takes `lengths[i]` bits. Zero means unused.
    fn new(lengths: &[u8]) -> io::Result<Self> {
        // Codes are given out to the shortest first, and within one length in the symbols' order.
        let taking = |bits| (0..lengths.len() as u16).filter(move |&i| lengths[i as usize] == bits);
        let symbols = Vec::from_iter((1..=MAX_BITS as u8).flat_map(taking));

        let (mut table, mut counts) = (Box::new([0; 1 << TABLE_BITS]), [0; MAX_BITS + 1]);
        let mut next = 0u32; // The next free code, padded with zeros to `MAX_BITS`.
        for &symbol in &symbols {
            if next >> MAX_BITS != 0 {
                refuse!("the gzip data is corrupt: a Huffman table has too many codes");
            }
            let length = lengths[symbol as usize] as usize;
            if length <= TABLE_BITS {
                // A code arrives high bit first, and any bits at all may follow it.
                let first = (next.reverse_bits() >> (32 - MAX_BITS)) as usize;
                for entry in table[first..].iter_mut().step_by(1 << length) {
                    *entry = symbol << 4 | length as u16;
                }
            }
            counts[length] += 1;
            next += 1 << (MAX_BITS - length);
        }
        Ok(Self { table, counts, symbols })
    }

    #[inline(always)]
    fn decode(&self, bits: &mut Bits<impl BufRead>) -> io::Result<usize> {
        let ahead = bits.peek()? as usize;
        let (symbol, length) = match self.table[ahead % (1 << TABLE_BITS)] as usize {
            0 => self.search(ahead)?,
            entry => (entry >> 4, entry & 15),
        };
        bits.skip(length)?;
        Ok(symbol)
    }

    /// Finds one of the rare long codes, a bit at a time. Gives its symbol and its length.
    #[cold]
    fn search(&self, ahead: usize) -> io::Result<(usize, usize)> {
        let (mut rank, mut shorter) = (0, 0);
        for length in 1..=MAX_BITS {
            rank = 2 * rank + (ahead >> (length - 1) & 1);
            if rank < self.counts[length] {
                return Ok((self.symbols[shorter + rank] as usize, length));
            }
            rank -= self.counts[length];
            shorter += self.counts[length];
        }
        refuse!("the gzip data is corrupt: it uses a Huffman code that it does not define")
    }
}

/// A block's two codes: one for bytes and the lengths of copies, one for their distances.
#[derive(Clone)]
struct Codes {
    symbols: Code,
    distances: Code,
}

static FIXED_CODES: LazyLock<Codes> = LazyLock::new(|| {
    let lengths = [&[8; 144][..], &[9; 112], &[7; 24], &[8; 8]].concat();
    let code = |lengths| Code::new(lengths).expect("the standard's own codes are valid");
    Codes { symbols: code(&lengths), distances: code(&[5; 32]) }
});

impl Codes {
    /// Reads the codes that a block brings along. Their lengths are themselves Huffman-coded.
    fn read(bits: &mut Bits<impl BufRead>) -> io::Result<Self> {
        const ORDER: [usize; 19] =
            [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];
        let (symbols, distances) = (257 + bits.take(5)?, 1 + bits.take(5)?);
        let mut lengths = [0; 19];
        for &symbol in &ORDER[..4 + bits.take(4)?] {
            lengths[symbol] = bits.take(3)? as u8;
        }
        let code = Code::new(&lengths)?;

        let mut lengths = Vec::new();
        while lengths.len() < symbols + distances {
            let (length, times) = match (code.decode(bits)?, lengths.last()) {
                (16, None) => refuse!("the gzip data is corrupt: a repeat has nothing before it"),
                (16, Some(&last)) => (last, 3 + bits.take(2)?),
                (17, _) => (0, 3 + bits.take(3)?),
                (18, _) => (0, 11 + bits.take(7)?),
                (length, _) => (length as u8, 1),
            };
            lengths.resize(lengths.len() + times, length);
        }
        if lengths.len() > symbols + distances {
            refuse!("the gzip data is corrupt: a Huffman table runs past its end");
        }
        let (symbols, distances) = lengths.split_at(symbols);
        Ok(Self { symbols: Code::new(symbols)?, distances: Code::new(distances)? })
    }

    /// Decodes onto `out` until it is `goal` bytes long or the block ends. Says if it has ended.
    fn run(
        &self,
        bits: &mut Bits<impl BufRead>,
        out: &mut Vec<u8>,
        goal: usize,
    ) -> io::Result<bool> {
        while out.len() < goal {
            let length = match self.symbols.decode(bits)? {
                byte @ 0..256 => {
                    out.push(byte as u8);
                    continue;
                }
                256 => return Ok(true),
                symbol @ 257..285 => 3 + widen(symbol - 257, 2, bits)?,
                285 => 258,
                _ => refuse!("the gzip data is corrupt: a copy has no valid length"),
            };
            let distance = 1 + widen(self.distances.decode(bits)?, 1, bits)?;
            if distance > out.len().min(WINDOW) {
                refuse!("the gzip data is corrupt: a copy starts before the data does");
            }
            copy_back(out, distance, length);
        }
        Ok(false)
    }
}

/// Appends `length` bytes, each equal to the one `distance` before it.
#[inline(always)]
fn copy_back(out: &mut Vec<u8>, distance: usize, length: usize) {
    let (start, end) = (out.len() - distance, out.len() + length);
    if let Some(&block) = out[start..].first_chunk::<32>().filter(|_| length <= 32) {
        // Most copies are short, and moving a fixed size is quicker than a call to `memcpy`.
        out.extend_from_slice(&block);
        out.truncate(end);
    }
    // A copy may overlap its own output, and so repeat a pattern. Each pass doubles it.
    while out.len() < end {
        out.extend_from_within(start..out.len().min(start + end - out.len()));
    }
}

/// Lengths and distances are coded like tiny floats. The symbol holds an exponent and the
/// `precision` bits after the leading one; the remaining bits follow it uncoded.
#[inline(always)]
fn widen(symbol: usize, precision: usize, bits: &mut Bits<impl BufRead>) -> io::Result<usize> {
    let extra = (symbol >> precision).saturating_sub(1);
    Ok(((symbol - (extra << precision)) << extra) + bits.take(extra)?)
}

/// Unpacks a DEFLATE stream as it is read.
pub(super) struct Inflater<R> {
    /// The input, which may hold more than the stream.
    pub(super) bits: Bits<R>,
    /// The latest piece, after as much earlier output as a copy can reach.
    out: Vec<u8>,
    /// How much of `out` has been handed out.
    used: usize,
    /// The codes of the block under way, if it is only partly decoded.
    codes: Option<Codes>,
    in_last_block: bool,
}

impl<R: BufRead> Inflater<R> {
    pub(super) fn new(input: R) -> Self {
        let bits = Bits { input, held: 0, count: 0 };
        Self { bits, out: Vec::new(), used: 0, codes: None, in_last_block: false }
    }

    /// Gets ready for another stream, which cannot copy from the one that is done.
    pub(super) fn restart(&mut self) {
        (self.out, self.used, self.in_last_block) = (Vec::new(), 0, false);
    }

    pub(super) fn unread(&self) -> &[u8] {
        &self.out[self.used..]
    }

    pub(super) fn consume(&mut self, amount: usize) {
        self.used += amount.min(self.unread().len());
    }

    pub(super) fn is_done(&self) -> bool {
        self.in_last_block && self.codes.is_none()
    }

    /// Replaces the piece with the next one, which is empty only at the end of the stream.
    pub(super) fn advance(&mut self) -> io::Result<()> {
        self.out.drain(..self.out.len().saturating_sub(WINDOW));
        self.used = self.out.len();
        let goal = self.used + PIECE;
        while self.out.len() < goal && !self.is_done() {
            let Some(codes) = &self.codes else {
                self.start_block()?;
                continue;
            };
            if codes.run(&mut self.bits, &mut self.out, goal)? {
                self.codes = None;
            }
        }
        if self.is_done() { self.bits.skip_to_byte() } else { Ok(()) }
    }

    fn start_block(&mut self) -> io::Result<()> {
        self.in_last_block = self.bits.take(1)? == 1;
        match self.bits.take(2)? {
            0 => self.copy_stored_block()?,
            1 => self.codes = Some(FIXED_CODES.clone()),
            2 => self.codes = Some(Codes::read(&mut self.bits)?),
            _ => refuse!("the gzip data is corrupt: a block is of no known type"),
        }
        Ok(())
    }

    fn copy_stored_block(&mut self) -> io::Result<()> {
        self.bits.skip_to_byte()?;
        let (length, complement) = (self.bits.take(16)?, self.bits.take(16)?);
        if length ^ complement != 0xffff {
            refuse!("the gzip data is corrupt: a stored block gives two different lengths");
        }
        for _ in 0..length {
            self.out.push(self.bits.take(8)? as u8);
        }
        Ok(())
    }
}

impl<R: BufRead> Read for Inflater<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread().is_empty() {
            self.advance()?;
        }
        self.unread().read(buffer).inspect(|&count| self.consume(count))
    }
}
