// Your autograd. The grader sends one command on each line; add a branch for each.
// Standard output is for answers only. Print anything else to std::cerr.

#include <iostream>
#include <sstream>
#include <string>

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
