// "Broadcasting": stretching an axis with a stride of 0, and the elementwise ops.
// `map` and `zip` are templates, so they stand in array.hpp.
#include <algorithm>
#include <cmath>
#include <functional>

#include "array.hpp"

// Shapes line up from the right, so a short one is filled in front.
Ints pad(Ints list, int length, int filler) {
    while (std::ssize(list) < length) list.insert(list.begin(), filler);
    return list;
}

// The shape that both stretch to.
Shape broadcast(Shape x, Shape y) {
    int ndim = std::max(x.size(), y.size());
    Shape shape = pad(x, ndim, 1), other = pad(y, ndim, 1);
    for (int i = 0; i < ndim; i++) {
        if (shape[i] == 1) shape[i] = other[i];
        if (other[i] != 1 && other[i] != shape[i]) {
            fail("cannot broadcast " + show(x) + " with " + show(y));
        }
    }
    return shape;
}

// Nothing is repeated: a step along a stretched axis stays on the same element.
Array expand(Array x, const Shape& shape) {
    if (!is_shape(shape) || broadcast(x.shape, shape) != shape) {
        fail("cannot expand " + show(x.shape) + " to " + show(shape));
    }
    x.shape = pad(x.shape, shape.size(), 1);
    x.strides = pad(x.strides, shape.size(), 0);
    for (int axis = 0; axis < x.ndim(); axis++) {
        if (x.shape[axis] == 1) x.strides[axis] = 0;
    }
    x.shape = shape;
    return x;
}

Array operator-(const Array& x) { return map(x, std::negate()); }
Array exp(const Array& x) { return map(x, [](Real v) { return std::exp(v); }); }
Array log(const Array& x) { return map(x, [](Real v) { return std::log(v); }); }
Array relu(const Array& x) { return map(x, [](Real v) { return v > 0 ? v : 0; }); }

Array operator+(const Array& x, const Array& y) { return zip(x, y, std::plus()); }
Array operator-(const Array& x, const Array& y) { return zip(x, y, std::minus()); }
Array operator*(const Array& x, const Array& y) { return zip(x, y, std::multiplies()); }
Array operator/(const Array& x, const Array& y) { return zip(x, y, std::divides()); }
Array maximum(const Array& x, const Array& y) { return zip(x, y, std::ranges::max); }
