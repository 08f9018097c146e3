// "Convolution". Only unfold (im2col) and fold are new, and each is the other's backward function.
#include "part2.hpp"

// In how many places the window stops, along an axis of this length.
int Window::stops(int length) const {
    if (!is_shape({length, size, stride}) || padding < 0 || size > length + 2 * padding) {
        fail("the window " + show({size, stride, padding}) + " does not fit " + show({length}));
    }
    return (length + 2 * padding - size) / stride + 1;
}

// Calls visit(cell, pixel) for each cell of the patches, and the pixel that it is a copy of.
// A cell that lies over the padding has no pixel.
static void pairs(int planes, int height, int width, Window window, auto visit) {
    auto [size, stride, padding] = window;
    int down = window.stops(height), across = window.stops(width), cell = 0;
    for (int plane = 0; plane < planes; plane++) {  // A plane is one channel of one image.
        for (int r = 0; r < size; r++) {
            for (int s = 0; s < size; s++) {
                for (int i = 0; i < down; i++) {
                    for (int j = 0; j < across; j++, cell++) {
                        int row = i * stride + r - padding, column = j * stride + s - padding;
                        if (row < 0 || row >= height || column < 0 || column >= width) continue;
                        visit(cell, (plane * height + row) * width + column);
                    }
                }
            }
        }
    }
}

// [n, channels, height, width] to [n, channels·size·size, stops]: a column for each stop.
static Array unfold(const Array& x, Window window) {
    auto [n, channels, height, width] = sizes<4>(x);
    int stops = window.stops(height) * window.stops(width);
    Shape shape = {n, channels * window.size * window.size, stops};
    Values v = values(x), out(product(shape));
    pairs(n * channels, height, width, window, [&](int cell, int pixel) { out[cell] = v[pixel]; });
    return dense(shape, std::move(out));
}

// Sends each cell back to its pixel. Windows overlap, so a pixel adds up all that it gets.
static Array fold(const Array& x, int height, int width, Window window) {
    auto [n, rows, stops] = sizes<3>(x);
    int area = window.size * window.size;
    if (stops != window.stops(height) * window.stops(width) || rows % area != 0) {
        fail("cannot fold " + show(x.shape) + " into " + show({height, width}));
    }
    int channels = rows / area;
    Values v = values(x), out(n * channels * height * width);
    pairs(n * channels, height, width, window, [&](int cell, int pixel) { out[pixel] += v[cell]; });
    return dense({n, channels, height, width}, std::move(out));
}

Tensor unfold(const Tensor& x, Window window) {
    BackFunc back = [window](auto& g, auto&, auto& args) {
        return fold(g, args[0].shape[2], args[0].shape[3], window);
    };
    return wrap({"unfold"}, unfold(x.array, window), {x}, {back});
}

Tensor fold(const Tensor& x, int height, int width, Window window) {
    BackFunc back = [window](auto& g, auto&, auto&) { return unfold(g, window); };
    return wrap({"fold"}, fold(x.array, height, width, window), {x}, {back});
}

// With each filter as a row and each stop as a column, a convolution is a matrix product.
Tensor conv2d(const Tensor& x, const Tensor& weight, const Tensor& bias, int stride, int padding) {
    auto [n, channels, height, width] = sizes<4>(x.array);
    int filters = sizes<4>(weight.array)[0];
    Window window = {weight.array.shape[3], stride, padding};
    Tensor rows = reshape(weight, {filters, channels * window.size * window.size});
    Tensor y = matmul(rows, unfold(x, window)) + reshape(bias, {filters, 1});
    return reshape(y, {n, filters, window.stops(height), window.stops(width)});
}

// Picks one element of each window, the first maximum, so only that one gets a gradient.
Tensor max_pool(const Tensor& x, int size, int stride) {
    auto [n, channels, height, width] = sizes<4>(x.array);
    Window window = {size, stride, 0};
    int planes = n * channels, down = window.stops(height), across = window.stops(width);
    Tensor patches = unfold(reshape(x, {planes, 1, height, width}), window);
    Array plane = reshape(arange(0, planes), {planes, 1}), stop = arange(0, down * across);
    Tensor y = getitem(patches, {plane, argmax(patches.array, 1), stop});
    return reshape(y, {n, channels, down, across});
}
