// "Training and sampling": a new GPT, and how it writes, one token at a time.
#include "part2.hpp"

GptRun::GptRun(int vocabulary, int context, int width, int heads, int blocks) : heads(heads) {
    if (!is_shape({vocabulary, context, width, heads})) fail("a GPT's sizes must be above 0");
    auto add_norm = [&] {
        for (Real value : {1, 0}) {
            requires_grad(tensors.emplace_back(constant(dense({width}, Values(width, value)))));
        }
    };
    tensors.push_back(random_parameter({vocabulary, width}, width, random));
    tensors.push_back(random_parameter({context, width}, width, random));
    for (int i = 0; i < blocks; i++) {
        add_norm();
        add_layer({3 * width, width});  // qkv
        add_layer({width, width});      // proj
        add_norm();
        add_layer({4 * width, width});  // up
        add_layer({width, 4 * width});  // down
    }
    add_norm();
}

Real GptRun::train(Real rate, const Array& tokens) {
    return descend(gpt_loss(tokens, Gpt(heads, parameters())), rate, parameters());
}

// Along axis 1: each row of x, and then that row of y.
Array concatenate(const Array& x, const Array& y) {
    Values out;
    for (int row = 0; row < x.shape[0]; row++) {
        for (const Array& part : {x, y}) {
            Values elements = values(slice(part, 0, row, row + 1, 1));
            out.insert(out.end(), elements.begin(), elements.end());
        }
    }
    Shape shape = x.shape;
    shape[1] += y.shape[1];
    return dense(shape, std::move(out));
}

// [n, length, width] to [n, vocabulary]. Only the last position says what comes next.
Tensor last_logits(const Tensor& x, const Gpt& model) {
    auto [n, length, width] = sizes<3>(x.array);
    return head(reshape(slice(x, 1, length - 1, length, 1), {n, width}), model);
}

// The lower the temperature, the more the likeliest token is favoured. The probabilities are laid
// end to end from 0 to 1, and the token is the one on which a random number falls.
static int choose(const Array& logits, Real temperature, std::mt19937& random) {
    if (temperature == 0) return values(argmax(logits, -1))[0];
    Values p = values(softmax(constant(logits) / number(temperature)).array);
    Real u = std::uniform_real_distribution<Real>(0, 1)(random), total = 0;
    for (int token = 0; token < std::ssize(p); token++) {
        total += p[token];
        if (total > u) return token;
    }
    return std::ssize(p) - 1;  // Rounding may leave the total just short of 1.
}

// Each token that is written joins the input for the next, of which the last `context` are read.
Array GptRun::write(Array tokens, int count, Real temperature) {
    NoGrad guard;
    Gpt model(heads, parameters());
    int context = model.position_table.array.shape[0];
    for (int written = 0; written < count; written++) {
        auto [n, length] = sizes<2>(tokens);
        Array recent = slice(tokens, 1, std::max(0, length - context), length, 1);
        Array logits = last_logits(body(recent, model), model).array;
        Values next(n);
        for (int row = 0; row < n; row++) {
            next[row] = choose(slice(logits, 0, row, row + 1, 1), temperature, random);
        }
        tokens = concatenate(tokens, dense({n, 1}, std::move(next)));
    }
    return tokens;
}
