// "The matrix product": out[i, j] = Σₚ x[i, p]·y[p, j], for each matrix of a batch.
#include "array.hpp"

// The shape [batch…, rows, columns].
static Shape stack_of(Shape batch, int rows, int columns) {
    batch.push_back(rows);
    batch.push_back(columns);
    return batch;
}

Array matmul(Array x, Array y) {
    bool x_is_vector = x.ndim() == 1, y_is_vector = y.ndim() == 1;
    if (x.ndim() == 0 || y.ndim() == 0 || x.shape.back() != y.shape.end()[y_is_vector ? -1 : -2]) {
        fail("cannot multiply " + show(x.shape) + " @ " + show(y.shape));
    }
    if (x_is_vector) x = reshape(x, {1, -1});
    if (y_is_vector) y = reshape(y, {-1, 1});
    int m = x.shape.end()[-2], k = x.shape.back(), n = y.shape.back();
    Shape batch = broadcast({x.shape.begin(), x.shape.end() - 2},
                            {y.shape.begin(), y.shape.end() - 2});

    Values a = values(expand(x, stack_of(batch, m, k)));
    Values b = values(expand(y, stack_of(batch, k, n)));
    int matrices = product(batch);
    Values out(matrices * m * n);
    for (int t = 0; t < matrices; t++) {
        for (int i = 0; i < m; i++) {
            for (int p = 0; p < k; p++) {
                // With j innermost, the loop runs along memory in both `out` and `b`.
                Real a_ip = a[(t * m + i) * k + p];
                for (int j = 0; j < n; j++) {
                    out[(t * m + i) * n + j] += a_ip * b[(t * k + p) * n + j];
                }
            }
        }
    }

    Shape shape = batch;
    if (!x_is_vector) shape.push_back(m);
    if (!y_is_vector) shape.push_back(n);
    return dense(shape, std::move(out));
}
