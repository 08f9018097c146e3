//! What several of the test programs need.

#![allow(dead_code)] // Each program uses its own part.

use std::cell::{Cell, RefCell};
use std::fs;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};

use ndgrad::Element;
use ndgrad::prelude::*;

/// The same values as a view with an offset, gaps between its elements, and its axes stored in
/// reverse order. The gaps hold `filler`, which should spoil any result that reads one.
pub fn strided<T: Element>(array: &Array<T>, filler: T) -> Array<T> {
    let (shape, values) = (array.shape(), array.to_vec());
    let stored = Vec::from_iter([2].into_iter().chain(shape.iter().rev().map(|size| 2 * size + 1)));
    let roomy = Array::from_fn(stored, |at| {
        if at[0] == 0 || at[1..].iter().any(|i| i % 2 == 0) {
            return filler;
        }
        let index = at[1..].iter().rev().map(|i| i / 2);
        values[index.zip(shape).fold(0, |position, (i, size)| position * size + i)]
    });
    let view = roomy.select(0, 1).permute(Vec::from_iter((0..shape.len()).rev()));
    (0..shape.len()).fold(view, |view, axis| view.slice_step(axis, 1.., 2))
}

/// Whether `|got − want| ≤ tolerance × (1 + |want|)`, or both are NaN or the same infinity.
pub fn is_close(got: f64, want: f64, tolerance: f64) -> bool {
    if want.is_finite() {
        (got - want).abs() <= tolerance * (1.0 + want.abs())
    } else {
        got == want || (got.is_nan() && want.is_nan())
    }
}

/// The first way in which two arrays differ, if there is one.
pub fn difference<T: Float>(got: &Array<T>, want: &Array<f64>, tolerance: f64) -> Option<String> {
    if got.shape() != want.shape() {
        return Some(format!("the shape is {:?}, not {:?}", got.shape(), want.shape()));
    }
    let mut pairs = got.iter().map(T::to_f64).zip(want.iter()).enumerate();
    let (i, (got, want)) = pairs.find(|&(_, (got, want))| !is_close(got, want, tolerance))?;
    Some(format!("element {i} is {got}, not {want}"))
}

#[track_caller]
pub fn assert_close<T: Float>(got: &Array<T>, want: impl Into<Array<f64>>, tolerance: f64) {
    if let Some(difference) = difference(got, &want.into(), tolerance) {
        panic!("{difference}, in\n{got}");
    }
}

/// What a panic said, and the line that it blamed.
#[derive(Debug)]
pub struct Panic {
    pub message: String,
    pub file: String,
    pub line: u32,
}

impl Panic {
    /// Whether the message starts with a name and a colon, as the library's do. Rust's own, for an
    /// index out of bounds, an overflow or an `unwrap`, do not.
    pub fn is_deliberate(&self) -> bool {
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        self.message.split_once(": ").is_some_and(|(name, _)| is_name(name))
    }
}

/// Runs `work`, and catches its panic without printing it.
pub fn catch<R>(work: impl FnOnce() -> R) -> Result<R, Panic> {
    thread_local! {
        static CATCHING: Cell<bool> = const { Cell::new(false) };
        static PLACE: RefCell<(String, u32)> = const { RefCell::new((String::new(), 0)) };
    }
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| match info.location() {
            Some(at) if CATCHING.get() => PLACE.set((at.file().into(), at.line())),
            _ => usual(info),
        }));
    });
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(outer);
    result.map_err(|payload| {
        let literal = payload.downcast_ref::<&str>().map(|text| text.to_string());
        let message = literal.or(payload.downcast_ref::<String>().cloned()).unwrap_or_default();
        let (file, line) = PLACE.take();
        Panic { message, file, line }
    })
}

pub fn leaf(values: impl Into<Array>) -> Tensor {
    Tensor::new(values).requires_grad()
}

/// The gradient's elements.
#[track_caller]
pub fn grad(tensor: &Tensor) -> Vec<f32> {
    tensor.grad().expect("a gradient arrived").to_vec()
}

/// An empty folder that is removed afterwards.
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn new() -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name =
            format!("files-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        let _ = fs::remove_dir_all(&path);
        fs::create_dir_all(&path).unwrap();
        Self(path)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        // Truncating a file in place makes some file systems flush it, which is slow.
        let _ = fs::remove_file(&path);
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> =
            entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
