#pragma once

#include "balls/model.hpp"

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <variant>

namespace balls {

struct Options {
    std::map<Kind, std::size_t> balls{{Kind::plain, 20}};
    Rules rules;
    std::optional<std::size_t> frames;
    int threads = 1;
    bool headless = false;
    bool draw = false;
    bool overlay = false;
    std::string screenshot;
    std::string trace;
    std::string graph;
};

/// The options, or else the exit status, once help or an error has been printed.
std::variant<Options, int> parse_options(int argc, char** argv);

} // namespace balls
