#include "world/core.hpp"

#include <ostream>

// Each writes one string, so that a stream's width applies to the whole, and its base to nothing.

namespace weft {

using namespace detail;

std::ostream& operator<<(std::ostream& out, Entity entity) {
    return out << text_of(entity);
}

std::ostream& operator<<(std::ostream& out, const Key& key) {
    std::string ids;
    Core::mask_of(key).for_each(
        [&](ComponentId id) { ids += (ids.empty() ? "" : ", ") + std::to_string(index(id)); });
    return out << "Key{" + ids + '}';
}

std::string type_names(const World& world, const Key& key) {
    const Core& core = Core::of(world);
    return core.registry->names(core.own_mask(key, "type_names"));
}

std::ostream& operator<<(std::ostream& out, const IdSet& ids) {
    constexpr std::size_t most_shown = 16;
    std::string members;
    std::size_t count = 0;
    for (const Entity entity : ids) {
        if (count++ < most_shown) {
            members += (members.empty() ? "" : ", ") + text_of(entity);
        }
    }
    if (count > most_shown) {
        members += ", and " + std::to_string(count - most_shown) + " more";
    }
    return out << '{' + members + '}';
}

std::ostream& operator<<(std::ostream& out, const Stats& stats) {
    return out << "entities=" + std::to_string(stats.entities) +
                      " tables=" + std::to_string(stats.tables) +
                      " bytes=" + std::to_string(stats.bytes);
}

} // namespace weft
