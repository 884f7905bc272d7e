#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace weft::detail {

/// Follows the steps that are kept.
class Spacing {
public:
    /// Returns false unless the step is later than the last.
    bool add(std::int64_t step) {
        if (last_ && step <= *last_) {
            return false;
        }
        if (last_) {
            is_even_ &= stride_ == 0 || stride_ == distance_to(step);
            stride_ = distance_to(step);
        }
        last_ = step;
        return true;
    }

    /// Whether evenly spaced steps would have another before this one.
    [[nodiscard]] bool has_gap_before(std::int64_t step) const {
        return is_even_ && stride_ > 0 && distance_to(step) > stride_;
    }

    [[nodiscard]] std::int64_t last() const { return *last_; }

private:
    [[nodiscard]] std::uint64_t distance_to(std::int64_t step) const {
        return static_cast<std::uint64_t>(step) - static_cast<std::uint64_t>(*last_);
    }

    std::optional<std::int64_t> last_;
    std::uint64_t stride_ = 0;
    bool is_even_ = true;
};

/// The part of a Series' file that a run keeps when it resumes.
struct KeptLines {
    std::uintmax_t length = 0; ///< Up to the end of the last such line, without its line break.
    std::size_t rows = 0;
    std::string line_end = "\n";
};

/// Throws Error, which names the cause, unless the file can go on from `first_step`.
KeptLines read_kept_lines(const std::filesystem::path& path,
                          const std::vector<std::string>& columns, std::int64_t first_step);

} // namespace weft::detail
