//! Saving without risk to the old file: write a new one beside it, then rename it into place.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf, is_separator};
use std::process;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::error::{Result, in_file};

/// Checks that a file could be saved at `path`, and changes nothing there. Call it before an hour
/// of training rather than finding out afterwards.
///
/// ```
/// assert!(ndgrad::io::check_writable("no/such/folder/model.safetensors").is_err());
/// ```
///
/// # Errors
/// If the folder is missing or takes no new files, or if `path` is a folder, a device or a
/// read-only file.
pub fn check_writable(path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    in_file(path, || Draft::beside(path).map(drop).map_err(cannot_save))
}

/// Gives `path` the contents that `write` produces, either completely or not at all.
pub(super) fn save(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let attempt = || {
        let (draft, file) = Draft::beside(path)?;
        let mut out = BufWriter::new(file);
        write(&mut out)?;
        // Without this, a power cut could keep the rename and lose the contents.
        out.into_inner()?.sync_all()?;
        fs::rename(&draft.path, &draft.target)
    };
    in_file(path, || attempt().map_err(cannot_save))
}

fn cannot_save(cause: io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("cannot save here: {cause}"))
}

/// A temporary file, which is removed unless it has been renamed to its target.
struct Draft {
    path: PathBuf,
    target: PathBuf,
}

impl Draft {
    fn beside(path: &Path) -> io::Result<(Self, File)> {
        static DRAFTS: AtomicUsize = AtomicUsize::new(0);
        let permissions = match fs::metadata(path) {
            Ok(old) if !old.is_file() => return Err(not_a_file()),
            Ok(old) if old.permissions().readonly() => {
                return Err(io::Error::new(ErrorKind::PermissionDenied, "the file is read-only"));
            }
            Ok(old) => Some(old.permissions()),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let target = follow_links(path)?;
        loop {
            let number = DRAFTS.fetch_add(1, Ordering::Relaxed);
            let path = target.with_file_name(format!(".ndgrad-{}-{number}.tmp", process::id()));
            let file = match OpenOptions::new().write(true).create_new(true).open(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                Err(error) if error.kind() == ErrorKind::NotFound => {
                    return Err(io::Error::new(error.kind(), "the folder does not exist"));
                }
                file => file?,
            };
            if let Some(permissions) = permissions {
                // Some file systems have no permissions to set. That is no reason to lose a model.
                let _ = file.set_permissions(permissions);
            }
            return Ok((Self { path, target }, file));
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// The file that `path` leads to. Renaming onto a link would replace the link instead.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut target = path.to_owned();
    while let Ok(next) = fs::read_link(&target) {
        target.set_file_name(next);
    }
    match target.to_string_lossy().rsplit(is_separator).next() {
        None | Some("" | "." | "..") => Err(not_a_file()),
        Some(_) => Ok(target),
    }
}

fn not_a_file() -> io::Error {
    io::Error::new(ErrorKind::InvalidInput, "the path names a folder or a device, not a file")
}
