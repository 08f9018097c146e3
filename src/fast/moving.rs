//! Filling and copying, a run at a time.

use super::walk::Walk;
use super::{on, set_each};
use crate::array::{Array, Layout, Picks, around};
use crate::kernel::{self, Buffer};
use crate::number::Element;

pub fn filled<T: Element>(shape: &[usize], value: T) -> Option<Array<T>> {
    on()?;
    let out = kernel::fill(shape.iter().product(), &|_, piece| piece.fill(value));
    Some(Array::from_buffer(out, shape))
}

pub fn copy<T: Element>(x: &Array<T>) -> Option<Array<T>> {
    on()?;
    let out = match (x.shape(), x.strides()) {
        (&[rows @ (2..), columns @ (2..)], &[1, stride]) => {
            kernel::transpose(&x.buffer[x.layout.offset..], stride, [rows, columns])
        }
        _ => {
            let walk = Walk::new(&x.layout, x.shape());
            kernel::fill(x.len(), &|start, piece| walk.gather(&x.buffer, start, piece))
        }
    };
    Some(Array::from_buffer(out, x.shape()))
}

pub fn zip_part<T: Element>(
    values: &mut [T],
    part: &Layout,
    other: &Array<T>,
    f: &impl Fn(T, T) -> T,
) -> Option<()> {
    on()?;
    let (walk, other) = (Walk::new(part, &part.shape), other.contiguous());
    let mut rest = other.values();
    walk.for_each_run(0..rest.len(), |position, len| {
        let run = rest.split_off(..len).expect("the part and the other have one shape");
        match walk.inner.stride {
            1 => set_each(&mut values[position..][..len], |i, x| f(x, run[i])),
            stride => {
                let places = values[position..].iter_mut().step_by(stride);
                places.zip(run).for_each(|(x, &y)| *x = f(*x, y));
            }
        }
    });
    Some(())
}

pub fn concat<T: Element>(parts: &[Array<T>], axis: usize, shape: &[usize]) -> Option<Array<T>> {
    on()?;
    let [outer, len, inner] = around(shape, axis..axis + 1);
    let (mut out, mut left) = (Buffer::stale(outer * len * inner), 0);
    for part in parts.iter().filter(|part| !part.is_empty()) {
        let (walk, width) = (Walk::new(&part.layout, part.shape()), part.len() / outer);
        for (i, row) in out.chunks_mut(len * inner).enumerate() {
            walk.gather(&part.buffer, i * width, &mut row[left..][..width]);
        }
        left += width;
    }
    Some(Array::from_buffer(out, shape))
}

pub fn pick<T: Element>(x: &Array<T>, picks: &Picks) -> Option<Array<T>> {
    on()?;
    let (rows, [outer, len, inner]) = (picks.rows.values(), picks.sizes);
    let (walk, dense) = (Walk::new(&x.layout, x.shape()), x.as_slice());
    let out = kernel::move_rows([outer * rows.len(), inner], inner, |i, out| {
        let start = (i / rows.len() * len + rows[i % rows.len()]) * inner;
        match dense {
            Some(source) => out.copy_from_slice(&source[start..][..inner]),
            None => walk.gather(&x.buffer, start, out),
        }
    });
    Some(Array::from_buffer(out, &picks.out_shape))
}
