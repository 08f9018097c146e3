// Steps 10 and 11: layers, the loss and the optimizer. None of them needs a backward function.
#include "training.hpp"

#include <numeric>

// Step 10: parameters and modules

// x is [batch, inputs], weight is [outputs, inputs], and bias is [outputs].
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
    return matmul(x, permute(weight, {1, 0})) + bias;
}

// The parameters are w0, b0, w1, b1, … There is a relu between layers, and none after the last.
Tensor mlp(Tensor x, const Parameters& parameters) {
    if (parameters.size() % 2 != 0) fail("each layer needs a weight and a bias");
    for (std::size_t i = 0; i < parameters.size(); i += 2) {
        x = linear(x, *parameters[i], *parameters[i + 1]);
        if (i + 2 < parameters.size()) x = relu(x);
    }
    return x;
}

// Step 11: the parts of a training loop

// For each row, log Σ exp(x) − x[label].
Tensor cross_entropy(const Tensor& logits, const Array& labels) {
    const Shape& shape = logits.array.shape;
    if (shape.size() != 2 || labels.shape != Shape{shape[0]}) {
        fail("logits " + show(shape) + " do not go with labels " + show(labels.shape));
    }
    // Taking away each row's maximum changes no probability, and leaves no exponent above 0.
    Tensor x = logits - constant(max(logits.array, {-1}, true));
    Values rows(shape[0]);
    std::iota(rows.begin(), rows.end(), 0);
    return log(sum(exp(x), {-1}, false)) - getitem(x, {dense(labels.shape, rows), labels});
}

// A parameter gets a new array and keeps its node. Older recipes still hold the old array.
void sgd(Real rate, const Parameters& parameters) {
    for (Tensor* parameter : parameters) {
        if (!parameter->has_grad()) continue;
        parameter->array = parameter->array - scalar(rate) * *parameter->node->grad;
    }
}

// Returns the loss before the step.
Real train_step(Real rate, const Tensor& images, const Array& labels,
                const Parameters& parameters) {
    Tensor loss = mean(cross_entropy(mlp(images, parameters), labels), {0}, false);
    for (Tensor* parameter : parameters) zero_grad(*parameter);
    backprop(loss, scalar(1));
    sgd(rate, parameters);
    return values(loss.array)[0];
}
