#include "series.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <unistd.h>

namespace example {

namespace {

std::string opening_of(const std::string& path, const std::string& heading, std::size_t start) {
    std::string kept = heading + '\n';
    std::ifstream old(start > 0 ? path : "");
    if (std::string line; std::getline(old, line) && line == heading) {
        // A kill may have cut the last line short.
        while (std::getline(old, line) && !old.eof() &&
               std::strtoull(line.c_str(), nullptr, 10) < start) {
            kept += line + '\n';
        }
    }
    return kept;
}

} // namespace

Series::Series(const std::string& csv_path, const std::string& heading, std::size_t steps,
               std::size_t start)
    : Series(opening_of(csv_path, heading, start), steps, csv_path) {}

Series::Series(const std::string& opening, std::size_t steps, const std::string& csv_path)
    : file_(csv_path), steps_(steps), on_terminal_(isatty(STDERR_FILENO) != 0) {
    file_.write(opening);
}

void Series::add(std::size_t step, std::initializer_list<double> values) {
    if (file_) {
        std::string line = std::to_string(step);
        for (const double value : values) {
            std::array<char, 32> text{','};
            const bool whole = std::abs(value) < 1e15 && value == std::floor(value);
            const auto format = whole ? std::chars_format::fixed : std::chars_format::general;
            line.append(text.data(), std::to_chars(&text[1], text.end(), value, format).ptr);
        }
        file_.write(line + '\n');
    }
    if (const double now = seconds(); now >= next_report_) {
        next_report_ = now + (on_terminal_ ? 0.25 : 10);
        const std::string end = steps_ > 0 ? " of " + std::to_string(steps_) : "";
        // On a terminal, each report and then the result are written over the one before.
        std::fprintf(stderr, "Step %zu%s, after %.0f s%s", step, end.c_str(), now,
                     on_terminal_ ? "\r" : "\n");
    }
}

double Series::seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

} // namespace example
