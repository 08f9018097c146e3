//! What keeps a hostile file from exhausting memory. The module above documents these limits.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};

use super::error::{quoted, refuse};

pub(super) const MAX_RANK: usize = 64;
pub(super) const MAX_VALUES: u64 = 1 << 36;
/// The size in bytes of a header, or of a line of text.
pub(super) const MAX_TEXT: usize = 100_000_000;
/// The number of tensors, of metadata entries, or of columns.
pub(super) const MAX_NAMES: usize = 2_000_000;
pub(super) const MAX_NESTING: usize = 64;

/// The number of values in a shape that a file declares, if it is within the limits.
pub(super) fn count_values(shape: &[usize]) -> io::Result<usize> {
    if shape.len() > MAX_RANK {
        refuse!("the shape has more axes than the limit of {MAX_RANK}");
    }
    // An empty axis must not excuse the others, whose strides still have to be computed.
    let extent =
        shape.iter().try_fold(1isize, |n, &size| n.checked_mul(size.max(1).try_into().ok()?));
    if extent.is_none_or(|extent| extent as u64 > MAX_VALUES) {
        refuse!("the shape {shape:?} is larger than the limit of {MAX_VALUES} values");
    }
    Ok(shape.iter().product())
}

/// Adds one of a header's names, unless it is there already or is one too many.
pub(super) fn insert<V>(map: &mut BTreeMap<String, V>, name: String, value: V) -> io::Result<()> {
    if map.contains_key(&name) {
        refuse!("the name {} appears twice", quoted(&name));
    }
    if map.len() == MAX_NAMES {
        refuse!("the header has more names than the limit of {MAX_NAMES}");
    }
    map.insert(name, value);
    Ok(())
}

/// Makes room for `more` values that have arrived, of the `total` that are promised. The room
/// doubles as usual, but never passes the total, and running out of memory is an error.
pub(crate) fn make_room<T>(values: &mut Vec<T>, more: usize, total: usize) -> io::Result<()> {
    let needed = values.len() + more;
    if needed as u64 > MAX_VALUES {
        refuse!("the data is larger than the limit of {MAX_VALUES} values");
    }
    if needed > values.capacity() {
        let room = values.capacity().saturating_mul(2).min(total).max(needed);
        values.try_reserve_exact(room - values.len()).map_err(|_| {
            io::Error::new(ErrorKind::OutOfMemory, "the data does not fit in memory")
        })?;
    }
    Ok(())
}
