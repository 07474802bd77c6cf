// time_pipeline FILE DEVICES ID ROUNDS
// Prints the median wall time, in milliseconds, of a warm run that fetches the result of stage ID.
#include <clweave/clweave.hpp>

#include <algorithm>
#include <chrono>
#include <iostream>

int main(int argc, char** argv) try {
    const std::vector<std::string> words(argv, argv + argc);
    const auto pipeline = clweave::Pipeline::from_file(words.at(1), {.devices = words.at(2)});
    std::vector<double> times;
    for (int round = -2; round < std::stoi(words.at(4)); ++round) {
        const auto start = std::chrono::steady_clock::now();
        pipeline.run({}, {words.at(3)});
        const std::chrono::duration<double, std::milli> time =
            std::chrono::steady_clock::now() - start;
        if (round >= 0) {
            times.push_back(time.count());
        }
    }
    std::ranges::sort(times);
    std::cout << times.at(times.size() / 2) << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
