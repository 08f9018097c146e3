use std::fs;

use ndgrad::Array;
use ndgrad::io::{Storable, npy};

use super::gzip::pack;
use super::{Folder, assert_extremes, assert_fails, fixture, fixture_bytes};

fn load<T: Storable>(name: &str) -> Array<T> {
    npy::load(fixture(&format!("{name}.npy"))).unwrap()
}

fn with_header(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\0", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn reads_every_type() {
    assert_extremes!(load);
}

#[test]
fn reads_big_endian() {
    assert_eq!(load::<i16>("i2-big-endian").to_vec(), [i16::MIN, i16::MAX, 0, 1, 2, 100]);
    assert_eq!(load::<u64>("u8-big-endian").to_vec(), [0, u64::MAX, 0, 1, 2, 100]);
    assert_eq!(load::<f32>("f4-big-endian").to_vec()[..4], [f32::MAX, 1e-45, 0.0, -1.5]);
}

#[test]
fn reads_every_version_and_fortran_order() {
    for name in ["version-2", "version-3", "fortran"] {
        let array = load::<usize>(name);
        assert_eq!((array.shape(), array.to_vec()), (&[2, 3, 4][..], (0..24).collect()));
    }
}

#[test]
fn reads_gzip_and_the_headers_of_other_writers() {
    let folder = Folder::new();
    let bytes = with_header(r#"{"shape":(2L,1L),"fortran_order":False,"descr":"u1"}"#, &[7, 8]);
    for bytes in [pack(&bytes), bytes] {
        let array = npy::load::<u8>(folder.write("a", bytes)).unwrap();
        assert_eq!((array.shape(), array.to_vec()), (&[2, 1][..], vec![7, 8]));
    }
}

#[test]
fn writes_the_same_bytes_as_numpy() {
    #[track_caller]
    fn check<T: Storable>(name: &str, array: Array<T>) {
        let folder = Folder::new();
        npy::save(folder.path("a"), &array).unwrap();
        assert_eq!(fs::read(folder.path("a")).unwrap(), fixture_bytes(&format!("{name}.npy")));
    }
    check("scalar", Array::from_vec(vec![2.5f32], []));
    check("vector", Array::from_vec(vec![1.5f32, 2.5], [2]));
    check("empty", Array::<f32>::from_vec(vec![], [0, 3]));
    check("b1", Array::from_vec(vec![true, false, false, true, true, false], [2, 3]));
    check("u8", Array::from_vec(vec![0, usize::MAX, 0, 1, 2, 100], [2, 3]));
    check("f8", load::<f64>("f8"));
    let transposed = Array::from_vec(vec![i16::MIN, 1, i16::MAX, 2, 0, 100], [3, 2]);
    check("i2", transposed.permute([1, 0]));
}

#[test]
fn keeps_the_shapes_of_scalars_and_empty_arrays() {
    assert_eq!((load::<f32>("scalar").ndim(), load::<f32>("scalar").to_vec()), (0, vec![2.5]));
    assert_eq!(load::<f32>("empty").shape(), [0, 3]);
}

#[test]
fn refuses_other_types() {
    for (name, cause) in [("objects", "pickled"), ("records", "named fields"), ("complex", "<c16")]
    {
        assert_fails(npy::load::<f32>(fixture(&format!("{name}.npy"))), &[name, cause]);
    }
}

#[test]
fn refuses_damage() {
    let folder = Folder::new();
    let shaped = |shape: &str| {
        with_header(&format!("{{'descr':'|u1','fortran_order':False,'shape':({shape})}}"), &[1, 2])
    };
    let cases = [
        (shaped("3,"), "2 of its 3 values"),
        (shaped("1,"), "more data than"),
        (shaped("-2,"), "malformed"),
        (shaped("4294967296, 4294967296"), "limit"),
        (shaped(&"1,".repeat(1000)), "limit of 64"),
        (with_header("{'descr':'|u1','shape':(2,)}", &[1, 2]), "malformed"),
        (b"\x93NUMPY\x04\0\0\0".to_vec(), "version 4.0"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff".to_vec(), "limit"),
        (b"\x93NUMPY\x01\0\xff\xff{".to_vec(), "truncated"),
        (b"1,2,3,4".to_vec(), "not a .npy file"),
    ];
    for (bytes, cause) in cases {
        assert_fails(npy::load::<u8>(folder.write("a.npy", bytes)), &["a.npy: ", cause]);
    }
}
