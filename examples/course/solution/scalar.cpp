// "A scalar engine": each op notes its slopes, and the backward pass multiplies them.
#include "scalar.hpp"

#include <cmath>
#include <utility>

Place Tape::append(Real value, std::vector<Parent> parents) {
    nodes.push_back({value, std::move(parents)});
    return nodes.size() - 1;
}

Place Tape::leaf(Real value) { return append(value, {}); }

Place Tape::add(Place x, Place y) { return append(value(x) + value(y), {{x, 1}, {y, 1}}); }

Place Tape::mul(Place x, Place y) {
    return append(value(x) * value(y), {{x, value(y)}, {y, value(x)}});
}

Place Tape::exp(Place x) {
    Real out = std::exp(value(x));
    return append(out, {{x, out}});
}

Place Tape::log(Place x) { return append(std::log(value(x)), {{x, 1 / value(x)}}); }

Place Tape::relu(Place x) {
    return value(x) > 0 ? append(value(x), {{x, 1}}) : append(0, {{x, 0}});
}

// Going down the tape, a number has collected from all its users before it passes anything on.
void Tape::backward(Place end) {
    std::vector<Real> pending(nodes.size());
    pending[end] = 1;
    for (Place place = end + 1; place-- > 0;) {
        // If `end` does not use this number, its slopes may be infinite, and 0·∞ is not 0.
        if (pending[place] == 0) continue;
        Node& node = nodes[place];
        if (node.parents.empty()) node.grad += pending[place];
        for (auto [parent, slope] : node.parents) pending[parent] += pending[place] * slope;
    }
}

void Tape::step(Place x, Real rate) { nodes[x].value -= rate * nodes[x].grad; }

void Tape::zero(Place x) { nodes[x].grad = 0; }
