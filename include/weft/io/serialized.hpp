#pragma once

#include <weft/detail/io/archives.hpp>
#include <weft/entity.hpp>
#include <weft/stored.hpp>

namespace weft {

/// Through its cereal `serialize` function, or `save` and `load`, which must be templates on the
/// archive. They run on the calling thread, and may call nothing on the world.
inline constexpr detail::Serialized serialized;

/// Lets a `serialize` function take an Entity, with any of cereal's archives.
template <class Archive>
std::uint64_t save_minimal([[maybe_unused]] const Archive& archive, const Entity& entity) {
    if constexpr (std::is_same_v<Archive, detail::OutputArchive>) {
        return detail::latest_handle(archive.context->provisional, entity).bits();
    } else {
        return entity.bits();
    }
}

/// \copydoc save_minimal
template <class Archive>
void load_minimal(const Archive& /*archive*/, Entity& entity, const std::uint64_t& bits) {
    entity = Entity::from_bits(bits);
}

} // namespace weft
