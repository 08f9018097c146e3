//! Valid files, cut and corrupted at random. Each reader must answer with a value or an error.

use std::panic::{RefUnwindSafe, catch_unwind};
use std::path::Path;

use ndgrad::data::Mnist;
use ndgrad::io::{csv, idx, npy, safetensors};

use super::idx::encode;
use super::{Folder, fixture_bytes, gzip, mnist};

/// Feeds `read` a thousand damaged copies of `valid`. It says whether it accepted each.
pub fn survives(valid: &[u8], read: impl Fn(&Path) -> bool + RefUnwindSafe) {
    const TOKENS: [&[u8]; 12] = [
        b"\0",
        b"\xff\xff\xff\xff",
        b"0",
        b"-",
        b"99999999999999999999",
        b"\"",
        b",",
        b";",
        b"\n",
        b"\\u",
        b"[",
        b" ",
    ];
    let folder = Folder::new();
    assert!(read(&folder.write("train", valid)));
    let (mut state, mut refused) = (valid.len() as u64, 0);
    let mut below = |n: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % n
    };
    for _ in 0..1000 {
        let mut bytes = valid.to_vec();
        for _ in 0..1 + below(3) {
            let at = below(bytes.len() + 1);
            let token = TOKENS[below(TOKENS.len())];
            let end = bytes.len().min(at + token.len());
            match below(6) {
                0 => bytes.truncate(at),
                1 => drop(bytes.drain(at..end)),
                2 => drop(bytes.splice(at..at, token.iter().copied())),
                3 => bytes[at..end].copy_from_slice(&token[..end - at]),
                _ => bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte ^= 1 << below(8)),
            }
        }
        let path = folder.write("train", &bytes);
        let accepted = catch_unwind(|| read(&path));
        refused += usize::from(!accepted.unwrap_or_else(|_| panic!("{}", bytes.escape_ascii())));
    }
    assert!(refused > 100, "only {refused} copies were refused");
}

#[test]
fn gzip_fails_or_gives_the_true_bytes() {
    let truth = gzip::sample(3000);
    survives(&fixture_bytes("members.gz"), |path| {
        // A cut between two members leaves a valid file.
        let data = gzip::unpack(&std::fs::read(path).unwrap());
        data.inspect(|data| assert!(truth.starts_with(data))).is_ok()
    });
}

#[test]
fn idx() {
    survives(&encode(0x0d, &[2, 1, 2], &[1.0, 2.0, 3.0, 4.0]), |path| {
        idx::load::<u8>(path).is_ok()
    });
}

#[test]
fn npy() {
    for name in ["fortran.npy", "version-3.npy", "empty.npy"] {
        survives(&fixture_bytes(name), |path| npy::load::<i16>(path).map(|a| a.to_vec()).is_ok());
    }
}

#[test]
fn npz_fails_or_gives_the_true_arrays() {
    for name in super::npz::SAME_ARRAYS {
        survives(&fixture_bytes(name), |path| super::npz::check_arrays(path).is_ok());
    }
    survives(&fixture_bytes("keras.npz"), |path| Mnist::load(path).is_ok());
}

#[test]
fn safetensors() {
    for name in ["types.safetensors", "small.safetensors"] {
        survives(&fixture_bytes(name), |path| {
            let read_all = |file: &safetensors::Reader| {
                file.names().for_each(|name| drop(file.tensor::<f32>(name)));
            };
            safetensors::Reader::open(path).inspect(read_all).is_ok()
        });
    }
}

#[test]
fn csv() {
    let utf16: Vec<u8> =
        "\u{feff}🦀\tb\n1\t2\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = ["Title\r\n\"a;\";é\r\n1,5;\"2\"\r\n3;4e1\r\n", "# a b\n1 2\n3 4\n", "x\n1\n"];
    for bytes in texts.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
        survives(bytes, |path| csv::load::<f32>(path).is_ok());
    }
}

#[test]
fn table() {
    let texts = [
        ("Title\r\n\r\nx;kind\r\n1,5;\"a;\"\"\r\né\"\r\nNA;b\r\n3;?\r\n", csv::Options::new()),
        ("# x kind\n1 2\n3 4\n", csv::Options::new()),
        (
            "# x,kind\n1,2\n,\n\"\",\"\"\n-,4\n",
            csv::Options::new().header(true).gaps(&["", "-"]).keep_empty_rows(true),
        ),
        (
            "\"\nx\t kind\n%\n1 2 a\n",
            csv::Options::new().skip(1).comment(Some('%')).separator(' ').header(true),
        ),
    ];
    for (text, options) in texts {
        survives(text.as_bytes(), |path| {
            let _ = csv::load_with::<f32>(path, options);
            let table = csv::Table::load_with(path, options).and_then(|t| t.drop_gaps(&["kind"]));
            table.is_ok_and(|t| t.numbers::<f32>(&["x"]).is_ok() && t.classes("kind").is_ok())
        });
    }
}

#[test]
fn mnist() {
    let (images, labels) =
        (encode(0x0b, &[2, 1, 2], &[0.0, 1.0, 2.0, 3.0]), encode(8, &[2], &[0.0, 1.0]));
    let read = |path: &Path| std::fs::read(path).unwrap();
    survives(&images, |path| Mnist::from_bytes(&read(path), &labels).is_ok());
    survives(&labels, |path| Mnist::from_bytes(&images, &read(path)).is_ok());
    survives(mnist::table("", &[1, 2], mnist::label_first).as_bytes(), |path| {
        Mnist::load(path).is_ok()
    });
}
