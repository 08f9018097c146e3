// "Storage and strides": reading a buffer in row-major order, and ops that only change the layout.
#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "array.hpp"

// A shape or a list of axes, for a message.
std::string show(const Ints& list) {
    std::string text;
    for (int item : list) text += (text.empty() ? "" : ", ") + std::to_string(item);
    return "[" + text + "]";
}

int product(const Ints& sizes) {
    return std::accumulate(sizes.begin(), sizes.end(), 1, std::multiplies());
}

bool is_shape(const Ints& sizes) {
    return std::ranges::all_of(sizes, [](int size) { return size > 0; });
}

// A negative axis counts from the end.
int resolve_axis(int axis, const Shape& shape) {
    int ndim = std::ssize(shape);
    if (axis < -ndim || axis >= ndim) fail(show(shape) + " has no axis " + std::to_string(axis));
    return axis < 0 ? axis + ndim : axis;
}

// Each stride is the product of the sizes after it.
static Ints dense_strides(const Shape& shape) {
    Ints strides(shape.size(), 1);
    for (int i = std::ssize(shape) - 1; i > 0; i--) strides[i - 1] = strides[i] * shape[i];
    return strides;
}

// A new array, of elements in row-major order.
Array dense(const Shape& shape, Values elements) {
    if (std::ssize(elements) != product(shape)) {
        fail(std::to_string(elements.size()) + " elements do not make shape " + show(shape));
    }
    return {std::make_shared<const Values>(std::move(elements)), shape, dense_strides(shape)};
}

// Where each element is in the buffer, in row-major order. The index counts like an odometer.
Ints positions(const Array& x) {
    Ints out(product(x.shape)), index(x.ndim());
    int position = x.offset;
    for (int& next : out) {
        next = position;
        for (int axis = x.ndim() - 1; axis >= 0; axis--) {
            position += x.strides[axis];
            if (++index[axis] < x.shape[axis]) break;
            index[axis] = 0;
            position -= x.shape[axis] * x.strides[axis];
        }
    }
    return out;
}
//> until speed

Values values(const Array& x) {
    Ints from = positions(x);
    Values out(from.size());
    for (std::size_t i = 0; i < out.size(); i++) out[i] = (*x.buffer)[from[i]];
    return out;
}
//< until speed

// Axis i of the result is axis axes[i] of x.
Array permute(const Array& x, const Ints& axes) {
    Ints all(x.ndim());
    std::iota(all.begin(), all.end(), 0);
    if (!std::ranges::is_permutation(axes, all)) {
        fail("cannot permute " + show(x.shape) + " by " + show(axes));
    }
    Array out = x;
    for (int i = 0; i < x.ndim(); i++) {
        out.shape[i] = x.shape[axes[i]];
        out.strides[i] = x.strides[axes[i]];
    }
    return out;
}

// Keeps start, start + step, … while below end.
Array slice(Array x, int axis, int start, int end, int step) {
    axis = resolve_axis(axis, x.shape);
    if (start < 0 || start >= end || end > x.shape[axis] || step < 1) {
        fail("cannot slice " + show(x.shape) + " by " + show({axis, start, end, step}));
    }
    x.offset += start * x.strides[axis];
    x.strides[axis] *= step;
    x.shape[axis] = (end - start + step - 1) / step;
    return x;
}

// The same elements in the same row-major order. One size may be −1, for whatever is left.
Array reshape(const Array& x, Shape shape) {
    auto unknown = std::ranges::find(shape, -1);
    if (unknown != shape.end() && product(shape) < 0) *unknown = product(x.shape) / -product(shape);
    if (!is_shape(shape) || product(shape) != product(x.shape)) {
        fail("cannot reshape " + show(x.shape) + " to " + show(shape));
    }
    if (x.strides != dense_strides(x.shape)) return dense(shape, values(x));
    return {x.buffer, shape, dense_strides(shape), x.offset};
}
