// "The array": a grid of numbers, with no gradients.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <utility>  //> broadcasting
#include <vector>

#include "real.hpp"

using Ints = std::vector<int>;
using Shape = Ints;
using Values = std::vector<Real>;

// A way of reading a shared buffer: element [i, j] is at offset + i·strides[0] + j·strides[1].
// It is cheap to copy. The buffer is const, so writing to one array can never change another.
struct Array {
    std::shared_ptr<const Values> buffer;
    Shape shape;
    Ints strides;
    int offset = 0;

    int ndim() const { return static_cast<int>(shape.size()); }
};

// Stops with a message.
[[noreturn]] inline void fail(const std::string& message) { throw std::runtime_error(message); }

// Storage and strides: views.cpp

std::string show(const Ints& list);
int product(const Ints& sizes);
bool is_shape(const Ints& sizes);
int resolve_axis(int axis, const Shape& shape);
Array dense(const Shape& shape, Values elements);
Ints positions(const Array& x);
Values values(const Array& x);
Array permute(const Array& x, const Ints& axes);
Array slice(Array x, int axis, int start, int end, int step);
Array reshape(const Array& x, Shape shape);
//> broadcasting

// Broadcasting: broadcasting.cpp

Ints pad(Ints list, int length, int filler);
Shape broadcast(Shape x, Shape y);
Array expand(Array x, const Shape& shape);

/* from speed
#include "speed.hpp"
*/
//> until speed
// f(v) for each element v.
Array map(const Array& x, auto f) {
    Values out = values(x);
    for (Real& v : out) v = f(v);
    return dense(x.shape, std::move(out));
}

// f(u, v) for each pair of elements with the same index, after broadcasting.
Array zip(const Array& x, const Array& y, auto f) {
    Shape shape = broadcast(x.shape, y.shape);
    Values u = values(expand(x, shape)), v = values(expand(y, shape));
    for (std::size_t i = 0; i < u.size(); i++) u[i] = f(u[i], v[i]);
    return dense(shape, std::move(u));
}
//< until speed

Array operator-(const Array& x);
Array exp(const Array& x);
Array log(const Array& x);
Array relu(const Array& x);
Array operator+(const Array& x, const Array& y);
Array operator-(const Array& x, const Array& y);
Array operator*(const Array& x, const Array& y);
Array operator/(const Array& x, const Array& y);
Array maximum(const Array& x, const Array& y);
//< broadcasting
//> reductions

// Reductions and indexing: reductions.cpp

// The elements that index arrays pick, as positions in row-major order, and the shape they make.
struct Picks {
    Ints positions;
    Shape shape;
};

Array scalar(Real value);
Shape reduced_shape(const Shape& shape, const Ints& axes, bool keepdim);
Array sum(const Array& x, const Ints& axes, bool keepdim);
Array mean(const Array& x, const Ints& axes, bool keepdim);
Array max(const Array& x, const Ints& axes, bool keepdim);
Array argmax(const Array& x, int axis);
Picks picks(const Shape& shape, const std::vector<Array>& indices);
Array getitem(const Array& x, const std::vector<Array>& indices);
//< reductions
//> matmul

// The matrix product: matmul.cpp

Array matmul(Array x, Array y);
//< matmul
