// Steps 3 to 5: the recipe, its backward functions, and the tensor.
#pragma once

#include <functional>
#include <optional>

#include "array.hpp"

struct Node;

// With no node it is a constant. Copies share the node, whose address is the tensor's identity.
struct Tensor {
    Array array;
    std::shared_ptr<Node> node;

    bool needs_grad() const { return node != nullptr; }
    bool has_grad() const;
};

// From (grad_out, out, args) to the gradient of one argument. It may capture settings, by value,
// but never a tensor: see ~Node.
using BackFunc = std::function<Array(const Array&, const Array&, const std::vector<Array>&)>;

// Which op made a result, and with what setting, such as the axes of a sum.
struct Op {
    std::string name;
    Ints setting = {};
};

// How a result was made. Its parents are those of its arguments that need a gradient.
struct Recipe {
    Op op;
    std::vector<Tensor> args;
    std::vector<BackFunc> back_funcs;  // One for each argument, in the same order.

    Array grad_of(std::size_t position, const Array& grad_out, const Array& out) const;
};

// Pointers go only from a result to its arguments, so counting references frees everything.
struct Node {
    std::optional<Array> grad;  // None, until a backward pass comes this way.
    Recipe recipe;              // Empty for a leaf.
/* from adam
    std::shared_ptr<struct History> history;  // What an optimizer remembers of a leaf.
*/

    bool is_leaf() const { return recipe.args.empty(); }
    ~Node();
};

// Steps 5 to 8: engine.cpp

Tensor constant(Array array);
void requires_grad(Tensor& x);
void accumulate_grad(const Tensor& x, const Array& grad);
void zero_grad(const Tensor& x);
Tensor detach(const Tensor& x);
Tensor wrap(Op op, Array out, std::vector<Tensor> args, std::vector<BackFunc> back_funcs);
std::vector<const Tensor*> topological_sort(const Tensor& end);
void backprop(const Tensor& end, const Array& end_grad);
//> training

// Step 11's guard: recording is off while any of these lives.
struct NoGrad {
    [[nodiscard]] NoGrad();
    NoGrad(const NoGrad&) = delete;
    ~NoGrad();
};
//< training

// The ops on tensors: ops.cpp

Tensor log(const Tensor& x);
Tensor operator*(const Tensor& x, const Tensor& y);
Tensor operator+(const Tensor& x, const Tensor& y);
//> ops
Tensor operator-(const Tensor& x);
Tensor exp(const Tensor& x);
Tensor relu(const Tensor& x);
Tensor operator-(const Tensor& x, const Tensor& y);
Tensor operator/(const Tensor& x, const Tensor& y);
Tensor maximum(const Tensor& x, const Tensor& y);
Tensor reshape(const Tensor& x, const Shape& shape);
Ints inverse(const Ints& axes);
Tensor permute(const Tensor& x, const Ints& axes);
Tensor expand(const Tensor& x, const Shape& shape);
Tensor sum(const Tensor& x, const Ints& axes, bool keepdim);
Tensor mean(const Tensor& x, const Ints& axes, bool keepdim);
Tensor slice(const Tensor& x, int axis, int start, int end, int step);
Tensor getitem(const Tensor& x, const std::vector<Array>& indices);
Tensor matmul(const Tensor& x, const Tensor& y);

// The shapes of x, y and x @ y, with the axes put back that a vector lacks.
struct Matrices {
    Shape x, y, out;
};
Matrices as_matrices(Shape x, Shape y, Shape out);
Ints last_two_swapped(int ndim);
//< ops
//> second

// Gradients of gradients: second.cpp

Tensor gradient(const Tensor& y, const Tensor& x);
//< second
