// "Tokens, softmax and layer norm". Only tanh needs a backward function; the rest are composed.
#include <cmath>
#include <numbers>

#include "part2.hpp"

// Each token picks its row of the table.
Tensor embedding(const Tensor& table, const Array& tokens) { return getitem(table, {tokens}); }

// Along the last axis. As in cross_entropy, taking away the maximum keeps exp from overflowing.
Tensor softmax(const Tensor& x) {
    Tensor e = exp(x - constant(max(x.array, {-1}, true)));
    return e / sum(e, {-1}, true);
}

// Gives each row a mean of 0 and a variance of 1, and then a learnt scale and shift.
Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias) {
    Tensor shifted = x - mean(x, {-1}, true);
    Tensor variance = mean(shifted * shifted, {-1}, true);
    Tensor spread = sqrt(variance + number(1e-5));
    return shifted / spread * weight + bias;
}

// The slope is 1 − tanh². Composed from exp, it would be ∞/∞ for a large x.
Tensor tanh(const Tensor& x) {
    BackFunc back = [](auto& g, auto& out, auto&) { return g * (scalar(1) - out * out); };
    return wrap({"tanh"}, map(x.array, [](Real v) { return std::tanh(v); }), {x}, {back});
}

// A relu with its corner rounded off: ½·x·(1 + tanh(√(2/π)·(x + 0.044715·x³))).
Tensor gelu(const Tensor& x) {
    Tensor inner = number(std::sqrt(2 / std::numbers::pi)) * (x + number(0.044715) * x * x * x);
    return number(0.5) * x * (number(1) + tanh(inner));
}
