// Step 1: backward functions, on plain arrays.
#include "backward.hpp"

// The axes of `stretched` that broadcasting added to `shape`, or in which `shape` has size 1.
Ints stretched_axes(const Shape& shape, const Shape& stretched) {
    if (broadcast(shape, stretched) != stretched) {
        fail("cannot unbroadcast " + show(stretched) + " to " + show(shape));
    }
    Shape padded = pad(shape, stretched.size(), 1);
    Ints axes;
    for (int axis = 0; axis < std::ssize(padded); axis++) {
        if (padded[axis] == 1) axes.push_back(axis);
    }
    return axes;
}

// Broadcasting uses an element in several places, each with slope 1, so its reverse is a sum.
Array unbroadcast(const Array& grad, const Shape& shape) {
    return reshape(sum(grad, stretched_axes(shape, grad.shape), true), shape);
}

Array log_back(const Array& grad_out, const Array& /*out*/, const Array& x) { return grad_out / x; }

// Multiply first and unbroadcast last, since each copy of an element met a different partner.
Array multiply_back0(const Array& grad_out, const Array& /*out*/, const Array& x, const Array& y) {
    return unbroadcast(grad_out * y, x.shape);
}

Array multiply_back1(const Array& grad_out, const Array& /*out*/, const Array& x, const Array& y) {
    return unbroadcast(grad_out * x, y.shape);
}
