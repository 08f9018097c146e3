//! A variational autoencoder (VAE).
//!
//! The encoder squeezes an image into a *code* of a few numbers, and the decoder draws the image
//! again from the code. A plain autoencoder scatters its codes where it likes, so most other codes
//! decode to smudges. A VAE encodes each image as a cloud of codes, a normal distribution, and pays
//! for every cloud that strays from the standard one. So the clouds crowd together and overlap,
//! and a code drawn from the standard normal distribution is likely to decode to a digit.

use ndgrad::nn::ConvTranspose2d;
use ndgrad::prelude::*;

/// The numbers in a code: the dimension of the *latent space*.
pub const LATENT: usize = 8;
/// The channels, rows and columns that two convolutions leave of an image.
const MAPS: [usize; 3] = [16, 7, 7];
const HIDDEN: usize = 128;

/// An encoder and a decoder, for images of shape `[batch, 1, 28, 28]` with pixels from 0 to 1.
pub struct Vae {
    encoder: Sequential,
    expand: Mlp,
    draw: Sequential,
}

impl Vae {
    /// An untrained model.
    pub fn new(rng: &mut Rng) -> Self {
        let ([channels, ..], features) = (MAPS, MAPS.iter().product());
        // MNIST's pixels average 0.13, about sigmoid(−2). Start there, and only shapes are left to learn.
        let mut last = ConvTranspose2d::new(8, 1, 4, rng).stride(2).padding(1);
        last.bias = Some(Parameter::new(Array::new([-2.0])));
        // Each convolution halves a side, 28, 14, 7, and each transposed one doubles it again.
        Self {
            encoder: Sequential::new(Conv2d::new(1, 8, 4, rng).stride(2).padding(1))
                .then(Relu)
                .then(Conv2d::new(8, channels, 4, rng).stride(2).padding(1))
                .then(Relu)
                .then(Flatten)
                .then(Mlp::new([features, HIDDEN, 2 * LATENT], rng)),
            expand: Mlp::new([LATENT, HIDDEN, features], rng),
            draw: Sequential::new(ConvTranspose2d::new(channels, 8, 4, rng).stride(2).padding(1))
                .then(Relu)
                .then(last),
        }
    }

    /// Each image's cloud: its mean μ and ln σ², both `[batch, LATENT]`. A layer's output may have
    /// either sign, which suits the logarithm of a variance and not the variance itself.
    pub fn encode(&self, images: &Tensor) -> (Tensor, Tensor) {
        let both = self.encoder.forward(images);
        (both.slice(1, ..LATENT), both.slice(1, LATENT..))
    }

    /// From codes, `[batch, LATENT]`, to a logit for each pixel.
    pub fn decode(&self, codes: &Tensor) -> Tensor {
        let [channels, rows, columns] = MAPS;
        let features = self.expand.forward(codes).relu();
        self.draw.forward(&features.reshape([codes.size(0), channels, rows, columns]))
    }

    /// The reconstruction error and the [`divergence`], for the average image. Their sum is the
    /// loss, and its negative is known as the evidence lower bound (ELBO).
    pub fn losses(&self, images: &Tensor, rng: &mut Rng) -> (Tensor, Tensor) {
        let (mean, log_variance) = self.encode(images);
        // The reparameterisation trick: a random draw has no gradient, but μ + σ·noise has the
        // same distribution, and is plain arithmetic on μ and σ.
        let codes = &mean + (&log_variance * 0.5).exp() * Tensor::randn(mean.shape(), rng);
        // Summed over the pixels. The usual mistake is their mean: the divergence then counts 784
        // times too much, and every code decodes to the same blur.
        let error = bce_with_logits(&self.decode(&codes), images).sum_over([1, 2, 3]);
        (error.mean(), divergence(&mean, &log_variance).mean())
    }

    /// The parameters of both halves.
    pub fn parameters(&self) -> Parameters {
        Parameters::new()
            .child("encoder", &self.encoder)
            .child("expand", &self.expand)
            .child("draw", &self.draw)
    }
}

/// How far each cloud is from the standard normal distribution: the Kullback–Leibler (KL)
/// divergence, ½ Σ (μ² + σ² − 1 − ln σ²). It is 0 only where μ = 0 and σ = 1.
pub fn divergence(mean: &Tensor, log_variance: &Tensor) -> Tensor {
    (mean * mean + log_variance.exp() - 1.0 - log_variance).sum_over(-1) * 0.5
}
