// Reads the file of a Series, which another program may have saved since.

#include "sim/series_file.hpp"

#include "support/csv.hpp"
#include "support/utf8.hpp"

#include <weft/error.hpp>

#include <fstream>
#include <locale>
#include <optional>
#include <sstream>

namespace weft::detail {
namespace {

/// No name of a column and no number has a comma or a quote in it.
std::vector<std::string_view> cells_of(std::string_view line) {
    std::vector<std::string_view> cells;
    for (std::size_t begin = 0; begin <= line.size();) {
        const std::size_t end = std::min(line.find(',', begin), line.size());
        cells.push_back(line.substr(begin, end - begin));
        begin = end + 1;
    }
    return cells;
}

std::string_view trimmed(std::string_view cell) {
    constexpr std::string_view padding = " \t\"";
    cell.remove_prefix(std::min(cell.size(), cell.find_first_not_of(padding)));
    return cell.substr(0, cell.find_last_not_of(padding) + 1);
}

bool is_blank(std::string_view line) {
    return line.find_first_not_of(" \t\",") == std::string_view::npos;
}

/// R and NumPy write a step as 1e+05, or as 3.000e+00.
std::optional<std::int64_t> step_of(std::string_view cell) {
    std::int64_t step = 0;
    const char* const end = cell.data() + cell.size();
    if (const auto read = std::from_chars(cell.data(), end, step);
        read.ec == std::errc{} && read.ptr == end) {
        return step;
    }
    std::istringstream text{std::string(cell)};
    text.imbue(std::locale::classic());
    double real = 0;
    const bool is_whole =
        is_decimal(cell) && text >> real && real == std::floor(real) && std::abs(real) <= 0x1p53;
    return is_whole ? std::optional(static_cast<std::int64_t>(real)) : std::nullopt;
}

/// Empty if the line names these columns.
std::string why_not_heading(std::string_view line, const std::vector<std::string>& columns) {
    if (line.starts_with("# ") && !columns[0].starts_with("# ")) { // As NumPy writes it.
        line.remove_prefix(2);
    }
    const auto names = [](std::string_view cell, const std::string& column) {
        return trimmed(cell) == trimmed(column) ||
               trimmed(cell) == trimmed(without_formulas(column));
    };
    std::vector<std::string_view> cells = cells_of(line);
    while (cells.size() > columns.size() && trimmed(cells.back()).empty()) {
        cells.pop_back();
    }
    if (std::ranges::equal(cells, columns, names)) {
        return "";
    }
    if (!is_utf8(line) || line.find('\0') != std::string_view::npos) {
        return "it is not in UTF-8";
    }
    if (cells.size() == 1 && line.find_first_of(";\t") != std::string_view::npos) {
        return "its cells are not separated by commas";
    }
    std::string heading;
    for (const std::string& name : columns) {
        heading += (heading.empty() ? "" : ",") + name;
    }
    return "its first line is not '" + heading + "'";
}

} // namespace

KeptLines read_kept_lines(const std::filesystem::path& path,
                          const std::vector<std::string>& columns, std::int64_t first_step) {
    const auto refuse = [&](const std::string& cause) {
        throw Error("weft: a Series cannot continue " + to_utf8(path) + ": " + cause);
    };
    std::ifstream file(path, std::ios::binary);
    if (!file) {
        refuse(std::generic_category().message(errno));
    }
    const std::string contents(std::istreambuf_iterator<char>(file), {});
    const std::string_view text = contents;

    KeptLines kept;
    Spacing spacing;
    bool has_later = false;
    std::size_t number = 0;
    for (std::size_t begin = text.starts_with("\xef\xbb\xbf") ? 3 : 0, next = 0;
         begin < text.size(); begin = next) {
        const std::size_t end = std::min(text.find_first_of("\r\n", begin), text.size());
        const std::string_view line = text.substr(begin, end - begin);
        next = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
        const std::string place = "line " + std::to_string(++number);
        if (is_blank(line)) {
            continue;
        }
        if (kept.length == 0) {
            if (const std::string cause = why_not_heading(line, columns); !cause.empty()) {
                refuse(cause);
            }
            kept.length = end;
            kept.line_end = end < text.size() ? text.substr(end, next - end) : "\n";
            continue;
        }

        const std::vector<std::string_view> cells = cells_of(line);
        if (end == text.size() && cells.size() == 1 && columns.size() > 1) {
            break; // A kill has cut it short within its step.
        }
        const std::optional<std::int64_t> step = step_of(trimmed(cells[0]));
        if (!step) {
            refuse(place + " does not start with a step");
        } else if (*step >= first_step) {
            has_later = true;
        } else if (has_later || !spacing.add(*step)) {
            refuse("step " + std::to_string(*step) + " in " + place +
                   " is out of order; sort the file by its first column");
        } else if (cells.size() < columns.size()) {
            refuse(place + " lacks values");
        } else {
            kept.length = end;
            ++kept.rows;
        }
    }
    if (kept.length == 0) {
        refuse("it is empty");
    }
    if (!has_later && spacing.has_gap_before(first_step)) {
        refuse("it ends at step " + std::to_string(spacing.last()) + ", so steps before " +
               std::to_string(first_step) + " would be missing");
    }
    return kept;
}

} // namespace weft::detail
