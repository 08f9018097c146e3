// "The real GPT-2": the same GPT, with weights from files, and a KV cache.
#include <bit>
#include <cstdint>
#include <fstream>

#include "part2.hpp"

// An IDX file whose third byte is 13. All of it is words of four bytes, high byte first.
Array load_floats(const std::string& path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) fail("cannot open " + path);
    auto word = [&] {
        std::uint32_t bits = 0;
        for (int i = 0; i < 4; i++) {
            int byte = file.rdbuf()->sbumpc();
            if (byte < 0) fail(path + " ends too soon");
            bits = bits << 8 | byte;
        }
        return bits;
    };
    std::uint32_t header = word();
    if (header >> 8 != 13) fail(path + " is not an IDX file of floats");
    Shape shape(header & 255);
    for (int& size : shape) size = word();
    if (!is_shape(shape)) fail(path + " has the impossible shape " + show(shape));
    Values elements(product(shape));
    for (Real& element : elements) element = std::bit_cast<float>(word());
    return dense(shape, std::move(elements));
}

// From tokens [1, length] to the logits [vocabulary] of the one that comes next.
Array gpt_next(const Array& tokens, const Gpt& model) {
    NoGrad guard;
    return reshape(last_logits(body(tokens, model), model).array, {-1});
}

// The same, from the new tokens alone. No position sees a later one, so the keys and values of the
// old tokens never change, and they are all that a new token needs of them.
Array gpt_cached(const Array& tokens, const Gpt& model, Cache& cache) {
    NoGrad guard;
    cache.keys.resize(model.blocks.size());
    cache.values.resize(model.blocks.size());
    auto remember = [&](Array& kept, const Tensor& latest) {
        kept = kept.buffer ? concatenate(kept, latest.array) : latest.array;
        return constant(kept);
    };
    Tensor x = embed(tokens, cache.length, model);
    for (std::size_t i = 0; i < model.blocks.size(); i++) {
        auto [q, k, v] = before_attention(x, model.blocks[i]);
        k = remember(cache.keys[i], k);
        v = remember(cache.values[i], v);
        x = after_attention(x, attention(q, k, v, model.heads), model.blocks[i]);
    }
    cache.length += tokens.shape[1];
    return reshape(last_logits(x, model).array, {-1});
}
