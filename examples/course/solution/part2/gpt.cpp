// "A GPT": embeddings, a stack of blocks, and a head. All composed.
#include "part2.hpp"

Block::Block(const Parameters& parameters) {
    if (parameters.size() != 12) fail("a block has 12 parameters");
    auto next = parameters.begin();
    for (Layer* layer : {&norm1, &qkv, &proj, &norm2, &up, &down}) {
        *layer = {*next[0], *next[1]};
        next += 2;
    }
}

Gpt::Gpt(int heads, const Parameters& parameters) : heads(heads) {
    if (parameters.size() % 12 != 4) fail("a GPT has 4 parameters, and 12 more for each block");
    token_table = *parameters[0];
    position_table = *parameters[1];
    auto next = parameters.begin() + 2;
    for (; next + 2 < parameters.end(); next += 12) {
        blocks.emplace_back(Parameters(next, next + 12));
    }
    norm = {*next[0], *next[1]};
}

// `linear` for [n, length, inputs], as one product of n·length rows and not n small ones.
static Tensor linear3(const Tensor& x, const Layer& layer) {
    auto [n, length, inputs] = sizes<3>(x.array);
    Tensor y = linear(reshape(x, {n * length, inputs}), layer.weight, layer.bias);
    return reshape(y, {n, length, -1});
}

static Tensor layer_norm(const Tensor& x, const Layer& layer) {
    return layer_norm(x, layer.weight, layer.bias);
}

// One linear layer makes the queries, the keys and the values, side by side.
std::array<Tensor, 3> before_attention(const Tensor& x, const Block& layers) {
    int width = sizes<3>(x.array)[2];
    Tensor qkv = linear3(layer_norm(x, layers.norm1), layers.qkv);
    auto third = [&](int i) { return slice(qkv, -1, i * width, (i + 1) * width, 1); };
    return {third(0), third(1), third(2)};
}

// Attention and the MLP each add to x. These residuals give the gradient a straight way back.
Tensor after_attention(Tensor x, const Tensor& attended, const Block& layers) {
    x = x + linear3(attended, layers.proj);
    Tensor hidden = gelu(linear3(layer_norm(x, layers.norm2), layers.up));
    return x + linear3(hidden, layers.down);
}

Tensor block(const Tensor& x, const Block& layers, int heads) {
    auto [q, k, v] = before_attention(x, layers);
    return after_attention(x, attention(q, k, v, heads), layers);
}

// What each token is, plus where it is. The first is at position `start`.
Tensor embed(const Array& tokens, int start, const Gpt& model) {
    Array places = arange(start, start + sizes<2>(tokens)[1]);
    return embedding(model.token_table, tokens) + embedding(model.position_table, places);
}

// [n, length] to [n, length, width].
Tensor body(const Array& tokens, const Gpt& model) {
    Tensor x = embed(tokens, 0, model);
    for (const Block& layers : model.blocks) x = block(x, layers, model.heads);
    return x;
}

// A token's logit is the dot product with its row of the table: the weights are tied.
Tensor head(const Tensor& x, const Gpt& model) {
    return matmul(layer_norm(x, model.norm), permute(model.token_table, {1, 0}));
}

Tensor gpt(const Array& tokens, const Gpt& model) {
    auto [n, length] = sizes<2>(tokens);
    Tensor rows = reshape(body(tokens, model), {n * length, -1});
    return reshape(head(rows, model), {n, length, -1});
}

// At every position, the target is the token that comes next.
Tensor gpt_loss(const Array& tokens, const Gpt& model) {
    int length = sizes<2>(tokens)[1] - 1;
    Array inputs = slice(tokens, 1, 0, length, 1), targets = slice(tokens, 1, 1, length + 1, 1);
    Tensor logits = reshape(gpt(inputs, model), {product(targets.shape), -1});
    return mean(cross_entropy(logits, reshape(targets, {-1})), {0}, false);
}
