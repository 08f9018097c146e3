use std::io::ErrorKind;

use ndgrad::io::{self, idx};

use super::gzip::pack;
use super::{Folder, assert_fails};

pub const TYPES: [u8; 6] = [0x08, 0x09, 0x0b, 0x0c, 0x0d, 0x0e];

pub fn encode(type_code: u8, shape: &[u32], values: &[f64]) -> Vec<u8> {
    let mut bytes = vec![0, 0, type_code, shape.len() as u8];
    bytes.extend(shape.iter().flat_map(|size| size.to_be_bytes()));
    for &value in values {
        match type_code {
            0x08 => bytes.push(value as u8),
            0x09 => bytes.push(value as i8 as u8),
            0x0b => bytes.extend((value as i16).to_be_bytes()),
            0x0c => bytes.extend((value as i32).to_be_bytes()),
            0x0d => bytes.extend((value as f32).to_be_bytes()),
            _ => bytes.extend(value.to_be_bytes()),
        }
    }
    bytes
}

#[test]
fn reads_all_six_types() {
    let folder = Folder::new();
    for (code, value) in TYPES.into_iter().zip([255.0, -128.0, -300.0, 70_000.0, 0.5, 0.1]) {
        let array =
            idx::load::<f64>(folder.write("a", encode(code, &[2, 1], &[1.0, value]))).unwrap();
        assert_eq!((array.shape(), array.to_vec()), (&[2, 1][..], vec![1.0, value]));
    }
}

#[test]
fn a_conversion_never_loses_a_value() {
    let folder = Folder::new();
    let file = |value| folder.write("a", encode(0x0e, &[], &[value]));
    assert_eq!(idx::load::<u8>(file(255.0)).unwrap().to_vec(), [255]);
    assert_eq!(idx::load::<f32>(file(0.1)).unwrap().to_vec(), [0.1]);
    for value in [256.0, -1.0, 2.5, f64::NAN, f64::INFINITY] {
        assert_fails(idx::load::<u8>(file(value)), &[&format!("{value:?} does not fit u8")]);
    }
    assert_fails(idx::load::<u64>(file(2f64.powi(64))), &["does not fit u64"]);
    assert_fails(idx::load::<bool>(file(2.0)), &["does not fit bool"]);
    assert_fails(idx::load::<f32>(file(1e39)), &["1e39 does not fit f32"]);
}

#[test]
fn takes_no_memory_on_the_word_of_a_header() {
    let folder = Folder::new();
    let load = |shape: &[u32]| idx::load::<f64>(folder.write("a", encode(8, shape, &[1.0; 3])));
    assert_fails(load(&[1 << 18, 1 << 18]), &["truncated", "3 of its 68719476736 values"]);
    assert_fails(load(&[1 << 18, 1 << 19]), &["limit"]);
    assert_fails(load(&[u32::MAX, 0, u32::MAX, u32::MAX]), &["limit"]);
    assert_fails(load(&[1; 65]), &["limit of 64"]);
}

#[test]
fn stops_unpacking_at_the_declared_size() {
    // Unpacking it all would reach the cut, and report that instead.
    let packed = pack(&encode(8, &[3], &vec![0.0; 400_000]));
    let folder = Folder::new();
    assert_fails(idx::load::<u8>(folder.write("a", &packed[..300_000])), &["more data than"]);
}

#[test]
fn every_reader_calls_an_impostor_what_it_is() {
    let readers: [fn(&std::path::Path) -> io::Result<()>; 4] = [
        |path| idx::load::<f32>(path).map(drop),
        |path| io::npy::load::<f32>(path).map(drop),
        |path| io::csv::load::<f32>(path).map(drop),
        |path| io::safetensors::Reader::open(path).map(drop),
    ];
    let impostors: [(&[u8], &str); 7] = [
        (b"", "empty"),
        (b"\n<!DOCTYPE html>\n<html><title>404</title>", "HTML page"),
        (b"<html>", "HTML page"),
        (b"<?xml version=\"1.0\"?><Error><Code>AccessDenied</Code></Error>", "XML"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS pointer"),
        (b"PK\x03\x04\0\0\0\0\0\0\0\0", "zip archive"),
        (b"\x80\x04\x95\x10\0\0\0\0\0\0", "pickle"),
    ];
    let folder = Folder::new();
    for read in readers {
        for (bytes, cause) in impostors {
            assert_fails(read(&folder.write("data.bin", bytes)), &["data.bin: ", cause]);
        }
        assert_fails(read(&folder.write("a", pack(&pack(b"1")))), &["gzip"]);
        assert_fails(read(&folder.0), &["folder"]);
        let error = read(&folder.path("absent")).unwrap_err();
        assert_eq!((error.path(), error.kind()), (&*folder.path("absent"), ErrorKind::NotFound));
        assert_fails(read(&folder.path("é\x1b[2J\n\u{202e}")), &[r"é\u{1b}[2J\n\u{202e}"]);
    }
}
