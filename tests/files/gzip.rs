use std::io::{BufReader, Read};

use ndgrad::io::gzip::Reader;

use super::fixture_bytes;

/// Wraps bytes as gzip without compressing them.
pub fn pack(data: &[u8]) -> Vec<u8> {
    let mut packed = b"\x1f\x8b\x08\0\0\0\0\0\0\x03".to_vec();
    for block in data.chunks(0xffff) {
        let size = block.len() as u16;
        packed.extend([&[0][..], &size.to_le_bytes(), &(!size).to_le_bytes(), block].concat());
    }
    packed.extend(b"\x01\0\0\xff\xff");
    let crc = data.iter().fold(!0, |crc, &byte| {
        (0..8).fold(crc ^ u32::from(byte), |crc, _| (crc >> 1) ^ ((crc & 1) * 0xedb8_8320))
    });
    [packed, (!crc).to_le_bytes().into(), (data.len() as u32).to_le_bytes().into()].concat()
}

pub fn unpack(packed: &[u8]) -> std::io::Result<Vec<u8>> {
    let mut data = Vec::new();
    Reader::new(packed).read_to_end(&mut data).map(|_| data)
}

/// The same bytes as `sample` in `make_fixtures.py`.
pub fn sample(size: usize) -> Vec<u8> {
    let (mut out, mut state) = (Vec::new(), 1u32);
    while out.len() < size {
        state = state.wrapping_mul(1664525).wrapping_add(1013904223);
        if state >> 28 == 0 && out.len() > 100 {
            let distance = 1 + (state >> 4) as usize % out.len().min(32000);
            for _ in 0..3 + (state >> 8) % 400 {
                out.push(out[out.len() - distance]);
            }
        } else {
            out.push(((32 - (state >> 8).leading_zeros()) * 8 + (state >> 12) % 8) as u8);
        }
    }
    out.truncate(size);
    out
}

#[test]
fn unpacks_long_codes_and_far_copies() {
    assert!(unpack(&fixture_bytes("long.gz")).unwrap() == sample(150_000));
}

#[test]
fn unpacks_members_with_every_kind_of_block_and_header_field() {
    assert_eq!(unpack(&fixture_bytes("members.gz")).unwrap(), sample(3000));
}

#[test]
fn unpacks_input_that_trickles_in() {
    let packed = fixture_bytes("members.gz");
    for capacity in 1..10 {
        let mut data = Vec::new();
        let input = BufReader::with_capacity(capacity, &packed[..]);
        Reader::new(input).read_to_end(&mut data).unwrap();
        assert_eq!(data, sample(3000));
    }
}

#[test]
fn allows_zeros_after_the_end_and_nothing_else() {
    assert_eq!(unpack(&[pack(b"abc"), vec![0; 100]].concat()).unwrap(), b"abc");
    let error = unpack(&[pack(b"abc"), b"more".to_vec()].concat()).unwrap_err();
    assert!(error.to_string().contains("followed by"));
}

#[test]
fn notices_every_truncation() {
    let packed = pack(b"abcdef");
    for size in 0..packed.len() {
        assert!(unpack(&packed[..size]).unwrap_err().to_string().contains("truncated"));
    }
}

#[test]
fn checks_the_checksum_and_the_size_and_stays_failed() {
    for (from_end, cause) in [(8, "checksum"), (4, "size")] {
        let mut packed = pack(b"abcdef");
        let at = packed.len() - from_end;
        packed[at] ^= 1;
        let mut reader = Reader::new(&packed[..]);
        assert!(reader.read(&mut [0; 9]).unwrap_err().to_string().contains(cause));
        assert!(reader.read(&mut [0; 9]).is_err());
    }
}

#[test]
fn refuses_a_copy_from_before_the_start() {
    // A last block with fixed codes: a copy of length 3 from distance 1, with nothing before it.
    let error = unpack(b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x03\x02\0\0\0\0\0\0\0\0\0").unwrap_err();
    assert!(error.to_string().contains("starts before"), "{error}");
}
