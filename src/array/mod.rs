//! [`Array`]: N-dimensional arrays without gradients, like a small NumPy.
//!
//! An array is a flat buffer and a *layout*, which says where in the buffer each element is.
//! Many arrays can share one buffer, and one rule keeps that safe: **writing to one array never
//! changes another.**
//!
//! An [`Element`] is any number or `bool`, and a [`Float`](crate::Float) has the usual maths.
//!
//! Wherever a function calls `fast::…`, it offers its work to a tuned twin. Skip that call: the
//! rest of the function does the same thing, and is what runs with `NDGRAD_KERNELS=off`.
//!
//! The traits here let one parameter take several forms, such as `0`, `-1` or `[0, 1]` for axes.
//! They appear in signatures, but there is no need to import them, and other crates cannot
//! implement them.

mod args;
mod arithmetic;
pub(crate) mod arrange;
mod assign;
mod compare;
mod create;
mod display;
pub(crate) mod einsum;
mod index;
mod join;
mod layout;
mod limits;
mod map;
mod math;
mod matmul;
mod odometer;
mod random;
mod reduce;
mod scan;
mod shape;
mod softmax;
mod sort;
mod special;
mod view;
mod window;

use std::sync::Arc;

pub use args::{Axes, Index, Indices, Int, Ints, Keepdim, Operand, Span, keepdim};
pub(crate) use args::{Reduction, Sealed, resolve_axis, resolve_permutation};
pub(crate) use index::Picks;
pub(crate) use layout::Layout;
pub(crate) use limits::room_for;
pub(crate) use math::{GELU_CUBIC, gelu_cubic, gelu_of, gelu_slope, larger};
pub(crate) use shape::{Dims, around, broadcast_shapes, broadcasts_to, checked_len, common_shape};
pub(crate) use window::{Window, pair};

use crate::fast::Buffer;
use crate::number::Element;
use args::resolve_element;

/// An N-dimensional array. Cloning one is cheap: the values are shared until one side writes.
///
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
    /// Read `Buffer` as `Vec`.
    pub(crate) buffer: Arc<Buffer<T>>,
    pub(crate) layout: Layout,
}

impl<T> Array<T> {
    /// The size of each axis. A scalar's shape is empty.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// How many elements of the buffer lie between neighbours along each axis.
    pub fn strides(&self) -> &[usize] {
        &self.layout.strides
    }

    /// The number of axes.
    #[doc(alias = "dim", alias = "rank")]
    pub fn ndim(&self) -> usize {
        self.shape().len()
    }

    /// The size of one axis.
    #[track_caller]
    pub fn size(&self, axis: impl Int) -> usize {
        self.shape()[resolve_axis("size", axis, self.shape())]
    }

    /// The number of elements, over all axes.
    #[doc(alias = "numel")]
    pub fn len(&self) -> usize {
        self.shape().iter().product()
    }

    /// Whether some axis has size 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements in row-major order, if they lie that way in the buffer.
    /// After [`contiguous`](Self::contiguous) they always do.
    pub fn as_slice(&self) -> Option<&[T]> {
        self.layout.dense_range().map(|range| &self.buffer[range])
    }

    /// A key that living arrays share only if they are the same view of the same buffer.
    pub(crate) fn id(&self) -> Vec<usize> {
        let start = [Arc::as_ptr(&self.buffer).addr(), self.layout.offset];
        [&start, self.shape(), self.strides()].concat()
    }
}

impl<T: Element> Array<T> {
    pub(crate) fn from_buffer(buffer: Buffer<T>, shape: &[usize]) -> Self {
        debug_assert_eq!(buffer.len(), shape.iter().product());
        Self { buffer: Arc::new(buffer), layout: Layout::dense(shape) }
    }

    /// The same buffer, seen another way.
    fn view(&self, layout: Layout) -> Self {
        Self { buffer: Arc::clone(&self.buffer), layout }
    }

    /// The elements of an array that is known to be contiguous.
    pub(crate) fn values(&self) -> &[T] {
        self.as_slice().expect("the array is contiguous")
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

    /// The elements in row-major order.
    pub fn iter(&self) -> impl Iterator<Item = T> {
        let buffer = &self.buffer[..];
        self.layout.positions().map(|position| buffer[position])
    }

    /// A copy of the elements in row-major order.
    pub fn to_vec(&self) -> Vec<T> {
        self.contiguous().values().to_vec()
    }

    /// The only element.
    #[track_caller]
    pub fn item(&self) -> T {
        let (shape, len) = (self.shape(), self.len());
        assert!(len == 1, "item: shape {shape:?} holds {len} elements, not one");
        self.buffer[self.layout.offset]
    }

    /// One element, given an index for every axis.
    #[track_caller]
    pub fn get(&self, index: impl Ints) -> T {
        self.buffer[self.layout.position(&resolve_element("get", &index.ints(), self.shape()))]
    }

    /// Changes one element, of this array alone. For many, see [`set_slice`](Self::set_slice) and
    /// [`set_where`](Self::set_where).
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let a = Array::zeros([2, 2]);
    /// let mut view = a.t();
    /// view.set([0, -1], 5.0);
    /// assert_eq!((view.get([0, 1]), a.get([1, 0])), (5.0, 0.0));
    /// ```
    #[track_caller]
    pub fn set(&mut self, index: impl Ints, value: T) {
        let index = resolve_element("set", &index.ints(), self.shape());
        let position = Layout::dense(self.shape()).position(&index);
        self.as_mut_slice()[position] = value;
    }
}
