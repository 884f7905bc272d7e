#pragma once

#include "text_file.hpp"

#include <chrono>
#include <initializer_list>
#include <string>

namespace example {

/// Follows a run step by step: writes its time series as CSV, and shows how far it has come.
class Series {
public:
    /// With an empty path it writes no file. `steps` is 0 if the end is open. A run that starts at
    /// a later step than 0 keeps the file's lines for the steps before that.
    Series(const std::string& csv_path, const std::string& heading, std::size_t steps,
           std::size_t start = 0);

    /// A line of the file, which starts with the step's number.
    void add(std::size_t step, std::initializer_list<double> values);

    [[nodiscard]] double seconds() const;

private:
    Series(const std::string& opening, std::size_t steps, const std::string& csv_path);

    TextFile file_;
    std::size_t steps_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    double next_report_ = 1;
    bool on_terminal_;
};

} // namespace example
