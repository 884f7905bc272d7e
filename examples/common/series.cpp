#include "series.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <unistd.h>

namespace example {

Series::Series(const std::string& csv_path, const std::string& heading, std::size_t steps)
    : file_(csv_path), steps_(steps), on_terminal_(isatty(STDERR_FILENO) != 0) {
    file_.write(heading + '\n');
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
