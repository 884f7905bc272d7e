#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace weft::detail {

/// How many bytes the character at the start of `text` has; 0 if they are not UTF-8.
inline std::size_t utf8_length(std::string_view text) {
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
    return overlong || surrogate || code > 0x10'ffff ? 0 : length;
}

/// A `std::filesystem::path`, for a message. On Windows, `string()` cannot hold every path.
template <class Path>
std::string to_utf8(const Path& path) {
    const std::u8string text = path.u8string();
    return {text.begin(), text.end()};
}

inline bool is_utf8(std::string_view text) {
    while (!text.empty() && utf8_length(text) > 0) {
        text.remove_prefix(utf8_length(text));
    }
    return text.empty();
}

} // namespace weft::detail
