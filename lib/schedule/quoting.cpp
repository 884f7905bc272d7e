#include "schedule/quoting.hpp"

namespace weft::detail {

namespace {

constexpr std::string_view replacement = "\xef\xbf\xbd";

/// How many bytes the character at the start of `text` has; 0 if they are not UTF-8.
std::size_t character_length(std::string_view text) {
    const auto byte = [&](std::size_t i) -> char32_t {
        return static_cast<unsigned char>(text[i]);
    };
    if (byte(0) < 0x80) {
        return 1;
    }
    const std::size_t length = byte(0) >= 0xf0 ? 4 : byte(0) >= 0xe0 ? 3 : 2;
    if (byte(0) < 0xc2 || byte(0) > 0xf4 || text.size() < length) {
        return 0;
    }
    char32_t code = byte(0) & (0x7fU >> length);
    for (std::size_t i = 1; i < length; ++i) {
        if (byte(i) >> 6 != 2) {
            return 0;
        }
        code = code << 6 | (byte(i) & 0x3f);
    }
    const bool overlong = code < (length == 4 ? 0x1'0000U : length == 3 ? 0x800U : 0x80U);
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    // The last two would make the XML that Graphviz writes ill-formed.
    return overlong || surrogate || code > 0x10'ffff || code == 0xfffe || code == 0xffff ? 0
                                                                                         : length;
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
