//! The wall between the lesson and the speed. A reader who is here to learn may stop at it.
//!
//! Each function here is the tuned twin of a plain one in `array`, `ops`, `nn` or `optim`, which
//! offers it the work with arguments already checked. It returns `None` to decline, as it does for
//! rare element types and always with `NDGRAD_KERNELS=off`; the plain code then does the work.
//! This folder turns arrays into slices and tasks, and `kernel` has the loops over those.

mod attention;
mod channels;
mod conv;
#[cfg(test)]
mod costs;
mod elementwise;
mod loss;
mod lstm;
mod matmul;
mod moving;
mod optim;
mod planes;
mod pooling;
mod reader;
mod reduce;
mod rows;
#[cfg(test)]
mod tests;
mod walk;

use std::any::Any;

pub use attention::{attention, attention_back};
pub use channels::{batch_norm, batch_norm_back, channel_moments};
pub use conv::{conv2d, conv2d_back0, conv2d_back1};
pub use elementwise::{
    erf, exp, gelu, gelu_back, map, map_in_place, sigmoid, tanh, where_, zip, zip_in_place,
};
pub use loss::softplus_tail;
pub use lstm::{lstm, lstm_back};
pub use matmul::{add_product, linear, matmul, summed_product};
pub use moving::{concat, copy, filled, pick, zip_part};
pub use optim::{adam_step, sgd_step};
pub use pooling::{avg_pool2d, avg_pool2d_back, max_pool2d, max_pool2d_back};
pub use reduce::reduce;
pub use rows::{cross_entropy, cross_entropy_back, layer_norm, layer_norm_back, softmax};

/// Stand-ins for `Vec`, `HashMap` and `HashSet`, which spare the allocator and the hasher.
pub use crate::kernel::{AddressMap, AddressSet, Buffer, SmallVec};

use crate::array::Array;

/// Every function starts with `on()?`.
#[inline]
fn on() -> Option<()> {
    #[cfg(test)]
    if tests::PLAIN.get() {
        return None;
    }
    crate::kernel::enabled().then_some(())
}

/// Runs `work` if the arrays are of f32, and declines any other type.
fn only_f32<T: 'static, const N: usize>(
    arrays: [&Array<T>; N],
    work: impl FnOnce([&Array; N]) -> Array,
) -> Option<Array<T>> {
    only_f32_many(arrays, |arrays| [work(arrays)]).map(|[out]| out)
}

/// [`only_f32`] for work with several results.
fn only_f32_many<T: 'static, const N: usize, const M: usize>(
    arrays: [&Array<T>; N],
    work: impl FnOnce([&Array; N]) -> [Array; M],
) -> Option<[Array<T>; M]> {
    on()?;
    (arrays[0] as &dyn Any).downcast_ref::<Array>()?;
    let mut out = Some(work(arrays.map(|array| (array as &dyn Any).downcast_ref().unwrap())));
    (&mut out as &mut dyn Any).downcast_mut::<Option<[Array<T>; M]>>()?.take()
}

/// `out[i] = value(i, out[i])`.
#[inline(always)]
#[allow(clippy::needless_range_loop)] // From a range, the compiler sees that `i` is in bounds.
fn set_each<U: Copy>(out: &mut [U], value: impl Fn(usize, U) -> U) {
    for i in 0..out.len() {
        out[i] = value(i, out[i]);
    }
}
