#pragma once

#include "io/manifest.hpp"

#include <weft/io/conversions.hpp>

namespace weft::detail {

/// What becomes of one stored type.
struct TypeMapping {
    /// The target's values, from a section of the stored type. Throws Error, with no prefix, if the
    /// bytes do not fit.
    [[nodiscard]] Values decode(const StoredType& stored, std::span<const std::byte> section,
                                std::size_t count) const;

    const Component* target = nullptr; ///< Null if it is dropped.
    const Conversion* conversion = nullptr;
    bool is_resource = false;
};

/// Throws Error, with no prefix, if it can go nowhere.
TypeMapping mapping_for(const StoredType& stored, const Registry& registry,
                        const std::vector<Conversion>& conversions);

} // namespace weft::detail
