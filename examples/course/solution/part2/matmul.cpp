// "Speed": the matrix product, a tile at a time. This takes the place of part one's matmul.cpp.
#include <algorithm>
#include <numeric>  //> gpt2

#include "array.hpp"

// A tile of the result stays in registers while its sums are made. AVX2 has 16 registers of 8
// floats, and 4 × 24 fills 12. Measure before you change it: g++ vectorises a width of 16 badly.
constexpr int tile_rows = 4, tile_columns = 24;

// One matrix of a batch, read where it lies.
struct Matrix {
    const Real* start;
    int rows, columns, row_stride, column_stride;

    const Real* row(int i) const { return start + i * row_stride; }
};

// Packing: copies the columns of b from j0 on side by side, with zeros for any past the edge.
static void pack(const Matrix& b, int j0, Values& panel) {
    int inside = std::min(tile_columns, b.columns - j0);
    if (inside < tile_columns) std::ranges::fill(panel, 0);
    for (int p = 0; p < b.rows; p++) {
        const Real* from = b.row(p) + j0 * b.column_stride;
        for (int j = 0; j < inside; j++) panel[p * tile_columns + j] = from[j * b.column_stride];
    }
}

// The micro-kernel: makes the tile of `out`, which has n columns, whose corner is [i0, j0].
// Each p loads 4 + 24 numbers for 96 multiply-adds, and stores nothing.
static void tile(const Matrix& a, const Real* panel, int i0, int j0, int n, Real* out) {
    // A tile at an edge hangs over. It reads a's last row again, and keeps only the part inside.
    int height = std::min(tile_rows, a.rows - i0), width = std::min(tile_columns, n - j0);
    const Real* rows[tile_rows];
    for (int i = 0; i < tile_rows; i++) rows[i] = a.row(i0 + std::min(i, height - 1));

    Real sums[tile_rows][tile_columns] = {};
    for (int p = 0; p < a.columns; p++, panel += tile_columns) {
        for (int i = 0; i < tile_rows; i++) {
            Real a_ip = rows[i][p * a.column_stride];
            for (int j = 0; j < tile_columns; j++) sums[i][j] += a_ip * panel[j];
        }
    }
    for (int i = 0; i < height; i++) {
        for (int j = 0; j < width; j++) out[(i0 + i) * n + j0 + j] = sums[i][j];
    }
}
//> gpt2

// "The real GPT-2": for a few tokens, to pack a transposed weight costs more than to multiply by it.
// Its columns lie along memory, as a's rows do, so each element is a plain dot product. That is
// made in `lanes` separate sums, since the compiler may not reorder one sum to vectorise it.
constexpr int lanes = 32;

static void by_rows(const Matrix& a, const Matrix& b, Real* out) {
    for (int j = 0; j < b.columns; j++) {
        for (int i = 0; i < a.rows; i++) {
            const Real *u = a.row(i), *v = b.start + j * b.column_stride;
            Real sums[lanes] = {};
            for (int p = 0; p < a.columns; p += lanes) {
                for (int l = 0; l < lanes; l++) sums[l] += u[p + l] * v[p + l];
            }
            out[i * b.columns + j] = std::reduce(sums, sums + lanes);
        }
    }
}
//< gpt2

// out = a @ b. Each panel meets every row of a while it is still in the cache.
static void multiply(const Matrix& a, const Matrix& b, Real* out) {
//> gpt2
    bool lie_well = a.column_stride == 1 && b.row_stride == 1 && a.columns % lanes == 0;
    if (lie_well && a.rows < 32) return by_rows(a, b, out);
//< gpt2
    Values panel(b.rows * tile_columns);
    for (int j0 = 0; j0 < b.columns; j0 += tile_columns) {
        pack(b, j0, panel);
        for (int i0 = 0; i0 < a.rows; i0 += tile_rows) {
            tile(a, panel.data(), i0, j0, b.columns, out);
        }
    }
}

// The matrices of x, once it is stretched to this batch. None is copied.
static std::vector<Matrix> matrices(Array x, Shape batch) {
    int rows = x.shape.end()[-2], columns = x.shape.back();
    batch.insert(batch.end(), {rows, columns});
    x = expand(x, batch);
    std::vector<Matrix> out;
    for (int corner : row_starts(slice(x, -2, 0, 1, 1))) {
        out.push_back({&(*x.buffer)[corner], rows, columns, x.strides.end()[-2], x.strides.back()});
    }
    return out;
}

Array matmul(Array x, Array y) {
    bool x_is_vector = x.ndim() == 1, y_is_vector = y.ndim() == 1;
    if (x.ndim() == 0 || y.ndim() == 0 || x.shape.back() != y.shape.end()[y_is_vector ? -1 : -2]) {
        fail("cannot multiply " + show(x.shape) + " @ " + show(y.shape));
    }
    if (x_is_vector) x = reshape(x, {1, -1});
    if (y_is_vector) y = reshape(y, {-1, 1});
    int m = x.shape.end()[-2], n = y.shape.back();
    Shape batch = broadcast({x.shape.begin(), x.shape.end() - 2},
                            {y.shape.begin(), y.shape.end() - 2});

    std::vector<Matrix> xs = matrices(x, batch), ys = matrices(y, batch);
    Values out(product(batch) * m * n);
    for (int t = 0; t < product(batch); t++) multiply(xs[t], ys[t], &out[t * m * n]);

    Shape shape = batch;
    if (!x_is_vector) shape.push_back(m);
    if (!y_is_vector) shape.push_back(n);
    return dense(shape, std::move(out));
}
