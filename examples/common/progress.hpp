#pragma once

#include <weft/series.hpp>

#include <chrono>
#include <optional>

namespace example {

/// Follows a run step by step: shows how far it has come, and fills a weft::Series if it has a
/// path.
class Progress {
public:
    /// `steps` is 0 if the end is open. `start` is the step at which the run resumes.
    Progress(const std::string& csv_path, const std::vector<std::string>& columns,
             std::size_t steps, std::size_t start = 0);

    void add(std::size_t step, std::initializer_list<double> values);

    [[nodiscard]] double seconds() const;

private:
    std::optional<weft::Series> series_;
    std::size_t steps_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    double next_report_ = 1;
    bool on_terminal_;
};

} // namespace example
