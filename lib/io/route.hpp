#pragma once

#include "io/manifest.hpp"

#include <weft/io/conversions.hpp>

namespace weft::detail {

/// What becomes of one stored type.
struct Route {
    const Component* target = nullptr; ///< Null if it is dropped.
    const Conversion* conversion = nullptr;
};

/// `noun` is "component" or "resource". Throws Error, with no prefix, if it can go nowhere.
Route route_for(const StoredType& stored, const Registry& registry, const char* noun,
                const std::vector<Conversion>& conversions);

} // namespace weft::detail
