// Part two: from MNIST to a GPT.
#pragma once
//> conv

#include <algorithm>
#include <array>
#include <numeric>
#include <random>  //> cnn-run
//< conv

#include "training.hpp"

// Momentum and Adam: adam.cpp

// What an optimizer remembers of one leaf. The scalar 0 broadcasts to zeros of any shape.
struct History {
    Array velocity = scalar(0), mean = scalar(0), square = scalar(0);
    int t = 0;
};

struct Adam {
    Real rate, beta1 = 0.9, beta2 = 0.999, eps = 1e-8, decay = 0;
};

Tensor sqrt(const Tensor& x);
void momentum(Real rate, Real keep, const Parameters& parameters);
void adam(const Adam& settings, const Parameters& parameters);
Real descend(const Tensor& loss, Real rate, const Parameters& parameters);  //> cnn-run
//> conv

// Convolution: conv.cpp

// A square that slides over an image, which has a border of zeros `padding` wide.
struct Window {
    int size, stride, padding;

    int stops(int length) const;
};

// The sizes of x, which must have n axes.
template <int n>
std::array<int, n> sizes(const Array& x) {
    if (x.ndim() != n) fail(show(x.shape) + " should have " + std::to_string(n) + " axes");
    std::array<int, n> out;
    std::ranges::copy(x.shape, out.begin());
    return out;
}

// The numbers from start up to, but not including, end.
inline Array arange(int start, int end) {
    Values out(end - start);
    std::iota(out.begin(), out.end(), start);
    return dense({end - start}, std::move(out));
}

Tensor unfold(const Tensor& x, Window window);
Tensor fold(const Tensor& x, int height, int width, Window window);
Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias, int stride, int padding);
Tensor max_pool(const Tensor& x, int size, int stride);
//< conv
//> cnn-run

// A CNN on MNIST: cnn.cpp

// From mnist.cpp.
Tensor random_parameter(const Shape& shape, int inputs, std::mt19937& random);

// A model that is being trained.
struct Run {
    std::vector<Tensor> tensors;
    std::mt19937 random{0};

    void add_layer(const Shape& weight);
    Parameters parameters();
};

class CnnRun : Run {
public:
    explicit CnnRun(const std::string& folder);
    Real train(int steps, Real rate);
    Array guess(const Array& pixels) const;

private:
    Array images, labels;
    Values unseen;  // The rows still to come in this epoch.

    Tensor logits(const Array& pixels) const;
    Array next_batch();
};
//< cnn-run
//> transformer

// Tokens, softmax and layer norm: tokens.cpp

inline Tensor number(Real value) { return constant(scalar(value)); }

Tensor embedding(const Tensor& table, const Array& tokens);
Tensor softmax(const Tensor& x);
Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias);
Tensor tanh(const Tensor& x);
Tensor gelu(const Tensor& x);

// Attention: attention.cpp

Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, int heads);

// A GPT: gpt.cpp

struct Layer {
    Tensor weight, bias;
};

// These two give names to a list of parameters.
struct Block {
    Layer norm1, qkv, proj, norm2, up, down;

    explicit Block(const Parameters& parameters);
};

struct Gpt {
    Tensor token_table, position_table;
    std::vector<Block> blocks;
    Layer norm;
    int heads;

    Gpt(int heads, const Parameters& parameters);
};

std::array<Tensor, 3> before_attention(const Tensor& x, const Block& layers);
Tensor after_attention(Tensor x, const Tensor& attended, const Block& layers);
Tensor block(const Tensor& x, const Block& layers, int heads);
Tensor embed(const Array& tokens, int start, const Gpt& model);
Tensor body(const Array& tokens, const Gpt& model);
Tensor head(const Tensor& x, const Gpt& model);
Tensor gpt(const Array& tokens, const Gpt& model);
Tensor gpt_loss(const Array& tokens, const Gpt& model);
//< transformer
//> gpt-run

// Training and sampling: sampling.cpp

Array concatenate(const Array& x, const Array& y);
Tensor last_logits(const Tensor& x, const Gpt& model);

class GptRun : Run {
public:
    GptRun(int vocabulary, int context, int width, int heads, int blocks);
    Real train(Real rate, const Array& tokens);
    Array write(Array tokens, int count, Real temperature);

private:
    int heads;
};
//< gpt-run
//> gpt2

// The real GPT-2: gpt2.cpp

// The KV cache: each block's keys and values for the tokens so far, as [1, length, width].
struct Cache {
    std::vector<Array> keys, values;
    int length = 0;
};

Array load_floats(const std::string& path);
Array gpt_next(const Array& tokens, const Gpt& model);
Array gpt_cached(const Array& tokens, const Gpt& model, Cache& cache);
//< gpt2
