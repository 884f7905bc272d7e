#pragma once

// Any bytes as a quoted string. What is not UTF-8 becomes U+FFFD.

#include <string>
#include <string_view>

namespace weft::detail {

std::string json_string(std::string_view text);

/// For a label. Control characters other than a line break become U+FFFD too, and the text
/// is cut after about 1,000 bytes.
std::string dot_string(std::string_view text);

} // namespace weft::detail
