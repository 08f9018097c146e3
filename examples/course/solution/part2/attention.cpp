// "Attention": each position takes a weighted mean of the values at and before it. All composed.
#include <cmath>
#include <limits>

#include "part2.hpp"

// [n, length, width] to [n, heads, length, width / heads]. The reshape cuts up each position's
// row, and the permute gathers one head's pieces into a matrix.
static Tensor split(const Tensor& x, int heads) {
    auto [n, length, width] = sizes<3>(x.array);
    if (heads < 1 || width % heads != 0) {
        fail("cannot split " + show(x.array.shape) + " into " + std::to_string(heads) + " heads");
    }
    return permute(reshape(x, {n, length, heads, width / heads}), {0, 2, 1, 3});
}

static Tensor join(const Tensor& x) {
    auto [n, heads, length, d] = sizes<4>(x.array);
    return reshape(permute(x, {0, 2, 1, 3}), {n, length, heads * d});
}

// −∞ where a key comes after the query, which softmax makes a weight of 0; elsewhere 0.
// If there are fewer queries than keys, they are those of the last positions.
static Tensor causal_mask(int queries, int keys) {
    constexpr Real hidden = -std::numeric_limits<Real>::infinity();
    Array rows = reshape(arange(keys - queries, keys), {queries, 1}), columns = arange(0, keys);
    return constant(zip(rows, columns, [](Real i, Real j) { return j > i ? hidden : 0; }));
}

// softmax(q @ kᵀ / √d + mask) @ v, for each head, where d is a head's width.
Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, int heads) {
    Tensor scores = matmul(split(q, heads), permute(split(k, heads), {0, 1, 3, 2}));
    // A sum of d products grows like √d, and large scores would give one key all the weight.
    scores = scores / number(std::sqrt(q.array.shape[2] / heads));
    Tensor mask = causal_mask(q.array.shape[1], k.array.shape[1]);
    Tensor weights = softmax(scores + mask);
    return join(matmul(weights, split(v, heads)));
}
