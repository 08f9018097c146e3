//! Comparisons, and the masks that they give.

use std::ops::{BitAnd, BitOr, Not};

use super::*;

macro_rules! comparison {
    ($($name:ident $sign:tt)*) => {$(
        #[doc = concat!("The mask of `self ", stringify!($sign), " other`, with broadcasting.")]
        #[track_caller]
        pub fn $name(&self, other: impl Operand<Self>) -> Array<bool> {
            self.zip_as(stringify!($name), &other.operand(), |a, b| a $sign b)
        }
    )*};
}

impl<T: Element> Array<T> {
    comparison!(eq == ne != lt < le <= gt > ge >=);

    /// The larger of each pair, with broadcasting. NaN wins.
    #[track_caller]
    pub fn maximum(&self, other: impl Operand<Self>) -> Self {
        self.zip_as("maximum", &other.operand(), larger)
    }

    /// The smaller of each pair, with broadcasting. NaN wins.
    #[track_caller]
    pub fn minimum(&self, other: impl Operand<Self>) -> Self {
        self.zip_as("minimum", &other.operand(), smaller)
    }

    /// This array where `mask` is true, and `other` elsewhere. All three broadcast.
    /// `where` is a keyword in Rust, hence the underscore.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let x = Array::new([1.0, -2.0]);
    /// assert_eq!(x.where_(&x.gt(0.0), 9.0).to_vec(), [1.0, 9.0]);
    /// ```
    #[doc(alias = "where")]
    #[track_caller]
    pub fn where_(&self, mask: &Array<bool>, other: impl Operand<Self>) -> Self {
        let other = other.operand();
        let shape = broadcast_shapes("where", self.shape(), other.shape());
        let shape = broadcast_shapes("where", &shape, mask.shape());
        room_for::<T>("where", &shape, &[self.shape(), mask.shape(), other.shape()]);
        if let Some(out) = fast::where_(self, mask, &other, &shape) {
            return out;
        }
        let (mask, [x, y]) = (mask.expand_to(&shape), [self, &other].map(|a| a.expand_to(&shape)));
        let choose = |(holds, (x, y))| if holds { x } else { y };
        Self::from_vec(mask.iter().zip(x.iter().zip(y.iter())).map(choose).collect(), &shape[..])
    }

    /// This array with `value` wherever `mask` is true. The two broadcast.
    #[track_caller]
    pub fn masked_fill(&self, mask: &Array<bool>, value: T) -> Self {
        self.zip_as("masked_fill", mask, move |x, masked| if masked { value } else { x })
    }

    /// The lower triangle of each matrix, with zeros above it. The edge is the main diagonal,
    /// moved right by `diagonal` places.
    #[track_caller]
    pub fn tril(&self, diagonal: isize) -> Self {
        self.masked_fill(&self.diagonals("tril").gt(diagonal), T::default())
    }

    /// The upper triangle of each matrix, with zeros below it. The edge is as for [`tril`](Self::tril).
    #[track_caller]
    pub fn triu(&self, diagonal: isize) -> Self {
        self.masked_fill(&self.diagonals("triu").lt(diagonal), T::default())
    }

    /// Which diagonal each place in a matrix is on.
    #[track_caller]
    fn diagonals(&self, op: &str) -> Array<isize> {
        let &[.., rows, columns] = self.shape() else {
            panic!("{op}: shape {:?} needs at least two axes", self.shape())
        };
        Array::from_fn([rows, columns], |index| index[1] as isize - index[0] as isize)
    }
}

impl<T: Float> Array<T> {
    /// Whether `|self − other| ≤ atol + rtol·|other|` everywhere, after broadcasting.
    /// An infinity is close only to itself, and NaN to nothing.
    #[track_caller]
    pub fn allclose(&self, other: impl Operand<Self>, rtol: f64, atol: f64) -> bool {
        let close =
            |a: f64, b: f64| a == b || (b.is_finite() && (a - b).abs() <= atol + rtol * b.abs());
        self.zip_as("allclose", &other.operand(), |a, b| close(a.to_f64(), b.to_f64())).all()
    }
}

impl<T> Array<T> {
    /// A key that living arrays share only if they are the same view of the same buffer.
    pub(crate) fn id(&self) -> Vec<usize> {
        let start = [std::sync::Arc::as_ptr(&self.buffer).addr(), self.layout.offset];
        [&start, self.shape(), self.strides()].concat()
    }
}

/// Two arrays are equal if their shapes and all their elements are. For a mask, see [`Array::eq`].
impl<T: Element> PartialEq for Array<T> {
    fn eq(&self, other: &Self) -> bool {
        self.shape() == other.shape() && self.iter().eq(other.iter())
    }
}

macro_rules! logic {
    ($($Mask:ty),*) => {$(
        impl Not for $Mask {
            type Output = Array<bool>;
            fn not(self) -> Array<bool> {
                self.map(bool::not)
            }
        }
        logic!($Mask: BitAnd bitand "and", BitOr bitor "or");
    )*};
    ($Mask:ty: $($Op:ident $op:ident $name:literal),*) => {$(
        impl<R: Operand<Array<bool>>> $Op<R> for $Mask {
            type Output = Array<bool>;
            #[track_caller]
            fn $op(self, other: R) -> Array<bool> {
                self.zip_as($name, &other.operand(), bool::$op)
            }
        }
    )*};
}
logic!(Array<bool>, &Array<bool>);
