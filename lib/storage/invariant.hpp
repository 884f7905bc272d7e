#pragma once

#include <weft/error.hpp>

#include <string>

namespace weft::detail {

/// For validators: throws Error unless `holds`.
inline void require_invariant(bool holds, const char* invariant) {
    if (!holds) {
        throw Error(std::string("weft: the world is corrupt; it should hold that ") + invariant);
    }
}

} // namespace weft::detail
