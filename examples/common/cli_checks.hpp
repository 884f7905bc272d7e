#pragma once

// Checks of numeric options for this project's programs. CLI11's own let NaN through, and read -1
// as a huge unsigned number.

#include <CLI/CLI.hpp>

#include <charconv>
#include <limits>
#include <sstream>
#include <string>

namespace cli {

/// For `Option::transform`: accepts only a plain decimal number from `low` to `high`.
template <class Number>
CLI::Validator between(Number low, Number high = std::numeric_limits<Number>::max()) {
    std::ostringstream range;
    range << "from " << low << " to " << high;
    const auto check = [=, range = range.str()](std::string& text) -> std::string {
        Number value{};
        const char* const end = text.data() + text.size();
        const auto [stop, error] = std::from_chars(text.data(), end, value);
        if (error != std::errc{} || stop != end || !(value >= low && value <= high)) {
            return "'" + text + "' is not a " + (std::is_integral_v<Number> ? "whole " : "") +
                   "number " + range;
        }
        if constexpr (std::is_integral_v<Number>) {
            text = std::to_string(value); // CLI11 would read a leading zero as octal.
        }
        return {};
    };
    return {check, ""};
}

} // namespace cli
