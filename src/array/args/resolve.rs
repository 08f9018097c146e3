//! From what a caller wrote to plain sizes and positions, or a panic at the caller's line.

use super::{Dims, Int, SmallVec, broadcasts_to, checked_len};

/// The shape of a new array of `T`.
#[track_caller]
pub fn resolve_shape<T>(op: &str, sizes: &[i128]) -> Dims {
    let shape: Option<Dims> = sizes.iter().map(|&size| size.try_into().ok()).collect();
    let Some(shape) = shape else { panic!("{op}: shape {sizes:?} has a negative size") };
    checked_len::<T>(op, &shape);
    shape
}

/// `i` as a position in `0..len`, counting from the end if it is negative.
fn wrap(i: i128, len: usize) -> Option<usize> {
    usize::try_from(if i < 0 { i + len as i128 } else { i }).ok().filter(|&i| i < len)
}

/// An axis of `shape`, counted from the front.
#[track_caller]
pub fn resolve_axis(op: &str, axis: impl Int, shape: &[usize]) -> usize {
    let Some(axis) = wrap(axis.int(), shape.len()) else {
        panic!("{op}: axis {} is out of range for shape {shape:?}", axis.int())
    };
    axis
}

/// The place for an axis that is to be added to `shape`, which may be after the last.
#[track_caller]
pub fn resolve_new_axis(op: &str, axis: impl Int, shape: &[usize]) -> usize {
    let Some(axis) = wrap(axis.int(), shape.len() + 1) else {
        panic!("{op}: a new axis {} is out of range for shape {shape:?}", axis.int())
    };
    axis
}

/// Every axis of `shape`, once each.
#[track_caller]
pub fn resolve_permutation(given: &[i128], shape: &[usize]) -> Dims {
    assert!(
        given.len() == shape.len(),
        "permute: axes {given:?} must name every axis of shape {shape:?}"
    );
    resolve_axes("permute", given, shape)
}

/// A new shape for the elements of shape `from`. One size may be -1, for whatever is left over.
#[track_caller]
pub fn resolve_reshape(asked: &[i128], from: &[usize]) -> Dims {
    let (mut sizes, len) = (SmallVec::from(asked), from.iter().product::<usize>());
    if let Some(unknown) = sizes.iter().position(|&size| size == -1) {
        sizes[unknown] = 1;
        let known = sizes.iter().fold(1i128, |product, &size| product.saturating_mul(size));
        assert!(
            known > 0 && !sizes.contains(&-1),
            "reshape: cannot turn shape {from:?} into {asked:?}: beside a -1, all sizes must be positive"
        );
        sizes[unknown] = len as i128 / known;
    }
    let shape = resolve_shape::<u8>("reshape", &sizes);
    assert!(
        shape.iter().product::<usize>() == len,
        "reshape: cannot turn shape {from:?} into {asked:?}: the number of elements must stay {len}"
    );
    shape
}

/// A shape to broadcast `from` to, for an array of `T`. A size of -1 stands for the present one.
#[track_caller]
pub fn resolve_expand<T>(asked: &[i128], from: &[usize]) -> Dims {
    let mut sizes = SmallVec::from(asked);
    for (size, &own) in sizes.iter_mut().rev().zip(from.iter().rev()) {
        if *size == -1 {
            *size = own.int();
        }
    }
    let shape = resolve_shape::<T>("expand", &sizes);
    assert!(
        broadcasts_to(from, &shape),
        "expand: cannot broadcast shape {from:?} to {shape:?}: only an axis of size 1 can grow"
    );
    shape
}

/// A list of axes, none of them twice.
#[track_caller]
pub fn resolve_axes(op: &str, given: &[i128], shape: &[usize]) -> Dims {
    let mut axes = Dims::new();
    for &axis in given {
        let axis = resolve_axis(op, axis, shape);
        assert!(
            !axes.contains(&axis),
            "{op}: axes {given:?} name axis {axis} of shape {shape:?} twice"
        );
        axes.push(axis);
    }
    axes
}

/// One index for each axis of `shape`.
#[track_caller]
pub fn resolve_element(op: &str, given: &[i128], shape: &[usize]) -> Dims {
    assert!(
        given.len() == shape.len(),
        "{op}: shape {shape:?} needs one index for each axis, not {given:?}"
    );
    let mut index = Dims::new();
    for (axis, &i) in given.iter().enumerate() {
        index.push(resolve_index(op, i, axis, shape));
    }
    index
}

/// An index along one axis of `shape`, counted from the front.
#[track_caller]
#[inline]
pub fn resolve_index(op: &str, index: i128, axis: usize, shape: &[usize]) -> usize {
    let Some(index) = wrap(index, shape[axis]) else {
        panic!("{op}: index {index} is out of range for axis {axis} of shape {shape:?}")
    };
    index
}
