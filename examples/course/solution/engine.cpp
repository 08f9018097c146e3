// Steps 5 to 8: recording a graph, and walking back through it. It knows no particular op.
#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "tensor.hpp"

// Step 5: the tensor

bool Tensor::has_grad() const { return node && node->grad; }

Tensor constant(Array array) { return {std::move(array), nullptr}; }

void requires_grad(Tensor& x) {
    if (!x.node) x.node = std::make_shared<Node>();
}

void accumulate_grad(const Tensor& x, const Array& grad) {
    x.node->grad = x.has_grad() ? *x.node->grad + grad : grad;
}

void zero_grad(const Tensor& x) {
    if (x.node) x.node->grad.reset();
}

Tensor detach(const Tensor& x) { return constant(x.array); }

// Left alone, a node would destroy its arguments, which would destroy theirs, and a long chain
// would overflow the call stack. So take the arguments out of each node before it dies.
Node::~Node() {
    std::vector<Tensor> doomed = std::move(recipe.args);
    while (!doomed.empty()) {
        Tensor tensor = std::move(doomed.back());
        doomed.pop_back();
        if (tensor.node.use_count() == 1) {
            for (Tensor& arg : tensor.node->recipe.args) doomed.push_back(std::move(arg));
            tensor.node->recipe.args.clear();
        }
    }
}

// Steps 6 and 7: one wrapper for every op
//> training

// A count and not a flag, so that the end of an inner guard leaves recording off.
static thread_local int open_guards = 0;
NoGrad::NoGrad() { open_guards++; }
NoGrad::~NoGrad() { open_guards--; }
//< training

// Makes a tensor of an op's result, with a recipe if anyone could want it.
Tensor wrap(Op op, Array out, std::vector<Tensor> args, std::vector<BackFunc> back_funcs) {
    if (open_guards > 0) return constant(std::move(out));  //> training
    if (std::ranges::none_of(args, &Tensor::needs_grad)) return constant(std::move(out));
    auto node = std::make_shared<Node>();
    node->recipe = {std::move(op), std::move(args), std::move(back_funcs)};
    return {std::move(out), std::move(node)};
}

// Step 8: backprop

// The tensors that lead to `end`, parents first. The depth-first search keeps a stack of its own,
// since a graph may be a million deep.
std::vector<const Tensor*> topological_sort(const Tensor& end) {
    enum Task { enter, leave };
    std::vector<std::pair<Task, const Tensor*>> stack = {{enter, &end}};
    std::unordered_set<const Node*> marked;
    std::vector<const Tensor*> order;
    while (!stack.empty()) {
        auto [task, tensor] = stack.back();
        stack.pop_back();
        if (task == leave) {
            order.push_back(tensor);
        } else if (marked.insert(tensor->node.get()).second) {
            stack.push_back({leave, tensor});
            for (const Tensor& arg : tensor->node->recipe.args) {
                if (arg.needs_grad()) stack.push_back({enter, &arg});
            }
        }
    }
    return order;
}

// The shape is checked and not repaired, which would hide a backward function that is wrong.
Array Recipe::grad_of(std::size_t position, const Array& grad_out, const Array& out) const {
    std::vector<Array> arrays;
    for (const Tensor& arg : args) arrays.push_back(arg.array);
    Array share = back_funcs[position](grad_out, out, arrays);
    if (share.shape != arrays[position].shape) {
        std::string culprit = op.setting.empty() ? op.name : op.name + " " + show(op.setting);
        fail(culprit + " gave a gradient of shape " + show(share.shape) +
             " to an argument of shape " + show(arrays[position].shape));
    }
    return share;
}

void backprop(const Tensor& end, const Array& end_grad) {
    if (!end.needs_grad()) fail("no gradient to find: some op on the way gave a constant");
    if (end_grad.shape != end.array.shape) {
        fail("cannot send " + show(end_grad.shape) + " back from " + show(end.array.shape));
    }
    std::unordered_map<const Node*, Array> pending = {{end.node.get(), end_grad}};
    std::vector<const Tensor*> order = topological_sort(end);
    for (const Tensor* tensor : std::views::reverse(order)) {
        // Every user of this tensor came earlier, so its gradient is finished.
        Array grad_out = std::move(pending.extract(tensor->node.get()).mapped());
        if (tensor->node->is_leaf()) accumulate_grad(*tensor, grad_out);
        const Recipe& recipe = tensor->node->recipe;
        for (std::size_t position = 0; position < recipe.args.size(); position++) {
            const Node* parent = recipe.args[position].node.get();
            if (!parent) continue;
            Array share = recipe.grad_of(position, grad_out, tensor->array);
            pending[parent] = pending.contains(parent) ? pending[parent] + share : share;
        }
    }
}
