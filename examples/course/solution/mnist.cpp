// Step 12: MNIST.
#include <algorithm>  //> mnist-run
#include <cmath>  //> mnist-run
#include <fstream>
#include <numeric>  //> mnist-run
#include <random>  //> mnist-run
#include <span>  //> mnist-run

#include "training.hpp"

// The bytes 0, 0, 8 and the number of axes; each size, high byte first; then a byte an element.
Array load_idx(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) fail("cannot open " + path);
    auto read = [&](int count) {
        std::vector<unsigned char> bytes(count);
        if (!file.read(reinterpret_cast<char*>(bytes.data()), count)) fail(path + " ends too soon");
        return bytes;
    };
    auto header = read(4);
    if (header[0] != 0 || header[1] != 0 || header[2] != 8) fail(path + " is not an IDX file");
    Shape shape(header[3]);
    for (int& size : shape) {
        for (int byte : read(4)) size = size << 8 | byte;
    }
    if (!is_shape(shape)) fail(path + " has the impossible shape " + show(shape));
    auto elements = read(product(shape));
    return dense(shape, Values(elements.begin(), elements.end()));
}

// The share of images whose largest logit is that of their label.
Real accuracy(const Tensor& images, const Array& labels, const Parameters& parameters) {
    NoGrad guard;
    Array guesses = argmax(mlp(images, parameters).array, -1);
    if (guesses.shape != labels.shape) {
        fail("guesses " + show(guesses.shape) + " do not go with labels " + show(labels.shape));
    }
    return values(mean(zip(guesses, labels, std::equal_to()), {0}, false))[0];
}
//> mnist-run

struct Examples {
    Array images, labels;
};

// `set` is "train" or "t10k". Each image becomes a row of 784 pixels, from 0 to 1.
static Examples load(const std::string& folder, const std::string& set) {
    Array images = reshape(load_idx(folder + "/" + set + "-images-idx3-ubyte"), {-1, 784});
    return {map(images, [](Real pixel) { return pixel / 255; }),
            load_idx(folder + "/" + set + "-labels-idx1-ubyte")};
}

// Uniform within ±1/√inputs, which keeps a sum of many inputs from growing with their number.
Tensor random_parameter(const Shape& shape, int inputs, std::mt19937& random) {
    Real bound = 1 / std::sqrt(inputs);
    std::uniform_real_distribution<Real> uniform(-bound, bound);
    Values elements(product(shape));
    for (Real& element : elements) element = uniform(random);
    Tensor parameter = constant(dense(shape, std::move(elements)));
    requires_grad(parameter);
    return parameter;
}

// Copies only these rows, where `getitem` would first copy all 47 million pixels.
static Array rows_of(const Array& x, std::span<const int> rows) {
    Values out;
    for (int row : rows) {
        Values elements = values(slice(x, 0, row, row + 1, 1));
        out.insert(out.end(), elements.begin(), elements.end());
    }
    Shape shape = x.shape;
    shape[0] = std::ssize(rows);
    return dense(shape, std::move(out));
}

// Trains an MLP, and returns its accuracy on images that it never saw.
Real train_mnist(const std::string& folder) {
    constexpr int inputs = 784, hidden = 64, classes = 10, epochs = 2, batch_size = 64;
    constexpr Real rate = 0.1;
    Examples train = load(folder, "train"), test = load(folder, "t10k");

    std::mt19937 random(0);
    Tensor w0 = random_parameter({hidden, inputs}, inputs, random);
    Tensor b0 = random_parameter({hidden}, inputs, random);
    Tensor w1 = random_parameter({classes, hidden}, hidden, random);
    Tensor b1 = random_parameter({classes}, hidden, random);
    Parameters parameters = {&w0, &b0, &w1, &b1};

    int count = train.images.shape[0];
    Ints order(count);
    std::iota(order.begin(), order.end(), 0);
    for (int epoch = 0; epoch < epochs; epoch++) {
        std::ranges::shuffle(order, random);
        for (int start = 0; start < count; start += batch_size) {
            auto batch = std::span(order).subspan(start, std::min(batch_size, count - start));
            Tensor images = constant(rows_of(train.images, batch));
            train_step(rate, images, rows_of(train.labels, batch), parameters);
        }
    }
    return accuracy(constant(test.images), test.labels, parameters);
}
//< mnist-run
