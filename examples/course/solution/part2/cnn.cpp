// "A CNN on MNIST": two convolutions, each with a pooling, and a linear layer.
#include "part2.hpp"

constexpr int batch_size = 64;

// A weight of shape [outputs, …], and its bias.
void Run::add_layer(const Shape& weight) {
    int outputs = weight[0], inputs = product(weight) / outputs;
    tensors.push_back(random_parameter(weight, inputs, random));
    tensors.push_back(random_parameter({outputs}, inputs, random));
}

Parameters Run::parameters() {
    Parameters out;
    for (Tensor& tensor : tensors) out.push_back(&tensor);
    return out;
}

CnnRun::CnnRun(const std::string& folder)
    : images(load_idx(folder + "/train-images-idx3-ubyte")),
      labels(load_idx(folder + "/train-labels-idx1-ubyte")) {
    add_layer({8, 1, 5, 5});
    add_layer({16, 8, 5, 5});
    add_layer({10, 256});
}

// `pixels` is [n, 28, 28], from 0 to 255. They are divided here, for training and guessing alike.
Tensor CnnRun::logits(const Array& pixels) const {
    Tensor x = constant(reshape(pixels / scalar(255), {-1, 1, 28, 28}));
    x = max_pool(relu(conv2d(x, tensors[0], tensors[1], 1, 0)), 2, 2);  // [n, 8, 12, 12]
    x = max_pool(relu(conv2d(x, tensors[2], tensors[3], 1, 0)), 2, 2);  // [n, 16, 4, 4]
    return linear(reshape(x, {-1, 256}), tensors[4], tensors[5]);
}

// Deals row numbers as if they were cards, and shuffles again when too few are left.
Array CnnRun::next_batch() {
    if (std::ssize(unseen) < batch_size) {
        unseen = values(arange(0, sizes<1>(labels)[0]));
        std::ranges::shuffle(unseen, random);
    }
    int count = std::min<int>(batch_size, unseen.size());
    Values rows(unseen.end() - count, unseen.end());
    unseen.resize(unseen.size() - count);
    return dense({count}, std::move(rows));
}

// Returns the mean of the steps' losses.
Real CnnRun::train(int steps, Real rate) {
    Real total = 0;
    for (int step = 0; step < steps; step++) {
        Array rows = next_batch();
        Tensor losses = cross_entropy(logits(getitem(images, {rows})), getitem(labels, {rows}));
        total += descend(mean(losses, {0}, false), rate, parameters());
    }
    return total / steps;
}

// A batch at a time, since unfolding makes an image 18 times as large.
Array CnnRun::guess(const Array& pixels) const {
    NoGrad guard;
    int n = sizes<3>(pixels)[0];
    Values digits;
    for (int start = 0; start < n; start += batch_size) {
        Array batch = slice(pixels, 0, start, std::min(start + batch_size, n), 1);
        for (Real digit : values(argmax(logits(batch).array, -1))) digits.push_back(digit);
    }
    return dense({n}, std::move(digits));
}
