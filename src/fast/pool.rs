//! Max pooling, one plane at a time.

use super::on;
use crate::array::{Array, Window};
use crate::float::Float;
use crate::kernel;

/// Each window's maximum, and the pixel of its plane that won.
pub fn max_pool2d<T: Float>(x: &Array<T>, window: &Window) -> Option<(Array<T>, Array<usize>)> {
    on()?;
    let (area, stops, window) = (window.area(), window.stops(), kernel::Window::from(window));
    let (x, covered) = (x.contiguous(), window.covered_pixels());
    let (pixels, shape) = (x.values(), [x.size(0), x.size(1), window.out[0], window.out[1]]);
    let winners = kernel::fill_rows(
        [x.len() / area, stops],
        area,
        #[inline(always)]
        |plane, winners| window.find_maxima(&covered, &pixels[plane * area..][..area], winners),
    );
    let out = kernel::move_rows([x.len() / area, stops], area, |plane, out| {
        for (out, winner) in out.iter_mut().zip(&winners[plane * stops..]) {
            *out = pixels[plane * area + winner];
        }
    });
    Some((Array::from_buffer(out, &shape), Array::from_buffer(winners, &shape)))
}

pub fn max_pool2d_back<T: Float>(
    grad_out: &Array<T>,
    x: &Array<T>,
    winners: &Array<usize>,
) -> Option<Array<T>> {
    on()?;
    let (area, stops) = (x.size(2) * x.size(3), winners.size(2) * winners.size(3));
    let grad_out = grad_out.contiguous();
    let (incoming, winners) = (grad_out.values(), winners.values());
    let grad = kernel::move_rows([x.len() / area, area], area, |plane, grad| {
        grad.fill(T::ZERO);
        let winners = &winners[plane * stops..][..stops];
        for (&winner, &incoming) in winners.iter().zip(&incoming[plane * stops..]) {
            grad[winner] = grad[winner] + incoming;
        }
    });
    Some(Array::from_buffer(grad, x.shape()))
}
