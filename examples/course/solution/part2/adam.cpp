// "Momentum and Adam": optimizers that remember. Like `sgd`, they work on arrays, unrecorded.
#include <cmath>

#include "part2.hpp"

static Array sqrt(const Array& x) { return map(x, [](Real v) { return std::sqrt(v); }); }

// The slope of √x is 1 / (2√x).
Tensor sqrt(const Tensor& x) {
    BackFunc back = [](auto& g, auto& out, auto&) { return g / (scalar(2) * out); };
    return wrap({"sqrt"}, sqrt(x.array), {x}, {back});
}

// It is kept in the node, so it belongs to this leaf alone, and lasts as long as the leaf does.
static History& history_of(const Tensor& leaf) {
    if (!leaf.node->history) leaf.node->history = std::make_shared<History>();
    return *leaf.node->history;
}

// The velocity is a fading sum of all the gradients so far.
void momentum(Real rate, Real keep, const Parameters& parameters) {
    for (Tensor* parameter : parameters) {
        if (!parameter->has_grad()) continue;
        Array& velocity = history_of(*parameter).velocity;
        velocity = scalar(keep) * velocity + *parameter->node->grad;
        parameter->array = parameter->array - scalar(rate) * velocity;
    }
}

// A moving average: mostly what it was, and a little of what is new.
static Array blend(const Array& average, const Array& latest, Real beta) {
    return scalar(beta) * average + scalar(1 - beta) * latest;
}

// With a decay it is AdamW.
void adam(const Adam& settings, const Parameters& parameters) {
    auto [rate, beta1, beta2, eps, decay] = settings;
    for (Tensor* parameter : parameters) {
        if (!parameter->has_grad()) continue;
        Array grad = *parameter->node->grad;
        History& history = history_of(*parameter);
        history.t++;
        history.mean = blend(history.mean, grad, beta1);
        history.square = blend(history.square, grad * grad, beta2);
        // Bias correction: the averages began at 0, so their weights add up to only 1 − betaᵗ.
        Array m = history.mean / scalar(1 - std::pow(beta1, history.t));
        Array v = history.square / scalar(1 - std::pow(beta2, history.t));
        // The decay shrinks the value itself, and never enters the averages.
        Array shrunk = parameter->array * scalar(1 - rate * decay);
        parameter->array = shrunk - scalar(rate) * m / (sqrt(v) + scalar(eps));
    }
}
//> cnn-run

// One step of training, with Adam's usual settings. Returns the loss before the step.
Real descend(const Tensor& loss, Real rate, const Parameters& parameters) {
    for (Tensor* parameter : parameters) zero_grad(*parameter);
    backprop(loss, scalar(1));
    adam({rate}, parameters);
    return values(loss.array)[0];
}
//< cnn-run
