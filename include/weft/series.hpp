#pragma once

/// \file
/// A time series, written as CSV while a model runs.

#include <weft/error.hpp>

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <iosfwd>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace weft {

namespace detail {

[[noreturn]] void throw_step_too_large(std::uint64_t step);

/// An integer, to which no time converts in silence.
struct SeriesStep {
    template <std::convertible_to<std::int64_t> Number>
    SeriesStep(Number step) : number(static_cast<std::int64_t>(step)) {
        static_assert(!std::floating_point<Number>,
                      "weft: the step of a Series is an integer; put the time in another column");
        if (std::unsigned_integral<Number> && number < 0) {
            throw_step_too_large(static_cast<std::uint64_t>(step));
        }
    }

    std::int64_t number;
};

} // namespace detail

/// A CSV file with a line for each step. Each line reaches the system at once, so a run that is
/// killed loses none. For one thread at a time.
class Series {
public:
    /// Replaces the file. The first of the `columns` names the step, an integer. Throws Error if
    /// the system refuses, or for a name that is empty, repeated, or has a comma, a quote or a line
    /// break.
    Series(std::filesystem::path path, const std::vector<std::string>& columns);

    /// For a run that resumes at `first_step`: keeps the file's lines for the steps before it. An
    /// editor, a spreadsheet, R or NumPy may have saved the file since. From step 0 or an earlier
    /// one, a file that has no such lines is replaced.
    ///
    /// Also throws Error, and leaves the file as it is, if that is missing, has other columns, has
    /// a line that is not whole, is not in the order of its steps, or ends too early for their
    /// spacing.
    Series(std::filesystem::path path, const std::vector<std::string>& columns,
           detail::SeriesStep first_step);
    /// The other can then only be assigned to or destroyed.
    Series(Series&& other) noexcept;
    /// \copydoc Series(Series&&)
    Series& operator=(Series&& other) noexcept;
    ~Series();

    /// Adds a line, whose numbers read back exactly. Throws Error unless there is a value for each
    /// column after the first, if the step is before `first_step` or not after the last one, or if
    /// the system refuses. The file then has no part of the line, and the call can be made again.
    void add(detail::SeriesStep step, std::span<const double> values);
    /// Adds a line from values in braces.
    void add(detail::SeriesStep step, std::initializer_list<double> values) {
        add(step, std::span(values));
    }
    /// Adds a line from numbers of any types, as in `series.add(step, query.count(), energy)`.
    template <class... Numbers>
        requires(... && std::is_arithmetic_v<Numbers>)
    void add(detail::SeriesStep step, Numbers... values) {
        add_line(step.number, sizeof...(values), (std::string() + ... + (',' + text_of(values))));
    }

private:
    static std::string text_of(double value);
    template <std::integral Integer>
    static std::string text_of(Integer value) {
        return std::to_string(value);
    }

    void add_line(std::int64_t step, std::size_t values, const std::string& text);
    void start(const std::vector<std::string>& columns);
    void write(const std::string& text);

    std::filesystem::path path_;
    std::unique_ptr<std::ofstream> file_;
    std::size_t values_;
    std::int64_t first_step_ = (std::numeric_limits<std::int64_t>::min)();
    std::optional<std::int64_t> last_step_;
    std::string line_end_ = "\n";
    std::uintmax_t length_ = 0; ///< Of its whole lines.
};

} // namespace weft
