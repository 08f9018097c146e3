// "A scalar engine": a whole autograd, for one number at a time.
#pragma once

#include <cstddef>
#include <vector>

#include "real.hpp"

// A number is known by its place on the tape.
using Place = std::size_t;

// Every number, in the order in which they were made. So parents come before their users.
class Tape {
public:
    Place leaf(Real value);
    Place add(Place x, Place y);
    Place mul(Place x, Place y);
    Place exp(Place x);
    Place log(Place x);
    Place relu(Place x);

    // Adds to the gradient of each leaf the slope of `end` for that leaf.
    void backward(Place end);

    Real value(Place x) const { return nodes[x].value; }
    Real grad(Place x) const { return nodes[x].grad; }
    void step(Place x, Real rate);
    void zero(Place x);

private:
    struct Parent {
        Place place;
        Real slope;
    };
    struct Node {
        Real value;
        std::vector<Parent> parents;  // A leaf has none.
        Real grad = 0;
    };
    std::vector<Node> nodes;

    Place append(Real value, std::vector<Parent> parents);
};
