#pragma once

#include <weft/detail/component_mask.hpp>
#include <weft/entity.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {

/// Orders the commands of different threads; see inbox.hpp.
enum class Ticket : std::uint64_t { none };

/// A staged change to one entity.
struct Command {
    enum class Kind : std::uint8_t { attach, detach, remove, set_parent };

    Kind kind;
    ComponentId component{};
    std::uint32_t ticket = 0; ///< Its low half. Unused if the segment has a ticket.
    Entity target;
    Entity parent = {};
    std::byte* value = nullptr; ///< To attach. Null for a tag, and once it has been moved out.
};

} // namespace weft::detail
