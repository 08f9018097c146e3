// The reading loop, and the tables of names. The grader sends one command on each line.
#include "main.hpp"

#include <unordered_map>

// Inside a function, the table exists before any other file adds to it.
static std::multimap<std::string, Command>& table() {
    static std::multimap<std::string, Command> commands;
    return commands;
}

Commands::Commands(std::initializer_list<std::pair<const std::string, Command>> commands) {
    table().insert(commands);
}

static std::unordered_map<std::string, Place> places;
//> views
/* before engine
static std::unordered_map<std::string, Array> arrays;
*/
//< views
static std::unordered_map<std::string, Tensor> tensors;  //> engine

static void forget_names(Words&) {
    places.clear();
//> views
/* before engine
    arrays.clear();
*/
//< views
    tensors.clear();  //> engine
}

static const Commands reset = {{"reset", forget_names}};

static auto& look_up(Words& words, auto& names) {
    std::string name;
    read(words, name);
    if (!names.contains(name)) throw std::runtime_error("nothing has the name " + name);
    return names.at(name);
}

void read(Words& words, Place& x) { x = look_up(words, places); }
void store(const std::string& name, Place x) { places[name] = x; }
//> views

/* before engine
void read(Words& words, Array& x) { x = look_up(words, arrays); }
void store(const std::string& name, Array x) { arrays[name] = x; }
*/
//> engine
// A name stands for a tensor. A command on plain arrays reads its array, and makes a constant.
void read(Words& words, Tensor& x) { x = look_up(words, tensors); }
void read(Words& words, Tensor*& x) { x = &look_up(words, tensors); }
void read(Words& words, Array& x) { x = look_up(words, tensors).array; }
void store(const std::string& name, Tensor x) { tensors[name] = x; }
void store(const std::string& name, Array x) { tensors[name] = constant(x); }
//< engine

void read(Words& words, Literal& literal) {
    Shape shape;
    read(words, shape);
    if (!is_shape(shape)) fail(show(shape) + " is not a shape");
    Values elements(product(shape));
    for (Real& element : elements) read(words, element);
    literal.array = dense(shape, elements);
}
//< views
//> mnist

void read(Words& words, Path& path) { std::getline(words >> std::ws, path.text); }
//< mnist

int main() {
    std::ios::sync_with_stdio(false);
    std::cout.precision(9);
    for (std::string line; std::getline(std::cin, line);) {
        Words words(line);
        std::string word;
        if (!(words >> word)) continue;
        auto [first, last] = table().equal_range(word);
        if (first == last) std::cout << "unknown " << word << '\n';
        try {
            for (auto command = first; command != last; ++command) command->second(words);
        } catch (const std::exception& error) {
            std::cerr << word << ": " << error.what() << '\n';
            return 1;
        }
        std::cout.flush();  // The grader waits for each answer before it sends more.
    }
}
