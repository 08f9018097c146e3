//! Elementwise maths and activations.

use super::{Array, Operand};
use crate::fast;
use crate::number::{Element, Float};

impl<T: Float> Array<T> {
    /// e to the power of each element.
    pub fn exp(&self) -> Self {
        fast::exp(self).unwrap_or_else(|| self.map(T::exp))
    }

    /// The natural logarithm of each element.
    #[doc(alias = "ln")]
    pub fn log(&self) -> Self {
        self.map(T::ln)
    }

    /// The square root of each element.
    pub fn sqrt(&self) -> Self {
        self.map(T::sqrt)
    }

    /// The absolute value of each element.
    pub fn abs(&self) -> Self {
        self.map(T::abs)
    }

    /// The sine of each element.
    pub fn sin(&self) -> Self {
        self.map(T::sin)
    }

    /// The cosine of each element.
    pub fn cos(&self) -> Self {
        self.map(T::cos)
    }

    /// The hyperbolic tangent of each element.
    pub fn tanh(&self) -> Self {
        fast::tanh(self).unwrap_or_else(|| self.map(T::tanh))
    }

    /// 1 / (1 + e⁻ˣ) for each element.
    pub fn sigmoid(&self) -> Self {
        fast::sigmoid(self).unwrap_or_else(|| self.map(T::sigmoid))
    }

    /// Replaces negative elements with zero.
    pub fn relu(&self) -> Self {
        self.map(|x| if x <= T::ZERO { T::ZERO } else { x })
    }

    /// Multiplies negative elements by `slope`.
    pub fn leaky_relu(&self, slope: f64) -> Self {
        let slope = T::from_f64(slope);
        self.map(move |x| if x > T::ZERO { x } else { slope * x })
    }

    /// A smooth `relu`, in the form that GPT-2 uses: PyTorch's `gelu(approximate="tanh")`.
    pub fn gelu(&self) -> Self {
        if let Some(out) = fast::gelu(self) {
            return out;
        }
        self.zip(&self.map(gelu_cubic).tanh(), gelu_of)
    }

    /// Each element to the power of a constant.
    pub fn powf(&self, exponent: f64) -> Self {
        match exponent {
            1.0 => self.clone(),
            2.0 => self * self,
            _ => self.pow(exponent),
        }
    }

    /// Each element to the power of its partner in `exponent`, with broadcasting.
    #[track_caller]
    pub fn pow(&self, exponent: impl Operand<Self>) -> Self {
        self.zip_as("pow", &exponent.operand(), T::powf)
    }

    /// Moves each element into the range from `min` to `max`.
    ///
    /// # Panics
    /// If `min` is above `max`, or either is NaN.
    #[doc(alias = "clip")]
    #[track_caller]
    pub fn clamp(&self, min: f64, max: f64) -> Self {
        assert!(min <= max, "clamp: no number lies between min {min} and max {max}");
        let (min, max) = (T::from_f64(min), T::from_f64(max));
        self.map(move |x| smaller(larger(x, min), max))
    }
}

impl<T: Element> Array<T> {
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
}

/// The coefficients of x and of x³ inside GELU's tanh.
pub const GELU_CUBIC: [f64; 2] = [ROOT_2_OVER_PI, ROOT_2_OVER_PI * 0.044715];

/// u = √(2/π)·(x + 0.044715x³).
pub fn gelu_cubic<T: Float>(x: T) -> T {
    x * (T::from_f64(GELU_CUBIC[0]) + T::from_f64(GELU_CUBIC[1]) * x * x)
}

/// GELU is ½x(1 + t), where t = tanh u.
pub fn gelu_of<T: Float>(x: T, t: T) -> T {
    x * T::from_f64(0.5) * (T::ONE + t)
}

/// Its slope is ½(1 + t) + ½x(1 − t²)·u′.
pub fn gelu_slope<T: Float>(x: T, t: T) -> T {
    let cubic_slope = T::from_f64(GELU_CUBIC[0]) + T::from_f64(3.0 * GELU_CUBIC[1]) * x * x;
    T::from_f64(0.5) * (T::ONE + t + x * (T::ONE - t * t) * cubic_slope)
}
const ROOT_2_OVER_PI: f64 = std::f64::consts::FRAC_2_SQRT_PI * std::f64::consts::FRAC_1_SQRT_2;

/// NaN is the one value that is not ordered against itself.
pub fn is_nan<T: Element>(x: T) -> bool {
    x.partial_cmp(&x).is_none()
}

/// Unlike `f32::max`, this keeps a NaN, so that a failure does not vanish.
pub fn larger<T: Element>(a: T, b: T) -> T {
    if (a >= b) | is_nan(a) { a } else { b }
}

pub fn smaller<T: Element>(a: T, b: T) -> T {
    if (a <= b) | is_nan(a) { a } else { b }
}
