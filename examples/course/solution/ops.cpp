// The ops on tensors. Each is an op on arrays, and a backward function for each argument.
#include <numeric>  //> ops

#include "backward.hpp"
#include "tensor.hpp"

// Step 7: the first three ops

// These adapt backward functions to take their arguments as a list, and call the wrapper.
static Tensor unary(Op op, Array result, const Tensor& x, auto back) {
    BackFunc adapted = [=](auto& g, auto& out, auto& args) { return back(g, out, args[0]); };
    return wrap(op, result, {x}, {adapted});
}

static Tensor binary(Op op, Array result, const Tensor& x, const Tensor& y,
                     auto back0, auto back1) {
    auto adapt = [](auto back) -> BackFunc {
        return [=](auto& g, auto& out, auto& args) { return back(g, out, args[0], args[1]); };
    };
    return wrap(op, result, {x, y}, {adapt(back0), adapt(back1)});
}

// A backward function's parameters are always (g, out, x, y), where g is grad_out.
// Those that it does not need have no name.
using In = const Array&;

Tensor log(const Tensor& x) { return unary({"log"}, log(x.array), x, log_back); }

Tensor operator*(const Tensor& x, const Tensor& y) {
    return binary({"mul"}, x.array * y.array, x, y, multiply_back0, multiply_back1);
}

static Array add_back0(In g, In, In x, In) { return unbroadcast(g, x.shape); }
static Array add_back1(In g, In, In, In y) { return unbroadcast(g, y.shape); }

Tensor operator+(const Tensor& x, const Tensor& y) {
    return binary({"add"}, x.array + y.array, x, y, add_back0, add_back1);
}
//> ops

// Step 9: the elementwise ops multiply g by a slope, and unbroadcast if they have two arguments

static Array negative_back(In g, In, In) { return -g; }

Tensor operator-(const Tensor& x) { return unary({"neg"}, -x.array, x, negative_back); }

static Array exp_back(In g, In out, In) { return g * out; }

Tensor exp(const Tensor& x) { return unary({"exp"}, exp(x.array), x, exp_back); }

static Array relu_back(In g, In, In x) {
    return zip(g, x, [](Real grad, Real v) { return v > 0 ? grad : 0; });
}

Tensor relu(const Tensor& x) { return unary({"relu"}, relu(x.array), x, relu_back); }

static Array subtract_back1(In g, In, In, In y) { return unbroadcast(-g, y.shape); }

Tensor operator-(const Tensor& x, const Tensor& y) {
    return binary({"sub"}, x.array - y.array, x, y, add_back0, subtract_back1);
}

static Array divide_back0(In g, In, In x, In y) { return unbroadcast(g / y, x.shape); }
static Array divide_back1(In g, In out, In, In y) { return unbroadcast(-g * out / y, y.shape); }

Tensor operator/(const Tensor& x, const Tensor& y) {
    return binary({"div"}, x.array / y.array, x, y, divide_back0, divide_back1);
}

// At a tie each side gets half, so that maximum(x, x) gets g in all.
static Array maximum_back0(In g, In, In x, In y) {
    Array slope = zip(x, y, [](Real u, Real v) { return u > v ? 1 : u == v ? 0.5 : 0; });
    return unbroadcast(g * slope, x.shape);
}
static Array maximum_back1(In g, In out, In x, In y) { return maximum_back0(g, out, y, x); }

Tensor maximum(const Tensor& x, const Tensor& y) {
    return binary({"maximum"}, maximum(x.array, y.array), x, y, maximum_back0, maximum_back1);
}

// Step 9: these ops move, copy or add up elements, and fetch each gradient from where it went

static Array reshape_back(In g, In, In x) { return reshape(g, x.shape); }

Tensor reshape(const Tensor& x, const Shape& shape) {
    return unary({"reshape"}, reshape(x.array, shape), x, reshape_back);
}

Ints inverse(const Ints& axes) {
    Ints undo(axes.size());
    for (int i = 0; i < std::ssize(axes); i++) undo[axes[i]] = i;
    return undo;
}

Tensor permute(const Tensor& x, const Ints& axes) {
    auto permute_back = [axes](In g, In, In) { return permute(g, inverse(axes)); };
    return unary({"permute", axes}, permute(x.array, axes), x, permute_back);
}

static Array expand_back(In g, In, In x) { return unbroadcast(g, x.shape); }

Tensor expand(const Tensor& x, const Shape& shape) {
    return unary({"expand"}, expand(x.array, shape), x, expand_back);
}

// Puts back the reduced axes, as keepdim would have left them, and repeats g along them.
static Array spread(In g, const Shape& shape, const Ints& axes) {
    return expand(reshape(g, reduced_shape(shape, axes, true)), shape);
}

Tensor sum(const Tensor& x, const Ints& axes, bool keepdim) {
    auto sum_back = [axes](In g, In, In x) { return spread(g, x.shape, axes); };
    return unary({"sum", axes}, sum(x.array, axes, keepdim), x, sum_back);
}

Tensor mean(const Tensor& x, const Ints& axes, bool keepdim) {
    auto mean_back = [axes](In g, In out, In x) {
        return spread(g / scalar(product(x.shape) / product(out.shape)), x.shape, axes);
    };
    return unary({"mean", axes}, mean(x.array, axes, keepdim), x, mean_back);
}

// Dense zeros, with each of values(g) added at its position. A position may come up twice.
static Array scatter(In g, const Ints& to, const Shape& shape) {
    Values grad(product(shape)), shares = values(g);
    for (std::size_t i = 0; i < to.size(); i++) grad[to[i]] += shares[i];
    return dense(shape, std::move(grad));
}

Tensor slice(const Tensor& x, int axis, int start, int end, int step) {
    auto slice_back = [=](In g, In, In x) {
        // The gradient is dense even if x is not, so the positions are those in a dense array.
        Array zeros = dense(x.shape, Values(product(x.shape)));
        return scatter(g, positions(slice(zeros, axis, start, end, step)), x.shape);
    };
    return unary({"slice"}, slice(x.array, axis, start, end, step), x, slice_back);
}

Tensor getitem(const Tensor& x, const std::vector<Array>& indices) {
    auto getitem_back = [indices](In g, In, In x) {
        return scatter(g, picks(x.shape, indices).positions, x.shape);
    };
    return unary({"getitem"}, getitem(x.array, indices), x, getitem_back);
}

// Step 9: the matrix product

Matrices as_matrices(Shape x, Shape y, Shape out) {
    if (y.size() == 1) {
        y.push_back(1);
        out.push_back(1);
    }
    if (x.size() == 1) {
        x.insert(x.begin(), 1);
        out.insert(out.end() - 1, 1);
    }
    return {x, y, out};
}

// The axes of a transpose.
Ints last_two_swapped(int ndim) {
    Ints axes(ndim);
    std::iota(axes.begin(), axes.end(), 0);
    std::swap(axes[ndim - 2], axes[ndim - 1]);
    return axes;
}

static Array transpose(In x) { return permute(x, last_two_swapped(x.ndim())); }

// grad_x = g @ yᵀ
static Array matmul_back0(In g, In out, In x, In y) {
    Matrices shapes = as_matrices(x.shape, y.shape, out.shape);
    Array grad = matmul(reshape(g, shapes.out), transpose(reshape(y, shapes.y)));
    return reshape(unbroadcast(grad, shapes.x), x.shape);
}

// grad_y = xᵀ @ g
static Array matmul_back1(In g, In out, In x, In y) {
    Matrices shapes = as_matrices(x.shape, y.shape, out.shape);
    Array grad = matmul(transpose(reshape(x, shapes.x)), reshape(g, shapes.out));
    return reshape(unbroadcast(grad, shapes.y), y.shape);
}

Tensor matmul(const Tensor& x, const Tensor& y) {
    return binary({"matmul"}, matmul(x.array, y.array), x, y, matmul_back0, matmul_back1);
}
//< ops
