#pragma once

#include <weft/detail/component_mask.hpp>
#include <weft/entity.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {

/// A staged change to one entity.
struct Command {
    enum class Kind : std::uint8_t { attach, detach, remove, set_parent };

    Kind kind;
    ComponentId component{};
    Entity target;
    Entity parent = {};
    std::byte* value = nullptr; ///< To attach. Null for a tag, and once it has been moved out.
};

} // namespace weft::detail
