// "Speed": a dense path for `map` and `zip`. array.hpp includes this in place of the plain two.
// Each is now one loop along memory, which the compiler can do several elements at a time.
#pragma once

bool is_dense(const Array& x);
Array contiguous(const Array& x);
Ints row_starts(const Array& x);

// Where element [0, 0, …] is. If x is dense, the rest follow it in row-major order.
inline const Real* first(const Array& x) { return x.buffer->data() + x.offset; }

// f(v) for each element v.
Array map(const Array& x, auto f) {
    Array a = contiguous(x);
    const Real* v = first(a);
    Values out(product(x.shape));
    for (std::size_t i = 0; i < out.size(); i++) out[i] = f(v[i]);
    return dense(x.shape, std::move(out));
}

// f(u, v) for each pair of elements with the same index, after broadcasting.
Array zip(const Array& x, const Array& y, auto f) {
    Shape shape = broadcast(x.shape, y.shape);
    Array a = expand(x, shape), b = expand(y, shape);
    Values out(product(shape));
    if (is_dense(a) && is_dense(b)) {
        const Real *u = first(a), *v = first(b);
        for (std::size_t i = 0; i < out.size(); i++) out[i] = f(u[i], v[i]);
        return dense(shape, std::move(out));
    }
    Ints p = row_starts(a), q = row_starts(b);
    int length = shape.back(), s = a.strides.back(), t = b.strides.back();
    for (std::size_t row = 0; row < p.size(); row++) {
        const Real *u = &(*a.buffer)[p[row]], *v = &(*b.buffer)[q[row]];
        for (int j = 0; j < length; j++) out[row * length + j] = f(u[j * s], v[j * t]);
    }
    return dense(shape, std::move(out));
}
