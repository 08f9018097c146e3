// From an engine to a network that learns.
#pragma once

#include "tensor.hpp"

// Pointers, so that a layer and the optimizer hold the very same tensor, and not a copy each.
using Parameters = std::vector<Tensor*>;

// Steps 10 and 11: training.cpp

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias);
Tensor mlp(Tensor x, const Parameters& parameters);
Tensor cross_entropy(const Tensor& logits, const Array& labels);
void sgd(Real rate, const Parameters& parameters);
Real train_step(Real rate, const Tensor& images, const Array& labels, const Parameters& parameters);
//> mnist

// Step 12: mnist.cpp

Array load_idx(const std::string& path);
Real accuracy(const Tensor& images, const Array& labels, const Parameters& parameters);
Real train_mnist(const std::string& folder);  //> mnist-run
//< mnist
