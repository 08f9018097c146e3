//! Layers one after another.

use std::fmt;

use crate::nn::common::*;

type Boxed<T, Input> = Box<dyn Module<T, Input> + Send + Sync>;

/// Layers of any types, each fed the output of the one before. They are named `0`, `1` and so on.
/// The first decides the type of the input, so it may be an [`Embedding`](super::Embedding).
///
/// ```
/// # use ndgrad::prelude::*;
/// let model = Sequential::new(Flatten).then(Linear::new(6, 4, &mut Rng::new(0))).then(Relu);
/// assert_eq!(model.forward(&Tensor::ones([5, 2, 3])).shape(), [5, 4]);
/// assert_eq!(model.parameters().names(), ["1.weight", "1.bias"]);
/// ```
#[must_use]
pub struct Sequential<T: Float = f32, Input = Tensor<T>> {
    first: Boxed<T, Input>,
    rest: Vec<Boxed<T, Tensor<T>>>,
}

impl<T: Float, Input> Sequential<T, Input> {
    /// Starts with this layer.
    pub fn new(first: impl Module<T, Input> + Send + Sync + 'static) -> Self {
        Self { first: Box::new(first), rest: Vec::new() }
    }

    /// Adds a layer at the end.
    pub fn then(mut self, layer: impl Module<T> + Send + Sync + 'static) -> Self {
        self.rest.push(Box::new(layer));
        self
    }

    /// Adds a function at the end. It takes a number, as a layer does. A parameter that it captures
    /// is not listed, so is neither trained nor saved: for that, write a [`Module`].
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let model = Sequential::new(Flatten).then_fn(|x| x.mean_over(-1) * 2.0);
    /// assert_eq!(model.forward(&Tensor::new([[[1.0], [2.0]]])).to_vec(), [3.0]);
    /// ```
    pub fn then_fn(self, f: impl Fn(&Tensor<T>) -> Tensor<T> + Send + Sync + 'static) -> Self {
        self.then(Function(f))
    }
}

struct Function<F>(F);

impl<T: Float, F: Fn(&Tensor<T>) -> Tensor<T>> Module<T> for Function<F> {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        self.0(x)
    }

    fn parameters(&self) -> Parameters<T> {
        Parameters::new()
    }
}

impl<T: Float, Input> Module<T, Input> for Sequential<T, Input> {
    fn forward(&self, x: &Input) -> Tensor<T> {
        self.rest.forward(&self.first.forward(x))
    }

    fn parameters(&self) -> Parameters<T> {
        Parameters::new().child("0", &self.first).numbered(&self.rest)
    }
}

/// A `Vec` of layers of one type, such as a transformer's blocks, runs them in order.
impl<T: Float, M: Module<T>> Module<T> for Vec<M> {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        // Not a `fold`: inside a closure, a shape error would name this line and not the caller's.
        let mut x = x.clone();
        for layer in self {
            x = layer.forward(&x);
        }
        x
    }

    fn parameters(&self) -> Parameters<T> {
        Parameters::new().numbered(self)
    }
}

/// A layer that may be absent, such as the projection on a ResNet's shortcut. `None` passes its
/// input on, and has no parameters. `Some` adds nothing to the layer's names.
impl<T: Float, M: Module<T>> Module<T> for Option<M> {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        let Some(layer) = self else { return x.clone() };
        layer.forward(x)
    }

    fn parameters(&self) -> Parameters<T> {
        self.as_ref().map(M::parameters).unwrap_or_default()
    }

    fn describe(&self) -> String {
        self.as_ref().map_or("None".into(), M::describe)
    }
}

impl<T: Float, Input, M: Module<T, Input> + ?Sized> Module<T, Input> for Box<M> {
    fn forward(&self, x: &Input) -> Tensor<T> {
        M::forward(self, x)
    }
    fn parameters(&self) -> Parameters<T> {
        M::parameters(self)
    }
    fn describe(&self) -> String {
        M::describe(self)
    }
}

impl<T: Float, Input> fmt::Display for Sequential<T, Input> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary())
    }
}

impl<T: Float, Input> fmt::Debug for Sequential<T, Input> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
