// "Gradients of gradients": step 8's walk again, on tensors, so that it is recorded in its turn.
#include <ranges>
#include <unordered_map>

#include "backward.hpp"
#include "tensor.hpp"

static Tensor unbroadcast(const Tensor& grad, const Shape& shape) {
    return reshape(sum(grad, stretched_axes(shape, grad.array.shape), true), shape);
}

static Tensor spread(const Tensor& g, const Shape& shape, const Ints& axes) {
    return expand(reshape(g, reduced_shape(shape, axes, true)), shape);
}

static Tensor transpose(const Tensor& x) { return permute(x, last_two_swapped(x.array.ndim())); }

// The rules of the ops of one argument: their backward functions over again, with tensor ops.
static Tensor unary_rule(const Op& op, const Tensor& g, const Tensor& out, const Tensor& x) {
    const Shape& shape = x.array.shape;
    if (op.name == "neg") return -g;
    if (op.name == "log") return g / x;
    if (op.name == "exp") return g * out;
    // A nudge moves no element to the other side of a relu, so the mask is a constant.
    if (op.name == "relu") return g * constant(map(x.array, [](Real v) { return v > 0; }));
    if (op.name == "reshape") return reshape(g, shape);
    if (op.name == "permute") return permute(g, inverse(op.setting));
    if (op.name == "expand") return unbroadcast(g, shape);
    if (op.name == "sum") return spread(g, shape, op.setting);
    if (op.name == "mean") {
        Tensor count = constant(scalar(product(shape) / product(out.array.shape)));
        return spread(g / count, shape, op.setting);
    }
    fail(op.name + " has no rule");
}

// The rules of the ops of two, for x at position 0 and for y at position 1.
static Tensor binary_rule(const Op& op, std::size_t position, const Tensor& g, const Tensor& out,
                          const Tensor& x, const Tensor& y) {
    bool for_x = position == 0;
    const Shape& shape = (for_x ? x : y).array.shape;
    if (op.name == "add") return unbroadcast(g, shape);
    if (op.name == "sub") return unbroadcast(for_x ? g : -g, shape);
    if (op.name == "mul") return unbroadcast(for_x ? g * y : g * x, shape);
    if (op.name == "div") return unbroadcast(for_x ? g / y : -g * out / y, shape);
    if (op.name == "matmul") {
        Matrices shapes = as_matrices(x.array.shape, y.array.shape, out.array.shape);
        Tensor G = reshape(g, shapes.out), X = reshape(x, shapes.x), Y = reshape(y, shapes.y);
        return reshape(for_x ? unbroadcast(matmul(G, transpose(Y)), shapes.x)
                             : unbroadcast(matmul(transpose(X), G), shapes.y),
                       shape);
    }
    fail(op.name + " has no rule");
}

static Tensor rule(std::size_t position, const Tensor& g, const Tensor& out) {
    const auto& [op, args, back_funcs] = out.node->recipe;
    return args.size() == 1 ? unary_rule(op, g, out, args[0])
                            : binary_rule(op, position, g, out, args[0], args[1]);
}

// The gradient of the scalar y for x, as a tensor with a graph of its own. No leaf's grad changes.
Tensor gradient(const Tensor& y, const Tensor& x) {
    if (y.array.ndim() != 0) fail("a gradient is of a scalar, not of shape " + show(y.array.shape));
    if (!x.needs_grad()) fail("a constant has no gradient");
    std::unordered_map<const Node*, Tensor> pending = {{y.node.get(), constant(scalar(1))}};
    auto order = y.needs_grad() ? topological_sort(y) : std::vector<const Tensor*>();
    for (const Tensor* tensor : std::views::reverse(order)) {
        Tensor g = pending.at(tensor->node.get());
        if (tensor->node == x.node) return g;
        const Recipe& recipe = tensor->node->recipe;
        for (std::size_t position = 0; position < recipe.args.size(); position++) {
            const Node* parent = recipe.args[position].node.get();
            if (!parent) continue;
            Tensor share = rule(position, g, *tensor);
            pending[parent] = pending.contains(parent) ? pending[parent] + share : share;
        }
    }
    return constant(expand(scalar(0), x.array.shape));
}
