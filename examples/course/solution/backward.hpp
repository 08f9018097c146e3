// Step 1: backward functions. From (grad_out, out, args…), each gives one argument's gradient.
#pragma once

#include "array.hpp"

Ints stretched_axes(const Shape& shape, const Shape& stretched);
Array unbroadcast(const Array& grad, const Shape& shape);
Array log_back(const Array& grad_out, const Array& out, const Array& x);
Array multiply_back0(const Array& grad_out, const Array& out, const Array& x, const Array& y);
Array multiply_back1(const Array& grad_out, const Array& out, const Array& x, const Array& y);
