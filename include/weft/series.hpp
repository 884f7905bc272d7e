#pragma once

/// \file
/// A time series, written as CSV while a model runs.

#include <weft/error.hpp>

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace weft {

namespace detail {

/// An integer, to which no time converts in silence.
struct SeriesStep {
    template <std::convertible_to<std::uint64_t> Number>
    SeriesStep(Number step) : number(static_cast<std::uint64_t>(step)) {
        static_assert(!std::floating_point<Number>,
                      "weft: the step of a Series is an integer; put the time in another column");
    }

    std::uint64_t number;
};

} // namespace detail

/// A CSV file with a line for each step. Each line reaches the system at once, so a run that is
/// killed loses none. For one thread at a time.
class Series {
public:
    /// The first of the `columns` names the step, an integer. With a `first_step` of 0 the file is
    /// replaced. A run that resumes at a later one keeps the file's lines for the steps before it.
    ///
    /// Throws Error if the system refuses, or for a name that is empty, repeated, or has a comma, a
    /// quote or a line break. Throws too, and leaves the file as it is, if it is to be continued
    /// but has other columns or a line that starts with no step.
    Series(std::filesystem::path path, const std::vector<std::string>& columns,
           std::uint64_t first_step = 0);
    /// The other can then only be assigned to or destroyed.
    Series(Series&& other) noexcept;
    /// \copydoc Series(Series&&)
    Series& operator=(Series&& other) noexcept;
    ~Series();

    /// Adds a line, whose numbers read back exactly. Throws Error unless there is a value for each
    /// column after the first, if the step is before `first_step` or not after the last one, or if
    /// the system refuses.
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

    void add_line(std::uint64_t step, std::size_t values, const std::string& text);
    void write(const std::string& text) const;

    std::filesystem::path path_;
    std::unique_ptr<std::ofstream> file_;
    std::size_t values_;
    std::uint64_t next_step_;
};

} // namespace weft
