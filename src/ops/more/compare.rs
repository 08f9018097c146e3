//! Comparisons. A small nudge changes none, so they give plain masks with no gradient.

use super::common::*;

macro_rules! comparison {
    ($($name:ident $sign:tt)*) => {$(
        #[doc = concat!("The mask of `self ", stringify!($sign), " other`, with broadcasting.")]
        #[track_caller]
        pub fn $name(&self, other: impl Operand<Self>) -> Array<bool> {
            self.array().$name(other.operand().array())
        }
    )*};
}

impl<T: Float> Tensor<T> {
    comparison!(eq == ne != lt < le <= gt > ge >=);

    /// Whether all values are close; see [`Array::allclose`].
    #[track_caller]
    pub fn allclose(&self, other: impl Operand<Self>, rtol: f64, atol: f64) -> bool {
        self.array().allclose(other.operand().array(), rtol, atol)
    }
}
