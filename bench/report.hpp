#pragma once

#include "harness.hpp"
#include "self_checks.hpp"

#include <array>
#include <cstdio>
#include <string>
#include <vector>

namespace bench {

/// All that was measured on one number of threads.
struct Run {
    int threads;
    std::vector<Result> results;
    std::vector<Check> checks;
};

/// As printf.
template <class... Arguments>
std::string format(const char* pattern, Arguments... arguments) {
    std::array<char, 512> text{};
    std::snprintf(text.data(), text.size(), pattern, arguments...);
    return text.data();
}

// Markdown tables, line by line.
void print_case_heading(int threads);
void print_case(const Result& result, int threads);
void print_check_heading();
void print_check(const Check& check);
void print_scaling(const std::vector<Run>& runs);

std::string as_json(const std::vector<std::string>& setting, const std::vector<Run>& runs);

/// Has gnuplot draw the ratios against the best peer, as SVG.
void draw_chart(const Run& run, const std::string& path);

} // namespace bench
