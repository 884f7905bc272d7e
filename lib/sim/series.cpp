#include "sim/series_file.hpp"
#include "support/csv.hpp"
#include "support/utf8.hpp"

#include <weft/series.hpp>

#include <cerrno>
#include <fstream>
#include <set>

namespace weft {
namespace {

void check_columns(const std::vector<std::string>& columns) {
    if (columns.empty()) {
        throw Error("weft: a Series needs a name for its first column, the step");
    }
    for (std::set<std::string_view> seen{""}; const std::string& name : columns) {
        if (!seen.insert(name).second || name.find_first_of(",\"\r\n") != std::string::npos) {
            throw Error("weft: a Series cannot have the column '" + name +
                        "'; give each a name of its own, with no comma, quote or line break");
        }
    }
}

[[noreturn]] void refuse_write(const std::filesystem::path& path, std::error_code cause) {
    throw Error("weft: cannot write " + detail::to_utf8(path) + ": " + cause.message());
}

/// With no buffer, which would keep a refused line and write it later.
void open_unbuffered(std::ofstream& file, const std::filesystem::path& path,
                     std::ios::openmode mode) {
    file.rdbuf()->pubsetbuf(nullptr, 0);
    file.open(path, std::ios::binary | mode);
    if (!file) {
        refuse_write(path, {errno, std::generic_category()});
    }
}

} // namespace

void detail::throw_step_too_large(std::uint64_t step) {
    throw Error("weft: a Series cannot have the step " + std::to_string(step) +
                "; for a negative one, use a signed type");
}

Series::Series(std::filesystem::path path, const std::vector<std::string>& columns)
    : path_(std::move(path)), file_(std::make_unique<std::ofstream>()),
      values_(columns.size() - 1) {
    check_columns(columns);
    start(columns);
}

Series::Series(std::filesystem::path path, const std::vector<std::string>& columns,
               detail::SeriesStep first_step)
    : path_(std::move(path)), file_(std::make_unique<std::ofstream>()), values_(columns.size() - 1),
      first_step_(first_step.number) {
    check_columns(columns);
    std::optional<detail::KeptLines> kept;
    try {
        if (std::error_code ignored;
            !std::filesystem::is_other(path_, ignored)) { // Such as a pipe.
            kept = detail::read_kept_lines(path_, columns, first_step_);
        }
    } catch (const Error&) {
        if (first_step_ > 0) {
            throw;
        }
    }
    if (!kept || (first_step_ <= 0 && kept->rows == 0)) {
        start(columns);
        return;
    }
    line_end_ = kept->line_end;
    length_ = kept->length;
    write("");
}

Series::Series(Series&& other) noexcept = default;
Series& Series::operator=(Series&& other) noexcept = default;
Series::~Series() = default;

void Series::start(const std::vector<std::string>& columns) {
    std::string heading;
    for (const std::string& name : columns) {
        heading += (heading.empty() ? "" : ",") + detail::csv_text(name, detail::Quotes::if_needed);
    }
    open_unbuffered(*file_, path_, std::ios::trunc);
    write(heading);
}

std::string Series::text_of(double value) {
    return detail::csv_number(value);
}

void Series::add(detail::SeriesStep step, std::span<const double> values) {
    std::string text;
    for (const double value : values) {
        text += ',' + text_of(value);
    }
    add_line(step.number, values.size(), text);
}

void Series::add_line(std::int64_t step, std::size_t values, const std::string& text) {
    if (file_ == nullptr) {
        throw Error("weft: this Series has been moved from");
    }
    if (values != values_) {
        throw Error("weft: a Series with " + std::to_string(values_) +
                    " columns after the step was given " + std::to_string(values) + " values");
    }
    if (last_step_ ? step <= *last_step_ : step < first_step_) {
        throw Error("weft: a Series takes " +
                    (last_step_ ? "a step after " + std::to_string(*last_step_)
                                : "step " + std::to_string(first_step_) + " or a later one") +
                    " next, not " + std::to_string(step) +
                    "; to go back, make a new one that starts there");
    }
    write(std::to_string(step) + text);
    last_step_ = step;
}

/// Ends the line too. The file is closed after a failure, and then cut back to its whole lines.
void Series::write(const std::string& text) {
    const auto cut_back = [&] {
        std::error_code error;
        if (std::filesystem::is_regular_file(path_, error)) {
            std::filesystem::resize_file(path_, length_, error);
        }
        return error;
    };
    if (!file_->is_open()) {
        if (const std::error_code error = cut_back()) {
            refuse_write(path_, error);
        }
        *file_ = std::ofstream();
        open_unbuffered(*file_, path_, std::ios::app);
    }
    const std::string line = text + line_end_;
    if (!file_->write(line.data(), std::ssize(line)).flush()) {
        const std::error_code cause(errno, std::generic_category());
        file_->close();
        static_cast<void>(cut_back()); // The next write tries again, and reports a failure.
        refuse_write(path_, cause);
    }
    length_ += line.size();
}

} // namespace weft
