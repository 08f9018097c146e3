// The grader's commands. `grade --commands` defines each.
#include <list>  //> training

#include "backward.hpp"  //> backward
#include "main.hpp"
#include "training.hpp"  //> training

static Tape tape;

static const Commands on_scalars = {
    {"reset", does([] { tape = {}; })},
    {"scalar", makes([](Real value) { return tape.leaf(value); })},
    {"scalar_add", makes([](Place x, Place y) { return tape.add(x, y); })},
    {"scalar_mul", makes([](Place x, Place y) { return tape.mul(x, y); })},
    {"scalar_exp", makes([](Place x) { return tape.exp(x); })},
    {"scalar_log", makes([](Place x) { return tape.log(x); })},
    {"scalar_relu", makes([](Place x) { return tape.relu(x); })},
    {"scalar_backward", does([](Place z) { tape.backward(z); })},
    {"scalar_value", answers([](Place x) { return tape.value(x); })},
    {"scalar_grad", answers([](Place x) { return tape.grad(x); })},
    {"scalar_step", does([](Place x, Real rate) { tape.step(x, rate); })},
    {"scalar_zero", does([](Place x) { tape.zero(x); })},
};
//> views

// An ARRAY: the number of axes, their sizes, and the elements in row-major order.
static std::string text_of(const Array& x) {
    std::ostringstream text;
    text.precision(9);
    text << x.ndim();
    for (int size : x.shape) text << ' ' << size;
    for (Real value : values(x)) text << ' ' << value;
    return text.str();
}

static const Commands on_arrays = {
    {"array", makes([](Literal literal) { return literal.array; })},
    {"print", answers([](Array x) { return text_of(x); })},
/* before ops
    {"reshape", makes([](Array x, Shape shape) { return reshape(x, shape); })},
    {"permute", makes([](Array x, Ints axes) { return permute(x, axes); })},
    {"slice", makes([](Array x, int axis, int start, int end, int step) {
         return slice(x, axis, start, end, step);
     })},
//> broadcasting
    {"expand", makes([](Array x, Shape shape) { return expand(x, shape); })},
    {"neg", makes([](Array x) { return -x; })},
    {"exp", makes([](Array x) { return exp(x); })},
    {"relu", makes([](Array x) { return relu(x); })},
    {"sub", makes([](Array x, Array y) { return x - y; })},
    {"div", makes([](Array x, Array y) { return x / y; })},
    {"maximum", makes([](Array x, Array y) { return maximum(x, y); })},
//< broadcasting
*/
//> broadcasting
/* before engine
    {"log", makes([](Array x) { return log(x); })},
    {"add", makes([](Array x, Array y) { return x + y; })},
    {"mul", makes([](Array x, Array y) { return x * y; })},
*/
//< broadcasting
//> reductions
/* before ops
    {"sum", makes([](Array x, Ints axes, bool keepdim) { return sum(x, axes, keepdim); })},
    {"mean", makes([](Array x, Ints axes, bool keepdim) { return mean(x, axes, keepdim); })},
    {"getitem", makes([](Array x, std::vector<Array> indices) { return getitem(x, indices); })},
    {"matmul", makes([](Array x, Array y) { return matmul(x, y); })},  //> matmul
*/
    {"max", makes([](Array x, Ints axes, bool keepdim) { return max(x, axes, keepdim); })},
    {"argmax", makes([](Array x, int axis) { return argmax(x, axis); })},
//< reductions
//> backward
    {"unbroadcast", makes([](Array grad, Shape shape) { return unbroadcast(grad, shape); })},
    {"log_back", makes([](Array g, Array out, Array x) { return log_back(g, out, x); })},
    {"multiply_back0",
     makes([](Array g, Array out, Array x, Array y) { return multiply_back0(g, out, x, y); })},
    {"multiply_back1",
     makes([](Array g, Array out, Array x, Array y) { return multiply_back1(g, out, x, y); })},
//< backward
};
//< views
//> engine

static const Commands on_tensors = {
    {"requires_grad", does([](Tensor* x) { requires_grad(*x); })},
    {"needs_grad", answers([](Tensor x) { return x.needs_grad(); })},
    {"backward", does([](Tensor y) { backprop(y, scalar(1)); })},
    {"backward_with", does([](Tensor y, Array g) { backprop(y, g); })},
    {"grad", answers([](Tensor x) { return x.has_grad() ? text_of(*x.node->grad) : "none"; })},
    {"zero_grad", does([](Tensor x) { zero_grad(x); })},
    {"detach", makes([](Tensor x) { return detach(x); })},
    {"log", makes([](Tensor x) { return log(x); })},
    {"mul", makes([](Tensor x, Tensor y) { return x * y; })},
    {"add", makes([](Tensor x, Tensor y) { return x + y; })},
//> ops
    {"neg", makes([](Tensor x) { return -x; })},
    {"exp", makes([](Tensor x) { return exp(x); })},
    {"relu", makes([](Tensor x) { return relu(x); })},
    {"sub", makes([](Tensor x, Tensor y) { return x - y; })},
    {"div", makes([](Tensor x, Tensor y) { return x / y; })},
    {"maximum", makes([](Tensor x, Tensor y) { return maximum(x, y); })},
    {"reshape", makes([](Tensor x, Shape shape) { return reshape(x, shape); })},
    {"permute", makes([](Tensor x, Ints axes) { return permute(x, axes); })},
    {"expand", makes([](Tensor x, Shape shape) { return expand(x, shape); })},
    {"sum", makes([](Tensor x, Ints axes, bool keepdim) { return sum(x, axes, keepdim); })},
    {"mean", makes([](Tensor x, Ints axes, bool keepdim) { return mean(x, axes, keepdim); })},
    {"slice", makes([](Tensor x, int axis, int start, int end, int step) {
         return slice(x, axis, start, end, step);
     })},
    {"getitem", makes([](Tensor x, std::vector<Array> indices) { return getitem(x, indices); })},
    {"matmul", makes([](Tensor x, Tensor y) { return matmul(x, y); })},
//< ops
    {"gradient", makes([](Tensor y, Tensor x) { return gradient(y, x); })},  //> second
};
//< engine
//> training

// One for each `no_grad` that is still open.
static std::list<NoGrad> guards;

static const Commands for_training = {
    {"reset", does([] { guards.clear(); })},
    {"linear", makes([](Tensor x, Tensor weight, Tensor bias) { return linear(x, weight, bias); })},
    {"cross_entropy",
     makes([](Tensor logits, Array labels) { return cross_entropy(logits, labels); })},
    {"no_grad", does([] { guards.emplace_back(); })},
    {"end_no_grad", does([] {
         if (guards.empty()) fail("recording is already on");
         guards.pop_back();
     })},
    {"sgd", does([](Real rate, Parameters parameters) { sgd(rate, parameters); })},
    {"train_step", answers([](Real rate, Tensor images, Array labels, Parameters parameters) {
         return train_step(rate, images, labels, parameters);
     })},
//> mnist
    {"load_idx", makes([](Path path) { return load_idx(path.text); })},
    {"accuracy", answers([](Tensor images, Array labels, Parameters parameters) {
         return accuracy(images, labels, parameters);
     })},
    {"train_mnist", answers([](Path folder) { return train_mnist(folder.text); })},  //> mnist-run
//< mnist
};
//< training
