//! Draw a digit and watch the gradient: writes a web page in which ndgrad itself runs.
//!
//! This program trains LeNet as `mnist` does, compiles `engine.rs` to WebAssembly, and packs both
//! into `page.html`. There, `picture.js` makes a drawing look like MNIST, and `page.js` is the rest.

#[path = "../mnist/main.rs"]
#[allow(dead_code, reason = "its `main` is not ours")]
pub mod mnist;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use mnist::common::terminal::{escape, say};
use mnist::common::{self, Stop, args::Args};
use mnist::flags::Flags;

const HELP: &str = "\
Writes a web page in which you draw a digit, and ndgrad reads it and shows the
gradient. The page is one file, and needs no network.

Usage: cargo run --release --example draw -- [FLAGS]

  --load FILE  train nothing, and use what `mnist --recipe lenet --save` wrote
  --epochs N   passes of `mnist --recipe lenet --shift 2` (default 12); each
               saves to draw-files/lenet.safetensors, beside this program
  --out FILE   where to write the page (default draw.html); it may replace a
               page from an earlier run, but no other file
  --help       show this";

const TARGET: &str = "wasm32-unknown-unknown";
/// How `page.html` starts, by which a later run knows a file that it may replace.
const MARK: &[u8] = b"<!doctype html><!-- ndgrad draw -->";

/// Does what the words after the program's name ask. Any refusal comes before the training.
pub fn run(words: impl IntoIterator<Item = OsString>) -> Result<(), Stop> {
    let args = Args::parse(words, &["--load", "--epochs", "--out"], HELP)?;
    let (load, out) = (args.path("--load")?, args.path("--out")?.unwrap_or("draw.html".into()));
    let mut flags = Flags::parse(["--recipe=lenet".into(), "--shift=2".into()])?;
    flags.epochs = match (&load, args.whole("--epochs", 1..=1_000_000)?) {
        (None, epochs) => epochs.unwrap_or(flags.epochs),
        (Some(_), None) => 0,
        _ => return Err(Stop::BadFlag("--load trains nothing, so it takes no --epochs".into())),
    };
    check_out(&out)?;
    check_target()?;

    let folder = env::current_exe().map_err(about("this program"))?.with_file_name("draw-files");
    fs::create_dir_all(&folder).map_err(about(&folder))?;
    let weights = load.clone().unwrap_or(folder.join("lenet.safetensors"));
    let save = load.is_none().then(|| weights.clone());
    mnist::run(Flags { load, save, ..flags })?;
    say(format!("\nTo use these weights again: --load {}", escape(&weights.to_string_lossy())));

    let encoded = |path: &Path| fs::read(path).map(|bytes| base64(&bytes)).map_err(about(path));
    let page = include_str!("page.html")
        .replace("/* STYLE */", include_str!("page.css"))
        .replace("/* SCRIPT */", concat!(include_str!("picture.js"), include_str!("page.js")))
        .replace("{weights}", &encoded(&weights)?)
        .replace("{engine}", &encoded(&compile_engine(&folder)?)?);
    fs::write(&out, page).map_err(about(&out))?;
    say(format!("Wrote \"{}\": open it in a browser", escape(&out.to_string_lossy())));
    Ok(())
}

fn check_out(out: &Path) -> Result<(), Stop> {
    ndgrad::io::check_writable(out)?;
    if out.exists() && !fs::read(out).is_ok_and(|old| old.is_empty() || old.starts_with(MARK)) {
        let cause = "this file is not from an earlier run; move it, or give another --out";
        return Err(Stop::file(out, cause));
    }
    Ok(())
}

fn check_target() -> Result<(), Stop> {
    let answer = tool("rustc").args(["--print", "target-libdir", "--target", TARGET]).output();
    if Path::new(String::from_utf8_lossy(&answer.map_err(about("rustc"))?.stdout).trim()).is_dir() {
        return Ok(());
    }
    let advice = format!("run `rustup target add {TARGET}`, or add conda's rust-std-{TARGET}");
    Err(Stop::Failed(format!("the page needs Rust's WebAssembly target: {advice}")))
}

/// Builds `engine.rs` in `folder`, and says where the WebAssembly is.
fn compile_engine(folder: &Path) -> Result<PathBuf, Stop> {
    let mut cargo = tool("cargo");
    cargo.args(["build", "--release", "--offline", "--example", "draw_engine", "--target", TARGET]);
    // This also displaces any flags that were meant for your own processor.
    cargo.env("CARGO_ENCODED_RUSTFLAGS", "-Cstrip=symbols").arg("--target-dir").arg(folder);
    if !cargo.status().map_err(about("cargo"))?.success() {
        return Err(Stop::Failed("the engine did not compile to WebAssembly".into()));
    }
    Ok(folder.join(TARGET).join("release/examples/draw_engine.wasm"))
}

/// The program that `$CARGO` or `$RUSTC` names, or else the usual one, to be run in this crate.
fn tool(name: &str) -> Command {
    let mut command = Command::new(env::var_os(name.to_uppercase()).unwrap_or(name.into()));
    command.current_dir(env!("CARGO_MANIFEST_DIR"));
    command
}

fn about(path: impl AsRef<Path>) -> impl FnOnce(std::io::Error) -> Stop {
    move |error| Stop::file(path.as_ref(), error)
}

/// Bytes as text: every three become four letters of six bits each. Browsers need no padding.
pub fn base64(bytes: &[u8]) -> String {
    const LETTERS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let letters = |three: &[u8]| {
        let bits = (0..3).fold(0, |bits, i| bits << 8 | usize::from(*three.get(i).unwrap_or(&0)));
        (0..=three.len()).map(move |i| char::from(LETTERS[bits >> (18 - 6 * i) & 63]))
    };
    bytes.chunks(3).flat_map(letters).collect()
}

fn main() -> ExitCode {
    common::finish(run(env::args_os().skip(1)))
}
