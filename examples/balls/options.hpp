#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

namespace balls {

struct Options {
    std::size_t balls = 20;
    std::optional<std::size_t> frames;
    std::uint64_t seed = 1;
    int threads = 1;
    float radius = 20;
    bool headless = false;
    std::string screenshot;
};

/// The options, or else the exit status, once help or an error has been printed.
std::variant<Options, int> parse_options(int argc, char** argv);

} // namespace balls
