#include "agents/models.hpp"
#include "program.hpp"

#include <chrono>
#include <cstdio>

int main(int argc, char** argv) {
    using Model = agents::Results (*)(weft::Builder, weft::Rng, bool);
    const std::map<std::string, Model> models{{"schelling", agents::run_schelling},
                                              {"flocking", agents::run_flocking},
                                              {"wolfsheep", agents::run_wolfsheep}};
    std::vector<std::string> names;
    std::string size = "small";
    std::size_t runs = 10;
    std::uint64_t seed = 1;
    example::Program program(
        "weft-agents", "The standard agent-based models. It ends with the means over its runs.");
    program.words("model", names, {"schelling", "flocking", "wolfsheep"}, "Which one");
    program.text("--size", size, "small or large");
    program.number("--runs", runs, "How many; they share out the threads", 1, 10'000'000);
    program.number("--seed", seed, "Seed for all that is random");

    return program.run(argc, argv, [&] {
        if (names.size() != 1) {
            throw std::invalid_argument("name one model: schelling, flocking or wolfsheep");
        }
        if (size != "small" && size != "large") {
            throw std::invalid_argument("--size is small or large, not '" + size + "'");
        }
        std::vector<std::uint64_t> seeds(runs);
        std::ranges::generate(seeds, weft::Rng(seed, 0, 0));
        const auto start = std::chrono::steady_clock::now();
        const auto all =
            weft::sweep({models.at(names[0])}, seeds, [&](Model model, std::uint64_t own) {
                return model(weft::Builder().seed(own).threads(1), weft::Rng(own, 0, 0),
                             size == "large");
            });
        const std::chrono::duration<double, std::milli> took =
            std::chrono::steady_clock::now() - start;

        std::printf("model=%s size=%s runs=%zu ms_per_run=%.3f", names[0].c_str(), size.c_str(),
                    runs, took.count() / static_cast<double>(runs));
        for (const auto& [name, first] : all[0]) {
            double sum = 0;
            for (const agents::Results& results : all) {
                sum += results.at(name);
            }
            std::printf(" %s=%.4f", name.c_str(), sum / static_cast<double>(runs));
        }
        std::puts("");
    });
}
