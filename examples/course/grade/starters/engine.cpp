// Your autograd. The grader sends one command on each line; add a branch for each.
// Standard output is for answers only. Print anything else to std::cerr.

#include <filesystem>
#include <iostream>
#include <sstream>
#include <string>

// The rest of the line, as a path to give to std::ifstream. You will need it in step 12.
// The line is UTF-8, which Windows would not assume of a plain string, and so would lose an accent.
std::filesystem::path read_path(std::istream& words) {
    std::string text;
    std::getline(words >> std::ws, text);
    return std::u8string(text.begin(), text.end());
}

// Carries out one command. `words >> name >> value` reads its arguments.
void run(const std::string& command, [[maybe_unused]] std::istringstream& words) {
    if (command == "reset") {
        // A new test begins: forget every name.
    } else {
        std::cout << "unknown " << command << '\n';
    }
}

int main() {
    std::cout.precision(9);
    std::string line;
    while (std::getline(std::cin, line)) {
        std::istringstream words(line);
        std::string command;
        if (words >> command) {
            run(command, words);
        }
        std::cout.flush();  // The grader waits for each answer before it sends more.
    }
}
