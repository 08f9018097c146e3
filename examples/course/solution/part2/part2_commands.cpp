// The grader's commands for part two. `grade --commands` defines each.
#include "main.hpp"
#include "part2.hpp"  //> adam

// A large array from a formula. Its elements are eighths, so sums of their products are exact.
static Array pattern(const Shape& shape, int seed) {
    if (!is_shape(shape)) fail(show(shape) + " is not a shape");
    Values elements(product(shape));
    for (int i = 0; i < std::ssize(elements); i++) {
        int j = i % 1009;
        elements[i] = ((j * j + seed * (j + 1)) % 1009 % 17 - 8) / Real{8};
    }
    return dense(shape, std::move(elements));
}

static const Commands for_speed = {
    {"pattern", makes([](Shape shape, int seed) { return pattern(shape, seed); })},
};
//> adam

static const Commands for_adam = {
    {"sqrt", makes([](Tensor x) { return sqrt(x); })},
    {"momentum", does([](Real rate, Real keep, Parameters list) { momentum(rate, keep, list); })},
    {"adam", does([](Real rate, Real beta1, Real beta2, Real eps, Parameters list) {
         adam({rate, beta1, beta2, eps}, list);
     })},
    {"adamw", does([](Real rate, Real beta1, Real beta2, Real eps, Real decay, Parameters list) {
         adam({rate, beta1, beta2, eps, decay}, list);
     })},
};
//< adam
//> conv

static const Commands for_conv = {
    {"unfold", makes([](Tensor x, int size, int stride, int padding) {
         return unfold(x, {size, stride, padding});
     })},
    {"fold", makes([](Tensor x, int height, int width, int size, int stride, int padding) {
         return fold(x, height, width, {size, stride, padding});
     })},
    {"conv2d", makes([](Tensor x, Tensor weight, Tensor bias, int stride, int padding) {
         return conv2d(x, weight, bias, stride, padding);
     })},
    {"max_pool", makes([](Tensor x, int size, int stride) { return max_pool(x, size, stride); })},
};
//< conv
//> cnn-run

static auto& started(auto& run) {
    if (!run) fail("the run has not been started");
    return *run;
}

static std::optional<CnnRun> cnn;

static const Commands for_the_cnn = {
    {"reset", does([] { cnn.reset(); })},
    {"cnn_start", does([](Path folder) { cnn.emplace(folder.text); })},
    {"cnn_train", answers([](int steps, Real rate) { return started(cnn).train(steps, rate); })},
    {"cnn_guess", makes([](Array images) { return started(cnn).guess(images); })},
};
//< cnn-run
//> transformer

static const Commands for_the_transformer = {
    {"tanh", makes([](Tensor x) { return tanh(x); })},
    {"gelu", makes([](Tensor x) { return gelu(x); })},
    {"softmax", makes([](Tensor x) { return softmax(x); })},
    {"embedding", makes([](Tensor table, Array tokens) { return embedding(table, tokens); })},
    {"layer_norm",
     makes([](Tensor x, Tensor weight, Tensor bias) { return layer_norm(x, weight, bias); })},
    {"attention",
     makes([](Tensor q, Tensor k, Tensor v, int heads) { return attention(q, k, v, heads); })},
    {"block",
     makes([](Tensor x, int heads, Parameters list) { return block(x, Block(list), heads); })},
    {"gpt",
     makes([](Array tokens, int heads, Parameters list) { return gpt(tokens, Gpt(heads, list)); })},
    {"gpt_step", answers([](Real rate, Array tokens, int heads, Parameters list) {
         return descend(gpt_loss(tokens, Gpt(heads, list)), rate, list);
     })},
};
//< transformer
//> gpt-run

static std::optional<GptRun> own_gpt;

static const Commands for_sampling = {
    {"reset", does([] { own_gpt.reset(); })},
    {"gpt_start", does([](int vocabulary, int context, int width, int heads, int blocks) {
         own_gpt.emplace(vocabulary, context, width, heads, blocks);
     })},
    {"gpt_train",
     answers([](Real rate, Array tokens) { return started(own_gpt).train(rate, tokens); })},
    {"gpt_write", makes([](Array tokens, int count, Real temperature) {
         return started(own_gpt).write(tokens, count, temperature);
     })},
};
//< gpt-run
//> gpt2

static Cache cache;

static const Commands for_gpt2 = {
    {"reset", does([] { cache = {}; })},
    {"load_floats", makes([](Path path) { return load_floats(path.text); })},
    {"gpt_next", makes([](Array tokens, int heads, Parameters list) {
         return gpt_next(tokens, Gpt(heads, list));
     })},
    {"gpt_cached", makes([](Array tokens, int heads, Parameters list) {
         return gpt_cached(tokens, Gpt(heads, list), cache);
     })},
};
//< gpt2
