//! Constructors and conversions.
//!
//! The everyday ones exist for f32 alone. Rust does not use a default type parameter for
//! inference, so a generic `zeros` would need an annotation, and a generic `new(1.0)` would
//! quietly give f64. The generic constructors have other names.

use std::ops::Range;

use super::*;

impl Array<f32> {
    /// An f32 array from a number, nested literals or a `Vec`. For other element types use
    /// `Array::from`, which takes the same.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// assert_eq!(Array::new([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]).shape(), [2, 3]);
    /// let labels: Array<usize> = Array::from([3, 1, 4]);
    /// ```
    pub fn new(values: impl Into<Self>) -> Self {
        values.into()
    }

    /// All zeros.
    #[track_caller]
    pub fn zeros(shape: impl Ints) -> Self {
        Self::filled("zeros", &shape.ints(), 0.0)
    }

    /// All ones.
    #[track_caller]
    pub fn ones(shape: impl Ints) -> Self {
        Self::filled("ones", &shape.ints(), 1.0)
    }

    /// All `value`. For other element types use [`from_elem`](Self::from_elem).
    #[track_caller]
    pub fn full(shape: impl Ints, value: f32) -> Self {
        Self::filled("full", &shape.ints(), value)
    }

    /// `start`, `start + step` and so on, stopping before `end`. For indices use `Array::from(0..n)`.
    ///
    /// # Panics
    /// If `step` is zero, or any of the three is not finite.
    #[track_caller]
    pub fn arange(start: f64, end: f64, step: f64) -> Self {
        let count = ((end - start) / step).ceil();
        assert!(
            count.is_finite() && step.is_finite(),
            "arange: cannot count from {start} to {end} in steps of {step}"
        );
        Self::generate("arange", count as usize, |i| (start + i[0] as f64 * step) as f32)
    }

    /// `count` evenly spaced numbers from `start` to `end`, both included.
    #[track_caller]
    pub fn linspace(start: f64, end: f64, count: usize) -> Self {
        let step = (end - start) / count.saturating_sub(1).max(1) as f64;
        Self::generate("linspace", count, |i| match i[0] {
            i if i > 0 && i + 1 == count => end as f32,
            i => (start + i as f64 * step) as f32,
        })
    }

    /// The `n` × `n` identity matrix.
    #[track_caller]
    pub fn eye(n: usize) -> Self {
        Self::generate("eye", [n, n], |index| f32::from(index[0] == index[1]))
    }
}

impl<T: Element> Array<T> {
    /// A 0-d array.
    pub fn scalar(value: T) -> Self {
        let layout = Layout { shape: Dims::new(), strides: Dims::new(), offset: 0 };
        Self { buffer: Buffer::one(value).into(), layout }
    }

    /// Takes over `values`, which are in row-major order, without copying them.
    #[track_caller]
    pub fn from_vec(values: Vec<T>, shape: impl Ints) -> Self {
        let shape = resolve_shape::<T>("from_vec", &shape.ints());
        let (given, needed) = (values.len(), shape.iter().product::<usize>());
        assert!(given == needed, "from_vec: shape {shape:?} holds {needed} values, not {given}");
        Self::from_buffer(values.into(), &shape)
    }

    /// All `value`, for any element type.
    #[track_caller]
    pub fn from_elem(shape: impl Ints, value: T) -> Self {
        Self::filled("from_elem", &shape.ints(), value)
    }

    /// Calls `element` with each index, in row-major order.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// assert_eq!(Array::from_fn([2, 2], |i| 10 * i[0] + i[1]).to_vec(), [0, 1, 10, 11]);
    /// ```
    #[track_caller]
    pub fn from_fn(shape: impl Ints, element: impl FnMut(&[usize]) -> T) -> Self {
        Self::generate("from_fn", shape, element)
    }

    /// Zeros of this array's shape and type.
    pub fn zeros_like(&self) -> Self {
        Self::from_elem(self.shape(), T::default())
    }

    /// Converts each element as Rust's `as` does. A `bool` is 0 or 1, and all but 0 is `true`.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let pixels = Array::from([0u8, 255]);
    /// assert_eq!((pixels.cast::<f32>() / 255.0).to_vec(), [0.0, 1.0]);
    /// ```
    #[doc(alias = "astype", alias = "to")]
    pub fn cast<U: Cast>(&self) -> Array<U>
    where
        T: Cast,
    {
        self.map(|x| U::narrow(x.widen()))
    }

    /// A dense array, from a buffer that is known to have the right length.
    pub(crate) fn from_buffer(buffer: Buffer<T>, shape: &[usize]) -> Self {
        debug_assert_eq!(buffer.len(), shape.iter().product());
        Self { buffer: Arc::new(buffer), layout: Layout::dense(shape) }
    }

    #[track_caller]
    fn filled(op: &str, shape: &[i128], value: T) -> Self {
        let shape = resolve_shape::<T>(op, shape);
        let len = room_for::<T>(op, &shape, &[]);
        if let Some(out) = fast::filled(&shape, value) {
            return out;
        }
        Self::from_buffer(vec![value; len].into(), &shape)
    }

    #[track_caller]
    pub(super) fn generate(op: &str, shape: impl Ints, mut f: impl FnMut(&[usize]) -> T) -> Self {
        let layout = Layout::dense(&resolve_shape::<T>(op, &shape.ints()));
        let mut odometer = Odometer::new(&layout);
        let values = Buffer::from_fn(room_for::<T>(op, &layout.shape, &[]), || {
            let value = f(&odometer.index);
            odometer.advance();
            value
        });
        Self::from_buffer(values, &layout.shape)
    }
}

impl<T: Float> Array<T> {
    /// Ones of this array's shape and type.
    pub fn ones_like(&self) -> Self {
        Self::from_elem(self.shape(), T::ONE)
    }
}

impl Array<usize> {
    /// Adds a last axis of size `classes`, which is 1 at each label and 0 elsewhere.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// assert_eq!(Array::from([2, 0]).one_hot(3), Array::new([[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]));
    /// ```
    #[track_caller]
    #[inline]
    pub fn one_hot(&self, classes: usize) -> Array<f32> {
        if let Some(label) = self.iter().find(|&label| label >= classes) {
            panic!("one_hot: label {label} is out of range for {classes} classes");
        }
        self.unsqueeze(-1)
            .zip_as("one_hot", &Array::from(0..classes), |label, class| f32::from(label == class))
    }
}

impl<T: Element> From<T> for Array<T> {
    fn from(value: T) -> Self {
        Self::scalar(value)
    }
}

impl<T: Element> From<&Array<T>> for Array<T> {
    fn from(array: &Array<T>) -> Self {
        array.clone()
    }
}

impl<T: Element> From<Vec<T>> for Array<T> {
    fn from(values: Vec<T>) -> Self {
        let len = values.len();
        Self::from_vec(values, len)
    }
}

impl<T: Element> From<&[T]> for Array<T> {
    fn from(values: &[T]) -> Self {
        values.to_vec().into()
    }
}

impl<T: Element> FromIterator<T> for Array<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl From<Range<usize>> for Array<usize> {
    fn from(range: Range<usize>) -> Self {
        range.collect()
    }
}

macro_rules! nested {
    ($literal:ty: $($size:ident)* $(, $flatten:ident)*) => {
        impl<T: Element, $(const $size: usize),*> From<$literal> for Array<T> {
            fn from(values: $literal) -> Self {
                Self::from_vec(values$(.$flatten())*.to_vec(), [$($size),*])
            }
        }
    };
}
nested!([T; A]: A);
nested!([[T; B]; A]: A B, as_flattened);
nested!([[[T; C]; B]; A]: A B C, as_flattened, as_flattened);
nested!([[[[T; D]; C]; B]; A]: A B C D, as_flattened, as_flattened, as_flattened);
