// "Reductions and indexing": many elements become one, or some are picked out.
#include <algorithm>
#include <numeric>

#include "array.hpp"

Array scalar(Real value) { return dense({}, {value}); }

// Each of `axes` gets size 1, or without keepdim is left out.
Shape reduced_shape(const Shape& shape, const Ints& axes, bool keepdim) {
    Shape out = shape;
    for (int axis : axes) out[resolve_axis(axis, shape)] = keepdim ? 1 : 0;
    std::erase(out, 0);
    return out;
}

// Sees x as [outer, len, inner]. `combine` turns each line of `len` elements into one number.
static Array reduce_axis(const Array& x, int axis, auto combine) {
    auto size = x.shape.begin() + resolve_axis(axis, x.shape);
    int outer = product({x.shape.begin(), size}), len = *size;
    int inner = product({size + 1, x.shape.end()});
    Values v = values(x), out(outer * inner), line(len);
    for (int o = 0; o < outer; o++) {
        for (int i = 0; i < inner; i++) {
            for (int j = 0; j < len; j++) line[j] = v[(o * len + j) * inner + i];
            out[o * inner + i] = combine(line);
        }
    }
    return dense(reduced_shape(x.shape, {axis}, true), std::move(out));
}

// The axes stay until the end, so that none changes its number on the way.
static Array reduce(Array x, const Ints& axes, bool keepdim, auto combine) {
    Shape shape = reduced_shape(x.shape, axes, keepdim);
    for (int axis : axes) x = reduce_axis(x, axis, combine);
    return reshape(x, shape);
}

Array sum(const Array& x, const Ints& axes, bool keepdim) {
    return reduce(x, axes, keepdim, [](const Values& line) {
        return std::accumulate(line.begin(), line.end(), Real{0});
    });
}

Array mean(const Array& x, const Ints& axes, bool keepdim) {
    Array total = sum(x, axes, keepdim);
    return total / scalar(product(x.shape) / product(total.shape));
}

Array max(const Array& x, const Ints& axes, bool keepdim) {
    return reduce(x, axes, keepdim, [](const Values& line) { return std::ranges::max(line); });
}

// In a tie, max_element finds the first.
Array argmax(const Array& x, int axis) {
    return reduce(x, {axis}, false, [](const Values& line) {
        return std::ranges::max_element(line) - line.begin();
    });
}

// The index arrays, one for each leading axis, broadcast together and are read in step.
Picks picks(const Shape& shape, const std::vector<Array>& indices) {
    int k = std::ssize(indices);
    if (k > std::ssize(shape)) fail("too many index arrays for " + show(shape));
    Shape together;
    for (const Array& index : indices) together = broadcast(together, index.shape);

    // Rows are counted in ints, since an f32 cannot hold every whole number above 2²⁴.
    Ints rows(product(together));
    for (int axis = 0; axis < k; axis++) {
        Values index = values(expand(indices[axis], together));
        for (std::size_t r = 0; r < rows.size(); r++) {
            bool is_inside = 0 <= index[r] && index[r] < shape[axis];
            if (!is_inside) fail("an index is outside " + show(shape));
            rows[r] = rows[r] * shape[axis] + static_cast<int>(index[r]);
        }
    }

    Picks out{{}, together};
    out.shape.insert(out.shape.end(), shape.begin() + k, shape.end());
    int inner = product({shape.begin() + k, shape.end()});
    for (int row : rows) {
        for (int i = 0; i < inner; i++) out.positions.push_back(row * inner + i);
    }
    return out;
}
//> until speed

Array getitem(const Array& x, const std::vector<Array>& indices) {
    Picks picked = picks(x.shape, indices);
    Values v = values(x), out;
    for (int position : picked.positions) out.push_back(v[position]);
    return dense(picked.shape, std::move(out));
}
//< until speed
