// "Speed": a dense array needs no odometer, and no copy.
#include "array.hpp"

// Whether the elements lie side by side, in row-major order. Only the strides can tell: a
// transpose fills its buffer too. An axis of size 1 is never stepped along, so any stride will do.
bool is_dense(const Array& x) {
    int stride = 1;
    for (int axis = x.ndim() - 1; axis >= 0; axis--) {
        if (x.shape[axis] > 1 && x.strides[axis] != stride) return false;
        stride *= x.shape[axis];
    }
    return true;
}

// x itself if it is dense, and otherwise a dense copy.
Array contiguous(const Array& x) { return is_dense(x) ? x : dense(x.shape, values(x)); }

// For a view, the odometer finds only where each row starts, and a plain loop runs along the row.
Ints row_starts(const Array& x) { return positions(slice(x, -1, 0, 1, 1)); }

Values values(const Array& x) {
    if (is_dense(x)) return Values(first(x), first(x) + product(x.shape));
    int length = x.shape.back(), stride = x.strides.back();
    Values out(product(x.shape));
    Real* to = out.data();
    for (int start : row_starts(x)) {
        const Real* from = x.buffer->data() + start;
        for (int j = 0; j < length; j++) *to++ = from[j * stride];
    }
    return out;
}

// Reads a dense x where it lies, so that to pick one row of a large table costs one row.
Array getitem(const Array& x, const std::vector<Array>& indices) {
    Picks picked = picks(x.shape, indices);
    Array source = contiguous(x);
    Values out(picked.positions.size());
    for (std::size_t i = 0; i < out.size(); i++) out[i] = first(source)[picked.positions[i]];
    return dense(picked.shape, std::move(out));
}
