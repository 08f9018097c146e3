//! [`Array`]: N-dimensional arrays without gradients, like a small NumPy.
//!
//! An array is a flat buffer and a *layout*, which says where in the buffer each element is.
//! Many arrays can share one buffer, and one rule keeps that safe: **writing to one array never
//! changes another.**
//!
//! An [`Element`] is any number or `bool`, and a [`Float`](crate::Float) has the usual maths.
//!
//! A function that starts with `if let Some(out) = fast::…` offers its work to a tuned twin. Skip
//! that: the rest of the function does the same thing, and is what runs with `NDGRAD_KERNELS=off`.
//!
//! The traits here let one parameter take several forms, such as `0`, `-1` or `[0, 1]` for axes.
//! They appear in signatures, but there is no need to import them, and other crates cannot
//! implement them.

// The files of this folder are the course. Read them in this order, which is also the order of the
// methods in the reference. First, storage and views.
mod layout;
mod odometer;
mod view;

// Broadcasting: the rule for shapes, and then the loops.
mod shape;

mod map;

// Reductions. Softmax can wait until step 11.
mod reduce;
mod softmax;

// Indexing and the matrix product.
mod index;
mod matmul;

// Not the course. In `args`, each `resolve_…` turns what a caller wrote, such as the axis −1, into
// plain sizes, and `room_for` refuses a result too large for memory. `more` has the other methods.
mod args;
mod more;

use std::sync::Arc;

pub(crate) use args::*;
pub use args::{Axes, Index, Indices, Int, Ints, Keepdim, Operand, Span, keepdim};
pub(crate) use index::Picks;
pub(crate) use layout::Layout;
pub(crate) use more::{GELU_CUBIC, Window, arrange, einsum, gelu_cubic, gelu_of, gelu_slope, pair};
pub(crate) use shape::{Reduction, around, broadcast_shapes, broadcasts_to, common_shape};

use crate::number::Element;
pub(crate) use crate::number::larger;

/// An N-dimensional array. Cloning one is cheap: the values are shared until one side writes.
///
#[doc = include_str!("more/methods.md")]
///
/// # Example
/// ```
/// # use ndgrad::prelude::*;
/// let a = Array::new([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]);
/// let centred = &a - a.mean_over(keepdim(-1));
/// assert_eq!(centred.to_string(), "[[-1.  0.  1.]\n [-1.  0.  1.]]");
/// ```
///
/// # Panics
/// A wrong shape, axis or index is a bug in the caller, so any method panics on one, at the
/// caller's line and with the shapes. Negative axes and indices count from the end.
#[derive(Clone)]
pub struct Array<T = f32> {
    /// `Arc` is a shared pointer that counts its owners. Read `Buffer` as `Vec`.
    pub(crate) buffer: Arc<Buffer<T>>,
    pub(crate) layout: Layout,
}

impl<T: Element> Array<T> {
    /// The same buffer, seen another way.
    fn view(&self, layout: Layout) -> Self {
        Self { buffer: Arc::clone(&self.buffer), layout }
    }

    /// Whether this array is contiguous, and shares its buffer with no other. The second is not
    /// enough: in a broadcast view, many elements are one and the same.
    pub(crate) fn is_writable(&mut self) -> bool {
        self.as_slice().is_some() && Arc::get_mut(&mut self.buffer).is_some()
    }

    /// The elements in row-major order, to write to. They are copied first if they are shared or
    /// out of order. Every write goes through here, which is why views are safe.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        if !self.is_writable() {
            *self = self.copy();
        }
        let range = self.layout.dense_range().expect("a writable array is dense");
        &mut Arc::get_mut(&mut self.buffer).expect("a writable array is unique")[range]
    }
}
