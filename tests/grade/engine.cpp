// An engine for checking the grader: strided views of 32-bit floats, and a depth-first sort.
// If you are writing your own, stop here: this is the answer.
//
// With no arguments it is right. Each argument switches on the mistake of that name in
// examples/course/grade/stages/mistakes.txt; with "scalar-" in front, it is made in the scalar
// engine.
//
// Two more words change only how a wrong order shows: "right-to-left" visits parents in the other
// order, and "strict" crashes when a gradient arrives too late, where it would otherwise be lost.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

using std::string;
using std::vector;
using Ints = vector<int>;

std::set<string, std::less<>> switches;
bool has(const char* word) { return switches.find(word) != switches.end(); }

void require(bool holds, const char* complaint) {
    if (holds) return;
    std::cerr << complaint << '\n';
    std::exit(1);
}

// ---- The scalar engine. It is recursive, as a first engine would be.

struct Scalar {
    float value, grad = 0;
    vector<std::pair<std::shared_ptr<Scalar>, float>> parents = {};  // each with its slope
};

void sort_scalars(Scalar* node, std::set<Scalar*>& seen, vector<Scalar*>& order) {
    if (!seen.insert(node).second && !has("scalar-counted-twice")) return;
    if (has("scalar-parents-last")) order.insert(order.begin(), node);
    for (auto& [parent, slope] : node->parents) sort_scalars(parent.get(), seen, order);
    if (!has("scalar-parents-last")) order.push_back(node);
}

void scalar_backward(Scalar* end) {
    std::set<Scalar*> seen;
    vector<Scalar*> order;
    sort_scalars(end, seen, order);
    for (Scalar* node : order) {
        if (!node->parents.empty() && !has("scalar-stale-gradients")) node->grad = 0;
    }
    end->grad += 1;
    if (!has("scalar-not-reversed")) std::reverse(order.begin(), order.end());
    for (Scalar* node : order) {
        for (auto& [parent, slope] : node->parents) {
            if (has("scalar-overwritten")) parent->grad = 0;
            parent->grad += has("scalar-no-chain-rule") ? slope : node->grad * slope;
        }
    }
}

// ---- Arrays

int count(const Ints& shape) {
    return std::accumulate(shape.begin(), shape.end(), 1, std::multiplies<>());
}

Ints dense_strides(const Ints& shape) {
    Ints strides(shape.size(), 1);
    for (int i = int(shape.size()) - 1; i > 0; i--) strides[i - 1] = strides[i] * shape[i];
    return strides;
}

struct Array {
    std::shared_ptr<vector<float>> buffer;
    Ints shape, strides;
    int offset = 0;

    Array() = default;
    Array(const Ints& sizes, vector<float> values)
        : buffer(std::make_shared<vector<float>>(std::move(values))),
          shape(sizes),
          strides(dense_strides(sizes)) {
        require(int(buffer->size()) == count(shape), "the values do not fill the shape");
    }
    int ndim() const { return shape.size(); }

    // Calls visit on each element, in row-major order, counting through the index like an odometer.
    template <class Visit>
    void each(Visit visit) const {
        Ints index(ndim()), steps = has("view-as-dense") ? dense_strides(shape) : strides;
        for (int left = count(shape), at = offset; left > 0; left--) {
            visit(buffer->at(at));
            for (int axis = ndim() - 1; axis >= 0; axis--) {
                at += steps[axis];
                if (++index[axis] < shape[axis]) break;
                at -= steps[axis] * shape[axis];
                index[axis] = 0;
            }
        }
    }

    vector<float> values() const {
        vector<float> all(count(shape));
        each([next = all.begin()](float value) mutable { *next++ = value; });
        return all;
    }
};

Array full(const Ints& shape, float value) { return {shape, vector<float>(count(shape), value)}; }

int from_start(int axis, const Array& x) {
    if (axis < 0 && !has("negative-axis")) axis += x.ndim();
    require(0 <= axis && axis < x.ndim(), "no such axis");
    return axis;
}

Array reshape(const Array& x, Ints shape) {
    std::replace(shape.begin(), shape.end(), -1, count(x.shape) / -count(shape));
    return {shape, x.values()};
}

Ints inverse(const Ints& axes) {
    Ints undo(axes.size());
    for (size_t i = 0; i < axes.size(); i++) undo[axes[i]] = i;
    return undo;
}

Array permute(const Array& x, Ints axes) {
    if (has("permute-backwards")) axes = inverse(axes);
    Array y = x;
    for (int i = 0; i < x.ndim(); i++) {
        y.shape[i] = x.shape[axes[i]];
        y.strides[i] = x.strides[axes[i]];
    }
    return y;
}

Array transpose(Array x) {
    std::swap(x.shape.end()[-1], x.shape.end()[-2]);
    std::swap(x.strides.end()[-1], x.strides.end()[-2]);
    return x;
}

Array slice(Array x, int axis, int start, int end, int step) {
    axis = from_start(axis, x);
    if (has("offset-lost")) x.offset = 0;
    x.offset += start * x.strides[axis];
    x.shape[axis] = (end - start + (has("slice-length") ? 0 : step - 1)) / step;
    x.strides[axis] *= step;
    return x;
}

Array expand(Array x, const Ints& shape) {
    require(x.shape.size() <= shape.size(), "too many axes to broadcast");
    x.shape.insert(x.shape.begin(), shape.size() - x.shape.size(), 1);
    x.strides.insert(x.strides.begin(), shape.size() - x.strides.size(), 0);
    for (int i = 0; i < x.ndim(); i++) {
        require(x.shape[i] == 1 || x.shape[i] == shape[i], "the shapes do not broadcast");
        if (x.shape[i] == 1) x.strides[i] = 0;
    }
    x.shape = shape;
    return x;
}

Ints broadcast(Ints a, Ints b) {
    if (a.size() < b.size()) std::swap(a, b);
    b.insert(b.begin(), a.size() - b.size(), 1);
    for (size_t i = 0; i < a.size(); i++) a[i] = std::max(a[i], b[i]);
    return a;
}

template <class F>
Array map(const Array& x, F f) {
    vector<float> values = x.values();
    for (float& value : values) value = f(value);
    return {x.shape, std::move(values)};
}

template <class F>
Array zip(Array x, Array y, F f) {
    if (has("aligned-left")) {
        for (Array* a : {&x, &y}) {
            a->shape.resize(std::max(x.ndim(), y.ndim()), 1);
            a->strides.resize(a->ndim());
        }
    }
    Ints shape = broadcast(x.shape, y.shape);
    vector<float> values = expand(x, shape).values();
    expand(y, shape).each([&, i = 0](float b) mutable { values[i] = f(values[i], b), i++; });
    return {shape, std::move(values)};
}

Array operator+(const Array& x, const Array& y) { return zip(x, y, std::plus<>()); }
Array operator-(const Array& x, const Array& y) { return zip(x, y, std::minus<>()); }
Array operator*(const Array& x, const Array& y) { return zip(x, y, std::multiplies<>()); }
Array operator/(const Array& x, const Array& y) { return zip(x, y, std::divides<>()); }
Array operator-(const Array& x) { return map(x, std::negate<>()); }
float larger(float a, float b) { return std::max(a, b); }

// Folds each element of x into the element of `into` that broadcasts to it.
template <class F>
Array fold(const Array& into, const Array& x, F f) {
    vector<float> values = x.values();
    expand(into, x.shape).each([&, i = 0](float& total) mutable { total = f(total, values[i++]); });
    return into;
}

// The shape of x after a reduction.
Ints reduced(const Array& x, const Ints& axes, bool keepdim) {
    Ints shape = x.shape;
    for (int axis : axes) shape[from_start(axis, x)] = keepdim ? 1 : 0;
    shape.erase(std::remove(shape.begin(), shape.end(), 0), shape.end());
    return shape;
}

Array max(const Array& x, const Ints& axes, bool keepdim) {
    Array start = full(reduced(x, axes, true), has("max-from-zero") ? 0 : -INFINITY);
    return reshape(fold(start, x, larger), reduced(x, axes, keepdim));
}

Array argmax(const Array& x, int axis) {
    Array best = full(reduced(x, {axis}, false), 0);
    vector<float> top = max(x, {axis}, false).values();
    int size = x.shape[from_start(axis, x)];
    for (int n = 0; n < size; n++) {
        int position = has("last-tie") ? n : size - 1 - n;  // the last to be written wins
        vector<float> values = slice(x, axis, position, position + 1, 1).values();
        for (size_t i = 0; i < top.size(); i++) {
            if (values[i] == top[i]) (*best.buffer)[i] = position;
        }
    }
    return best;
}

Array unbroadcast(const Array& grad, Ints shape) {
    if (has("stretched-axis")) shape.assign(grad.shape.end() - shape.size(), grad.shape.end());
    return grad.shape == shape ? grad : fold(full(shape, 0), grad, std::plus<>());
}

// The view of x that each position of the indices picks, and the shape of them all together.
std::pair<vector<Array>, Ints> picks(const Array& x, const vector<Array>& indices) {
    Ints shape;
    for (const Array& index : indices) shape = broadcast(shape, index.shape);
    vector<Array> views(count(shape), x);
    for (size_t axis = 0; axis < indices.size(); axis++) {
        auto view = views.begin();
        expand(indices[axis], shape).each([&](int i) {
            *view = slice(*view, axis, i, i + 1, 1);
            ++view;
        });
    }
    shape.insert(shape.end(), x.shape.begin() + indices.size(), x.shape.end());
    return {views, shape};
}

// Both have two axes or more.
Array matmul(const Array& x, const Array& y) {
    int rows = x.shape.end()[-2], inner = x.shape.back(), columns = y.shape.back();
    require(inner == y.shape.end()[-2], "the inner sizes differ");
    Ints batch =
        broadcast({x.shape.begin(), x.shape.end() - 2}, {y.shape.begin(), y.shape.end() - 2});
    auto batch_of = [&](int height, int width) {
        Ints shape = batch;
        shape.insert(shape.end(), {height, width});
        return shape;
    };
    vector<float> a = expand(x, batch_of(rows, inner)).values();
    vector<float> b = expand(y, batch_of(inner, columns)).values();
    vector<float> c(count(batch) * rows * columns);
    for (int row = 0; row < count(batch) * rows; row++) {
        for (int k = 0; k < inner; k++) {
            float scale = a[row * inner + k];
            const float* from = &b[(row / rows * inner + k) * columns];
            for (int j = 0; j < columns; j++) c[row * columns + j] += scale * from[j];
        }
    }
    return {batch_of(rows, columns), std::move(c)};
}

// The gradient of x in x * y.
Array multiply_back(const Array& grad, const Array& x, const Array& y) {
    if (has("missing-unbroadcast")) return grad * y;
    if (has("early-unbroadcast")) return unbroadcast(grad, x.shape) * y;
    return unbroadcast(grad * y, x.shape);
}

// ---- The engine

struct Node;
using Tensor = std::shared_ptr<Node>;
struct Edge {
    Tensor parent;
    std::function<Array(const Array&)> back;
    int position = 0;
};

struct Node : std::enable_shared_from_this<Node> {
    Array array;
    bool needs_grad = false;
    std::optional<Array> grad;
    vector<Edge> edges;
    // For `gradient` alone: the op's name, all its arguments, and a setting that its rule needs.
    string op;
    vector<Tensor> args;
    Ints setting;

    // Takes over the parents of each node that dies with this one, so that none recurses.
    ~Node() {
        if (has("recursive-drop")) return;
        args.clear();  // those with a graph live on in the edges
        while (!edges.empty()) {
            Tensor parent = std::move(edges.back().parent);
            edges.pop_back();
            if (parent.use_count() > 1) continue;
            for (Edge& edge : parent->edges) edges.push_back(std::move(edge));
            parent->edges.clear();
            parent->args.clear();
        }
    }
};

int no_grad_depth = 0;

Tensor record(Array array, vector<Edge> edges = {}, const string& op = "", Ints setting = {}) {
    Tensor result = std::make_shared<Node>();
    result->array = std::move(array);
    if (no_grad_depth > 0 && !has("no-grad-ignored")) return result;
    vector<Tensor> args;
    for (Edge& edge : edges) {
        edge.position = args.size();
        args.push_back(edge.parent);
        if (edge.parent->needs_grad) result->edges.push_back(std::move(edge));
    }
    if (has("all-arguments") && result->edges.size() < edges.size()) result->edges.clear();
    if (has("right-to-left")) std::reverse(result->edges.begin(), result->edges.end());
    result->needs_grad = !result->edges.empty();
    if (result->needs_grad) result->args = std::move(args);
    result->op = op;
    result->setting = std::move(setting);
    return result;
}

void visit(Node* node, std::unordered_set<Node*>& seen, vector<Node*>& order) {
    if (!seen.insert(node).second) return;
    for (Edge& edge : node->edges) visit(edge.parent.get(), seen, order);
    order.push_back(node);
}

// The nodes behind `end`, each before its parents.
vector<Node*> backward_order(Node* end) {
    vector<Node*> order;
    std::unordered_set<Node*> seen;
    if (has("breadth-first")) {
        order = {end};
        for (size_t i = 0; i < order.size(); i++) {
            for (Edge& edge : order[i]->edges) {
                if (seen.insert(edge.parent.get()).second) order.push_back(edge.parent.get());
            }
        }
        return order;
    }
    if (has("recursion")) {
        visit(end, seen, order);
        return {order.rbegin(), order.rend()};
    }
    bool on_push = has("marked-on-push"), on_entry = !on_push && !has("counted-twice");
    vector<std::pair<Node*, bool>> stack = {{end, false}};
    while (!stack.empty()) {
        auto [node, leaving] = stack.back();
        stack.pop_back();
        if (leaving) {
            order.push_back(node);
        } else if (!on_entry || seen.insert(node).second) {
            if (has("parents-last")) order.insert(order.begin(), node);
            else stack.push_back({node, true});
            for (Edge& edge : node->edges) {
                Node* parent = edge.parent.get();
                if (!on_push || seen.insert(parent).second) stack.push_back({parent, false});
            }
        }
    }
    return {order.rbegin(), order.rend()};
}

void accumulate(std::optional<Array>& total, const Array& piece) {
    if (!total || has("overwritten")) total = piece;
    else if (has("shared-gradient")) fold(*total, piece, std::plus<>());
    else total = *total + piece;
}

void walk_every_path(Node* node, const Array& grad) {
    if (node->edges.empty()) accumulate(node->grad, grad);
    for (Edge& edge : node->edges) walk_every_path(edge.parent.get(), edge.back(grad));
}

void backward(const Tensor& end, const Array& end_grad) {
    if (has("every-path")) return walk_every_path(end.get(), end_grad);
    vector<Node*> order = backward_order(end.get());
    if (has("leaf-cleared")) {
        for (Node* node : order) node->grad.reset();
    }
    accumulate(end->grad, end_grad);
    std::unordered_set<Node*> done;
    for (Node* node : order) {
        if (has("strict")) done.insert(node);
        for (Edge& edge : node->edges) {
            require(!done.count(edge.parent.get()), "no entry for this node");
            accumulate(edge.parent->grad, edge.back(node->grad.value()));
        }
    }
    for (Node* node : order) {
        if (!node->edges.empty() && !has("stale-gradients")) node->grad.reset();
    }
}

// ---- Ops on tensors. A backward function holds arrays only, so that nodes alone own the graph.

Tensor unary(const string& op, const Tensor& t) {
    Array x = t->array;
    if (op == "neg") return record(-x, {{t, [](auto& g) { return -g; }}}, op);
    if (op == "log") return record(map(x, logf), {{t, [=](auto& g) { return g / x; }}}, op);
    if (op == "exp") {
        Array y = map(x, expf);
        return record(y, {{t, [=](auto& g) { return g * y; }}}, op);
    }
    auto slope = [at_zero = has("relu-at-zero")](float v) { return v == 0 ? at_zero : v > 0; };
    Array y = map(x, [](float v) { return larger(v, 0); });
    return record(y, {{t, [=](auto& g) { return g * map(x, slope); }}}, op);
}

Tensor binary(const string& op, const Tensor& s, const Tensor& t) {
    Array x = s->array, y = t->array;
    if (op == "mul") {
        return record(x * y, {{s, [=](auto& g) { return multiply_back(g, x, y); }},
                              {t, [=](auto& g) { return multiply_back(g, y, x); }}}, op);
    }
    auto edge = [](const Tensor& parent, auto back) {
        return Edge{parent, [=, shape = parent->array.shape](const Array& g) {
                        return has("add-not-unbroadcast") ? back(g) : unbroadcast(back(g), shape);
                    }};
    };
    auto same = [](auto& g) { return g; };
    if (op == "add") return record(x + y, {edge(s, same), edge(t, same)}, op);
    if (op == "sub") return record(x - y, {edge(s, same), edge(t, std::negate<>())}, op);
    if (op == "div") {
        return record(x / y, {edge(s, [=](auto& g) { return g / y; }),
                              edge(t, [=](auto& g) { return -g * x / (y * y); })}, op);
    }
    float tie = has("maximum-tie") ? 1 : 0.5;
    auto share = [=](float a, float b) { return a == b ? tie : a > b; };
    return record(zip(x, y, larger), {edge(s, [=](auto& g) { return g * zip(x, y, share); }),
                                      edge(t, [=](auto& g) { return g * zip(y, x, share); })});
}

Tensor reshape(const Tensor& t, const Ints& shape) {
    auto back = [old = t->array.shape](auto& g) { return reshape(g, old); };
    return record(reshape(t->array, shape), {{t, back}}, "reshape");
}

Tensor permute(const Tensor& t, const Ints& axes) {
    Ints undo = has("permutation-not-inverted") ? axes : inverse(axes);
    auto back = [=](auto& g) { return permute(g, undo); };
    return record(permute(t->array, axes), {{t, back}}, "permute", undo);
}

Tensor slice(const Tensor& t, int axis, int start, int end, int step) {
    auto back = [=, shape = t->array.shape](auto& g) {
        Array grad = full(shape, 0);
        fold(slice(grad, axis, start, end, step), g, std::plus<>());
        return grad;
    };
    return record(slice(t->array, axis, start, end, step), {{t, back}});
}

Tensor expand(const Tensor& t, const Ints& shape) {
    auto back = [old = t->array.shape](auto& g) { return unbroadcast(g, old); };
    return record(expand(t->array, shape), {{t, back}}, "expand");
}

Tensor sum(const Tensor& t, const Ints& axes, bool keepdim) {
    Array x = t->array;
    Ints kept = reduced(x, axes, true), shape = reduced(x, axes, keepdim && !has("keepdim"));
    auto back = [=](auto& g) {
        return expand(has("sum-back-keepdim") ? g : reshape(g, kept), x.shape);
    };
    return record(reshape(fold(full(kept, 0), x, std::plus<>()), shape), {{t, back}}, "sum", kept);
}

Tensor mean(const Tensor& t, const Ints& axes, bool keepdim) {
    Tensor total = sum(t, axes, keepdim);
    int terms = count(t->array.shape) / (has("mean-count") ? 1 : count(total->array.shape));
    return binary("div", total, record(full({}, terms)));
}

Tensor getitem(const Tensor& t, const vector<Array>& indices) {
    auto [views, shape] = picks(t->array, indices);
    vector<float> values;
    for (const Array& view : views) view.each([&](float value) { values.push_back(value); });
    auto back = [=, old = t->array.shape](const Array& g) {
        Array grad = full(old, 0);
        vector<float> pieces = g.values();
        auto piece = pieces.begin();
        for (const Array& view : picks(grad, indices).first) {
            bool assigns = has("getitem-assigns");
            view.each([&](float& total) { total = (assigns ? 0 : total) + *piece++; });
        }
        return grad;
    };
    return record({shape, values}, {{t, back}});
}

Tensor matmul(const Tensor& s, const Tensor& t) {
    Array x = s->array, y = t->array;
    if (y.ndim() == 1) {
        Tensor z = matmul(s, reshape(t, {-1, 1}));
        return reshape(z, reduced(z->array, {-1}, false));
    }
    if (x.ndim() == 1) {
        Tensor z = matmul(reshape(s, {1, -1}), t);
        return reshape(z, reduced(z->array, {-2}, false));
    }
    auto turn = [](const Array& a) { return has("matmul-transpose") ? a : transpose(a); };
    return record(matmul(x, y),
                  {{s, [=](auto& g) { return unbroadcast(matmul(g, turn(y)), x.shape); }},
                   {t, [=](auto& g) { return unbroadcast(matmul(turn(x), g), y.shape); }}},
                  "matmul");
}

// ---- Gradients of gradients

Tensor transpose(const Tensor& t) {
    Ints axes(t->array.ndim());
    std::iota(axes.begin(), axes.end(), 0);
    std::swap(axes.end()[-1], axes.end()[-2]);
    return permute(t, axes);
}

Tensor unbroadcast(const Tensor& g, const Ints& shape) {
    Ints axes;
    for (int axis = 0, added = g->array.ndim() - shape.size(); axis < g->array.ndim(); axis++) {
        if (axis < added || shape[axis - added] == 1) axes.push_back(axis);
    }
    return reshape(sum(g, axes, true), shape);
}

// The backward functions again, in tensor ops. The result may still have the broadcast shape.
Tensor rule(const Tensor& out, int position, const Tensor& g) {
    const string& op = out->op;
    Tensor x = out->args[position], other = position ? out->args.front() : out->args.back();
    if (op == "add" || op == "expand" || (op == "sub" && position == 0)) return g;
    if (op == "neg" || op == "sub") return unary("neg", g);
    if (op == "mul") return binary("mul", g, other);
    if (op == "div" && position == 0) return binary("div", g, other);
    if (op == "div") return unary("neg", binary("mul", g, binary("div", out, x)));
    if (op == "log") return binary("div", g, x);
    if (op == "exp") return binary("mul", g, has("exp-rule-on-arrays") ? record(out->array) : out);
    if (op == "relu") return binary("mul", g, record(map(x->array, [](float v) { return v > 0; })));
    if (op == "reshape") return reshape(g, x->array.shape);
    if (op == "permute") return permute(g, out->setting);
    if (op == "sum") return expand(reshape(g, out->setting), x->array.shape);
    require(op == "matmul", "this op has no rule");
    return position == 0 ? matmul(g, transpose(other)) : matmul(transpose(other), g);
}

Tensor gradient(const Tensor& y, const Tensor& x) {
    std::unordered_map<Node*, Tensor> pending = {{y.get(), record(full({}, 1))}};
    for (Node* node : backward_order(y.get())) {
        Tensor g = pending.at(node);
        if (has("gradient-stored") && node->edges.empty()) accumulate(node->grad, g->array);
        if (node == x.get()) return g;
        for (Edge& edge : node->edges) {
            Tensor share = has("rule-on-arrays") ? record(edge.back(g->array))
                                                 : rule(node->shared_from_this(), edge.position, g);
            share = unbroadcast(share, edge.parent->array.shape);
            Tensor& total = pending[edge.parent.get()];
            total = total ? binary("add", total, share) : share;
        }
    }
    return record(full(x->array.shape, 0));
}

// ---- Training

Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias) {
    Tensor turned = has("weight-transpose") ? weight : permute(weight, {1, 0});
    return binary("add", matmul(x, turned), bias);
}

Tensor cross_entropy(Tensor logits, const Array& labels) {
    Array top = max(logits->array, has("one-max-for-all") ? Ints{0, 1} : Ints{1}, true);
    if (!has("softmax-overflow")) logits = binary("sub", logits, record(top));
    Tensor exps = unary("exp", logits), total = sum(exps, {1}, !has("softmax-keepdim"));
    Tensor log_softmax = has("log-of-softmax") ? unary("log", binary("div", exps, total))
                                               : binary("sub", logits, unary("log", total));
    Array rows = full(labels.shape, 0);
    std::iota(rows.buffer->begin(), rows.buffer->end(), 0);
    return unary("neg", getitem(log_softmax, {rows, labels}));
}

void sgd(float rate, const vector<Tensor>& leaves) {
    if (has("uphill")) rate = -rate;
    auto step = [=](float value, float grad) { return value - rate * grad; };
    for (const Tensor& leaf : leaves) {
        if (leaf->grad) leaf->array = zip(leaf->array, *leaf->grad, step);
    }
}

Tensor network(Tensor x, const vector<Tensor>& leaves) {
    for (size_t i = 0; i < leaves.size(); i += 2) {
        x = linear(x, leaves[i], leaves[i + 1]);
        if (i + 2 < leaves.size() || has("last-relu")) x = unary("relu", x);
    }
    return x;
}

float train_step(float rate, const Tensor& x, const Tensor& labels, const vector<Tensor>& leaves) {
    Tensor losses = cross_entropy(network(x, leaves), labels->array);
    Tensor loss = has("summed-loss") ? sum(losses, {0}, false) : mean(losses, {0}, false);
    if (!has("not-zeroed")) {
        for (const Tensor& leaf : leaves) leaf->grad.reset();
    }
    backward(loss, full({}, 1));
    sgd(rate, leaves);
    return loss->array.values()[0];
}

float accuracy(const Tensor& x, const Tensor& labels, const vector<Tensor>& leaves) {
    Array right = zip(argmax(network(x, leaves)->array, 1), labels->array, std::equal_to<>());
    return mean(record(right), {0}, false)->array.values()[0];
}

Array load_idx(const string& path) {
    std::ifstream file(path, std::ios::binary);
    vector<unsigned char> bytes(std::istreambuf_iterator<char>(file), {});
    Ints shape(bytes.at(3));
    for (size_t i = 0; i < 4 * shape.size(); i++) {
        int place = has("idx-header") ? i % 4 : 3 - i % 4;
        shape[i / 4] |= bytes.at(4 + i) << 8 * place;
    }
    Array x(shape, {bytes.begin() + 4 + 4 * shape.size(), bytes.end()});
    return has("signed-bytes") ? map(x, [](int v) { return static_cast<signed char>(v); }) : x;
}

float train_mnist(const string& folder) {
    auto load = [&](const string& set) {
        Array images = load_idx(folder + "/" + set + "-images-idx3-ubyte");
        images = reshape(map(images, [](float v) { return v / 255; }), {-1, 784});
        Array labels = load_idx(folder + "/" + set + "-labels-idx1-ubyte");
        return std::pair(record(images), record(labels));
    };
    std::mt19937 random(0);
    vector<Tensor> leaves;
    for (auto [inputs, outputs] : {std::pair(784, 64), {64, 10}}) {
        std::uniform_real_distribution<float> uniform(-1, 1);
        float bound = has("recipe") ? 0 : 1 / std::sqrt(inputs);
        for (const Ints& shape : {Ints{outputs, inputs}, Ints{outputs}}) {
            auto draw = [&](float) { return bound * uniform(random); };
            leaves.push_back(record(map(full(shape, 0), draw)));
            leaves.back()->needs_grad = true;
        }
    }
    auto [images, labels] = load("train");
    int size = labels->array.shape[0];
    Array order = full({size}, 0);
    std::iota(order.buffer->begin(), order.buffer->end(), 0);
    for (int epoch = 0; epoch < 2; epoch++) {
        std::shuffle(order.buffer->begin(), order.buffer->end(), random);
        for (int start = 0; start < size; start += 64) {
            Array batch = slice(order, 0, start, std::min(start + 64, size), 1);
            train_step(0.1, getitem(images, {batch}), getitem(labels, {batch}), leaves);
        }
    }
    auto [test_images, test_labels] = load("t10k");
    return accuracy(test_images, test_labels, leaves);
}

// ---- The language

std::map<string, std::shared_ptr<Scalar>> scalars;
std::map<string, Tensor> tensors;
std::istringstream words;

template <class T>
T next() {
    T item;
    require(bool(words >> item), "a word is missing");
    return item;
}

template <>
Tensor next() { return tensors.at(next<string>()); }

template <>
Array next() { return next<Tensor>()->array; }

template <class T>
vector<T> several(int size) {
    vector<T> items(size);
    for (T& item : items) item = next<T>();
    return items;
}

template <class T>
vector<T> list() { return several<T>(next<int>()); }

string rest_of_line() {
    string rest;
    std::getline(words >> std::ws, rest);
    return rest;
}

void print(const Array& x) {
    std::cout << x.ndim();
    for (int size : x.shape) std::cout << ' ' << size;
    for (float value : x.values()) std::cout << ' ' << value;
    std::cout << std::endl;
}

Scalar make_scalar(const string& op) {
    if (op == "scalar") return {next<float>()};
    auto x = scalars.at(next<string>());
    float a = x->value;
    if (op == "scalar_exp") return {std::exp(a), 0, {{x, std::exp(a)}}};
    if (op == "scalar_log") return {std::log(a), 0, {{x, 1 / a}}};
    bool passes = has("scalar-relu-at-zero") ? a >= 0 : a > 0;
    if (op == "scalar_relu") return {larger(a, 0), 0, {{x, passes}}};
    auto y = scalars.at(next<string>());
    if (op == "scalar_add") return {a + y->value, 0, {{x, 1}, {y, 1}}};
    return {a * y->value, 0, {{x, y->value}, {y, a}}};
}

void run_scalar(const string& command) {
    auto& x = scalars[next<string>()];
    if (command == "scalar_value") std::cout << x->value << std::endl;
    else if (command == "scalar_grad") std::cout << x->grad << std::endl;
    else if (command == "scalar_backward") scalar_backward(x.get());
    else if (command == "scalar_zero") x->grad = 0;
    else if (command == "scalar_step") x->value -= next<float>() * x->grad;
    else x = std::make_shared<Scalar>(make_scalar(command));
}

Tensor make(const string& op) {
    if (op == "load_idx") return record(load_idx(rest_of_line()));
    if (op == "array") {
        Ints shape = list<int>();
        return record({shape, several<float>(count(shape))});
    }
    Tensor x = next<Tensor>();
    if (op == "reshape") return reshape(x, list<int>());
    if (op == "permute") return permute(x, list<int>());
    if (op == "expand") return expand(x, list<int>());
    if (op == "slice") {
        Ints how = several<int>(4);
        return slice(x, how[0], how[1], how[2], how[3]);
    }
    if (op == "neg" || op == "exp" || op == "log" || op == "relu") return unary(op, x);
    if (op == "sum" || op == "mean" || op == "max") {
        Ints axes = list<int>();
        bool keepdim = next<int>();
        if (op == "max") return record(max(x->array, axes, keepdim));
        return op == "sum" ? sum(x, axes, keepdim) : mean(x, axes, keepdim);
    }
    if (op == "argmax") return record(argmax(x->array, next<int>()));
    if (op == "getitem") return getitem(x, list<Array>());
    if (op == "matmul") return matmul(x, next<Tensor>());
    if (op == "unbroadcast") return record(unbroadcast(x->array, list<int>()));
    if (op == "log_back") return record(x->array / several<Array>(2)[1]);
    if (op == "multiply_back0" || op == "multiply_back1") {
        vector<Array> args = several<Array>(3);
        if (op == "multiply_back1") std::swap(args[1], args[2]);
        return record(multiply_back(x->array, args[1], args[2]));
    }
    if (op == "gradient") return gradient(x, next<Tensor>());
    if (op == "detach") return record(x->array);
    if (op == "cross_entropy") return cross_entropy(x, next<Array>());
    Tensor y = next<Tensor>();
    return op == "linear" ? linear(x, y, next<Tensor>()) : binary(op, x, y);
}

void run(const string& command) {
    if (command == "reset") {
        scalars.clear();
        tensors.clear();
    } else if (command.rfind("scalar", 0) == 0) {
        run_scalar(command);
    } else if (command == "print") {
        print(next<Array>());
    } else if (command == "grad") {
        if (auto grad = next<Tensor>()->grad) print(*grad);
        else std::cout << "none" << std::endl;
    } else if (command == "needs_grad") {
        std::cout << next<Tensor>()->needs_grad << std::endl;
    } else if (command == "requires_grad") {
        next<Tensor>()->needs_grad = true;
    } else if (command == "zero_grad") {
        next<Tensor>()->grad.reset();
    } else if (command == "backward" || command == "backward_with") {
        Tensor end = next<Tensor>();
        backward(end, command == "backward" ? full({}, 1) : next<Array>());
    } else if (command == "no_grad") {
        no_grad_depth++;
    } else if (command == "end_no_grad") {
        no_grad_depth = has("no-grad-nesting") ? 0 : no_grad_depth - 1;
    } else if (command == "sgd") {
        float rate = next<float>();
        sgd(rate, list<Tensor>());
    } else if (command == "train_step") {
        float rate = next<float>();
        vector<Tensor> batch = several<Tensor>(2);
        std::cout << train_step(rate, batch[0], batch[1], list<Tensor>()) << std::endl;
    } else if (command == "accuracy") {
        vector<Tensor> batch = several<Tensor>(2);
        std::cout << accuracy(batch[0], batch[1], list<Tensor>()) << std::endl;
    } else if (command == "train_mnist") {
        std::cout << train_mnist(rest_of_line()) << std::endl;
    } else {
        string name = next<string>();
        tensors[name] = make(command);
    }
}

int main(int argc, char** argv) {
    switches.insert(argv + 1, argv + argc);
    std::ios::sync_with_stdio(false);
    for (string line; std::getline(std::cin, line);) {
        words = std::istringstream(line);
        run(next<string>());
    }
}
