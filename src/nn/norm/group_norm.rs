//! Group norm: statistics from a few channels of one example.

use super::rows::standardize;
use super::{checked_eps, per_channel};
use crate::nn::common::*;

/// Cuts the channels of `x`, `[batch, channels, …]`, into equal `groups`, and normalises each group
/// of each example. `weight` and `bias` have shape `[channels]`.
///
/// # The idea
/// The statistics of [`batch_norm`](crate::nn::batch_norm) are noisy when the batch is small. A few
/// channels of one image also hold plenty of values, and using those needs no batch, no running
/// statistics and no eval mode. With a group for each channel, it is called *instance norm*.
///
/// # The derivation
/// A group's channels are neighbours, so a reshape makes each group one row. From there on, the
/// values and the gradients are those of [`layer_norm`](crate::nn::layer_norm).
///
/// # The usual mistake
/// is to give each group one weight. The statistics are a group's, but every channel has its own
/// weight and bias.
#[track_caller]
pub fn group_norm<T: Float>(
    x: &Tensor<T>,
    groups: usize,
    weight: &Tensor<T>,
    bias: &Tensor<T>,
    eps: f64,
) -> Tensor<T> {
    let (weight, bias) = (per_channel("group_norm", weight, x), per_channel("group_norm", bias, x));
    check_groups(groups, x.size(1));
    let per_example: usize = x.shape()[1..].iter().product();
    let rows = x.reshape([x.size(0), groups, per_example / groups]);
    standardize(&rows, checked_eps(eps)).reshape(x.shape()) * weight + bias
}

#[track_caller]
fn check_groups(groups: usize, channels: usize) {
    assert!(
        groups > 0 && channels.is_multiple_of(groups),
        "group_norm: {channels} channels do not make {groups} equal groups"
    );
}

/// [`group_norm`] as a layer, for inputs of shape `[batch, channels, …]`.
#[derive(Clone, Debug)]
#[must_use]
pub struct GroupNorm<T: Float = f32> {
    /// The scale of each channel, at first 1.
    pub weight: Parameter<T>,
    /// The shift of each channel, at first 0.
    pub bias: Parameter<T>,
    groups: usize,
    eps: f64,
}

impl GroupNorm {
    /// A layer that makes this many `groups` of this many `channels` in all.
    #[track_caller]
    pub fn new(groups: usize, channels: usize) -> Self {
        check_groups(groups, channels);
        let weight = Parameter::new(Array::ones(channels));
        Self { weight, bias: Parameter::new(Array::zeros(channels)), groups, eps: 1e-5 }
    }
}

impl<T: Float> GroupNorm<T> {
    /// Sets what is added to the variance. The default is 1e-5.
    #[track_caller]
    pub fn eps(self, eps: f64) -> Self {
        Self { eps: checked_eps(eps), ..self }
    }

    /// A separate copy in another float type.
    pub fn cast<U: Float>(&self) -> GroupNorm<U> {
        let Self { groups, eps, .. } = *self;
        GroupNorm { weight: self.weight.cast(), bias: self.bias.cast(), groups, eps }
    }
}

impl<T: Float> Module<T> for GroupNorm<T> {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        group_norm(x, self.groups, &self.weight.tensor(), &self.bias.tensor(), self.eps)
    }

    fn parameters(&self) -> Parameters<T> {
        Parameters::new().parameter("weight", &self.weight).parameter("bias", &self.bias)
    }

    fn describe(&self) -> String {
        format!("GroupNorm({} in {} groups)", self.weight.array().len(), self.groups)
    }
}
