#pragma once

// The cells of the CSV files that exports and a Series write.

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>
#include <string_view>

namespace weft::detail {

/// It reads back exactly. Counts are written in full, and not as 1e+06.
inline std::string csv_number(double value) {
    std::array<char, 32> text{};
    char* const end =
        std::abs(value) < 1e15 && value == std::floor(value)
            ? std::to_chars(text.data(), &text.back(), value, std::chars_format::fixed).ptr
            : std::to_chars(text.data(), &text.back(), value).ptr;
    return std::isnan(value) ? "nan" : std::string(text.data(), end);
}

/// Whether the text is only a number, such as "-1.5" or "+2e-3".
inline bool is_decimal(std::string_view text) {
    const auto skip = [&](std::string_view letters, std::size_t most) {
        const std::size_t count = std::min({text.find_first_not_of(letters), text.size(), most});
        text.remove_prefix(count);
        return count;
    };
    constexpr std::string_view digits = "0123456789";
    skip("+-", 1);
    const std::size_t whole = skip(digits, text.size());
    skip(".", 1);
    if (whole + skip(digits, text.size()) == 0) {
        return false;
    }
    if (skip("eE", 1) > 0) {
        skip("+-", 1);
        return skip(digits, text.size()) > 0 && text.empty();
    }
    return text.empty();
}

/// Whether a spreadsheet would take a cell that starts with this text for a formula.
inline bool starts_formula(std::string_view text) {
    // The last four are the full-width forms of the first.
    constexpr std::array<std::string_view, 8> signs{
        "=", "+", "-", "@", "\xef\xbc\x9d", "\xef\xbc\x8b", "\xef\xbc\x8d", "\xef\xbc\xa0"};
    text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \"")));
    return std::ranges::any_of(signs,
                               [&](std::string_view sign) { return text.starts_with(sign); });
}

/// With an apostrophe before each formula. A spreadsheet that splits at semicolons or tabs sees no
/// quotes around the text, so for it each of those, and each line break, starts a cell.
inline std::string without_formulas(std::string_view text) {
    constexpr std::string_view cell_breaks = ";\t\r\n";
    const std::string_view start =
        text.substr(std::min(text.size(), text.find_first_not_of(" \t\r\n")));
    const bool guards_start =
        text.starts_with('\t') || text.starts_with('\r') ||
        (!start.starts_with('"') && starts_formula(start) && !is_decimal(start));
    std::string out = guards_start ? "'" : "";
    for (std::size_t i = 0; i < text.size(); ++i) {
        out += text[i];
        if (cell_breaks.find(text[i]) != std::string_view::npos &&
            starts_formula(text.substr(i + 1))) {
            out += '\'';
        }
    }
    return out;
}

enum class Quotes : bool { always, if_needed };

inline std::string csv_text(std::string_view text, Quotes quotes) {
    std::string guarded = without_formulas(text);
    if (quotes == Quotes::if_needed && guarded.find_first_of(",\"\r\n") == std::string::npos) {
        return guarded;
    }
    std::string out = "\"";
    for (const char letter : guarded) {
        out.append(letter == '"' ? 2 : 1, letter);
    }
    return out + '"';
}

} // namespace weft::detail
