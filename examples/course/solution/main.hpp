// The reading loop's table of commands. Any file can add to it, with a `Commands` of its own.
// A command is a lambda, and the types of its parameters say which words to read.
#pragma once

#include <functional>
#include <iostream>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <tuple>

#include "array.hpp"  //> views
#include "scalar.hpp"
#include "tensor.hpp"  //> engine

// What is left of a line.
using Words = std::istringstream;
using Command = std::function<void(Words&)>;

// Adds to the table. If a word has several commands, as `reset` may, then they all run.
struct Commands {
    Commands(std::initializer_list<std::pair<const std::string, Command>> commands);
};

// Reading arguments

// A number, or a name.
template <class T>
void read(Words& words, T& item) {
    if (!(words >> item)) throw std::runtime_error("a word is missing, or is of the wrong kind");
}

// What a name stands for.
void read(Words& words, Place& x);
void read(Words& words, Array& x);  //> views
//> engine
void read(Words& words, Tensor& x);
void read(Words& words, Tensor*& x);
//< engine
//> views

// An ARRAY, written out.
struct Literal {
    Array array;
};
void read(Words& words, Literal& literal);
//< views
//> mnist

// The rest of the line, which may hold spaces.
struct Path {
    std::string text;
};
void read(Words& words, Path& path);
//< mnist
//> views

// A LIST: its length, and then its items.
template <class T>
void read(Words& words, std::vector<T>& list) {
    int length;
    read(words, length);
    for (int i = 0; i < length; i++) read(words, list.emplace_back());
}
//< views

// Reads one argument for each of f's parameters, from left to right, and calls it.
template <class Result, class... Args>
Result call(Result (*f)(Args...), Words& words) {
    std::tuple<Args...> args;
    std::apply([&](Args&... arg) { (read(words, arg), ...); }, args);
    return std::apply(f, args);
}

// Naming results

void store(const std::string& name, Place x);
void store(const std::string& name, Array x);  //> views
void store(const std::string& name, Tensor x);  //> engine

// The three kinds of command. `+f` makes a lambda a plain function, whose types `call` can see.

Command does(auto f) {
    return [f](Words& words) { call(+f, words); };
}

Command answers(auto f) {
    return [f](Words& words) { std::cout << call(+f, words) << '\n'; };
}

// The arguments are looked up before the result is stored, since it may take the name of one.
Command makes(auto f) {
    return [f](Words& words) {
        std::string name;
        read(words, name);
        store(name, call(+f, words));
    };
}
