#include "schedule/quoting.hpp"

#include "support/utf8.hpp"

namespace weft::detail {

namespace {

constexpr std::string_view replacement = "\xef\xbf\xbd";

/// As `utf8_length`, but 0 for U+FFFE and U+FFFF, which would make Graphviz's XML ill-formed.
std::size_t character_length(std::string_view text) {
    const bool spoils_xml = text.starts_with("\xef\xbf\xbe") || text.starts_with("\xef\xbf\xbf");
    return spoils_xml ? 0 : utf8_length(text);
}

/// `escape` is given each ASCII character other than a quote or backslash.
template <class Escape>
std::string quoted(std::string_view text, std::size_t longest, Escape escape) {
    std::string out = "\"";
    while (!text.empty() && out.size() < longest) {
        const std::size_t length = character_length(text);
        if (length != 1) {
            out += length == 0 ? replacement : text.substr(0, length);
        } else if (text[0] == '"' || text[0] == '\\') {
            out += {'\\', text[0]};
        } else {
            out += escape(text[0]);
        }
        text.remove_prefix(length == 0 ? 1 : length);
    }
    return out + (text.empty() ? "\"" : "...\"");
}

} // namespace

std::string json_string(std::string_view text) {
    return quoted(text, std::string::npos, [](char c) -> std::string {
        constexpr std::string_view digits = "0123456789abcdef";
        const auto code = static_cast<unsigned char>(c);
        return c >= ' ' ? std::string{c}
                        : std::string("\\u00") + digits[code / 16] + digits[code % 16];
    });
}

std::string dot_string(std::string_view text) {
    // Graphviz fails on a very wide label, and decodes HTML entities in any.
    return quoted(text, 1000, [](char c) -> std::string {
        return c == '\n'  ? "\\n"
               : c == '&' ? "&amp;"
               : c < ' '  ? std::string(replacement)
                          : std::string{c};
    });
}

} // namespace weft::detail
