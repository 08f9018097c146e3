//! N-d arrays, autograd and a small nn layer.
