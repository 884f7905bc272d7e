#pragma once

// The bits of an Entity:
//
//   real         0 | generation: 31, from 1 | slot: 32
//   provisional  1 | serial: 63
//
// A provisional handle reads as a generation that no slot ever reaches, so it is dead to the
// entity index without a test of its own. So is null, whose generation is 0.

#include <weft/detail/directory.hpp>

#include <cstdint>
#include <string>

namespace weft::detail {

/// Numbers the entities staged in a world. One is never used twice.
enum class Serial : std::uint64_t {};

constexpr Entity make_handle(Slot slot, Generation generation) {
    return Entity::from_bits(static_cast<std::uint64_t>(generation) << 32 |
                             static_cast<std::uint64_t>(slot));
}
constexpr Generation next(Generation generation) {
    return static_cast<Generation>(static_cast<std::uint32_t>(generation) + 1);
}

inline constexpr std::uint64_t provisional_bit = std::uint64_t{1} << 63;

/// No world stages this many entities, so a stored serial above it is not real.
inline constexpr Serial highest_serial{std::uint64_t{1} << 62};

constexpr Serial operator+(Serial serial, std::size_t offset) {
    return static_cast<Serial>(static_cast<std::uint64_t>(serial) + offset);
}
constexpr Entity make_provisional(Serial serial) {
    return Entity::from_bits(provisional_bit | static_cast<std::uint64_t>(serial));
}
constexpr bool is_provisional(Entity entity) {
    return (entity.bits() & provisional_bit) != 0;
}
constexpr Serial serial_of(Entity provisional) {
    return static_cast<Serial>(provisional.bits() & ~provisional_bit);
}

/// "7v2" is the second entity to use slot 7.
inline std::string text_of(Entity entity) {
    if (is_provisional(entity)) {
        return "provisional " + std::to_string(static_cast<std::uint64_t>(serial_of(entity)));
    }
    return entity ? std::to_string(static_cast<std::uint32_t>(slot_of(entity))) + "v" +
                        std::to_string(static_cast<std::uint32_t>(generation_of(entity)))
                  : "null";
}

/// For messages.
inline std::string name_of(Entity entity) {
    if (is_provisional(entity)) {
        return "a provisional entity (resolve it after insert_all)";
    }
    return entity ? "entity " + text_of(entity) : "the null entity";
}

} // namespace weft::detail
