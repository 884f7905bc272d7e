#include "support/utf8.hpp"

#include <weft/series.hpp>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <fstream>

namespace weft {

namespace {

std::string heading_of(const std::vector<std::string>& columns) {
    if (columns.empty()) {
        throw Error("weft: a Series needs a name for its first column, the step");
    }
    std::string heading;
    for (const std::string& name : columns) {
        if (name.empty() || std::ranges::count(columns, name) > 1 ||
            name.find_first_of(",\"\r\n") != std::string::npos) {
            throw Error("weft: a Series cannot have the column '" + name +
                        "'; give each a name of its own, with no comma, quote or line break");
        }
        heading += (heading.empty() ? "" : ",") + name;
    }
    return heading;
}

/// The length of the heading and of the whole lines before `first_step`; 0 if there is no heading.
std::uintmax_t length_to_keep(const std::filesystem::path& path, const std::string& heading,
                              std::uint64_t first_step) {
    const auto refusal = [&](const std::string& cause) {
        return Error("weft: a Series cannot continue " + detail::to_utf8(path) + ": " + cause);
    };
    std::ifstream file(path, std::ios::binary);
    if (!file) {
        throw refusal(std::generic_category().message(errno));
    }
    std::uintmax_t length = 0;
    std::string line;
    for (std::size_t number = 1; std::getline(file, line); ++number) {
        if (number == 1 && line != heading && line != heading + '\r') {
            throw refusal("its first line is not '" + heading + "'");
        }
        if (file.eof()) { // A kill has cut it short.
            break;
        }
        std::uint64_t step = 0;
        const std::errc error = std::from_chars(line.data(), line.data() + line.size(), step).ec;
        if (number > 1 && error != std::errc{}) {
            throw refusal("line " + std::to_string(number) + " does not start with a step");
        }
        if (number > 1 && step >= first_step) {
            break;
        }
        length += line.size() + 1;
    }
    return length;
}

} // namespace

Series::Series(std::filesystem::path path, const std::vector<std::string>& columns,
               std::uint64_t first_step)
    : path_(std::move(path)), values_(columns.size() - 1), next_step_(first_step) {
    const std::string heading = heading_of(columns);
    std::error_code error;
    const std::uintmax_t kept = first_step > 0 && std::filesystem::is_regular_file(path_, error)
                                    ? length_to_keep(path_, heading, first_step)
                                    : 0;
    if (kept > 0) {
        if (std::filesystem::resize_file(path_, kept, error); error) {
            throw Error("weft: cannot write " + detail::to_utf8(path_) + ": " + error.message());
        }
    }
    file_ = std::make_unique<std::ofstream>(
        path_, std::ios::binary | (kept > 0 ? std::ios::app : std::ios::trunc));
    write(kept > 0 ? "" : heading + '\n');
}

Series::Series(Series&& other) noexcept = default;
Series& Series::operator=(Series&& other) noexcept = default;
Series::~Series() = default;

/// Counts are written in full, and not as 1e+06.
std::string Series::text_of(double value) {
    std::array<char, 32> text{};
    const bool is_whole = std::abs(value) < 1e15 && value == std::floor(value);
    const auto format = is_whole ? std::chars_format::fixed : std::chars_format::general;
    char* const end = std::to_chars(text.data(), text.data() + text.size(), value, format).ptr;
    return std::isnan(value) ? "nan" : std::string(text.data(), end);
}

void Series::add(detail::SeriesStep step, std::span<const double> values) {
    std::string text;
    for (const double value : values) {
        text += ',' + text_of(value);
    }
    add_line(step.number, values.size(), text);
}

void Series::add_line(std::uint64_t step, std::size_t values, const std::string& text) {
    if (file_ == nullptr) {
        throw Error("weft: this Series has been moved from");
    }
    if (values != values_) {
        throw Error("weft: a Series with " + std::to_string(values_) +
                    " columns after the step was given " + std::to_string(values) + " values");
    }
    if (step < next_step_) {
        throw Error("weft: a Series takes step " + std::to_string(next_step_) +
                    " or a later one next, not " + std::to_string(step) +
                    "; to go back, make a new one that starts there");
    }
    write(std::to_string(step) + text + '\n');
    next_step_ = step + 1;
}

void Series::write(const std::string& text) const {
    if (!(*file_ << text << std::flush)) {
        throw Error("weft: cannot write " + detail::to_utf8(path_) + ": " +
                    std::generic_category().message(errno));
    }
}

} // namespace weft
