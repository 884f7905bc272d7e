#include "io/state_parts.hpp"
#include "world/guards.hpp"

#include <weft/io/compare.hpp>

namespace weft {

using namespace detail;

std::uint64_t hash(const World& world) {
    Core& core = Core::of(world);
    const StructuralCall call(core, "hash");
    return Encoding::of_world(core, "hash").hash();
}

std::uint64_t detail::hash_component(const World& world, const ComponentType& type) {
    Core& core = Core::of(world);
    const StructuralCall call(core, "hash");
    return Encoding::of_component(core, core.component(type), "hash").hash();
}

std::map<std::string, std::uint64_t> component_hashes(const World& world) {
    Core& core = Core::of(world);
    const StructuralCall call(core, "component_hashes");
    std::map<std::string, std::uint64_t> hashes;
    for (const Component& type : core.registry->all()) {
        hashes[stored_name(type)] += Encoding::of_component(core, type, "component_hashes").hash();
    }
    return hashes;
}

std::optional<Difference> diff(const World& first, const World& second) {
    if (hash(first) == hash(second)) {
        return std::nullopt;
    }
    const WorldCopy a(first);
    const WorldCopy b(second);
    if (a.hash() == b.hash()) { // Another thread has changed one.
        return std::nullopt;
    }
    return StateParts::compare(a, b).value_or(
        Difference{{},
                   "",
                   "the empty tables differ, or which values share an object, or the way that a "
                   "type is stored"});
}

} // namespace weft
