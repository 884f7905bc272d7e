#include "world/guards.hpp"
#include "world/structure/reshaping.hpp"

#include <weft/get_or_create.hpp>

namespace weft::detail {

std::byte* get_or_attach(World& world, Entity entity, const ComponentType& type, Value value) {
    Core& core = Core::of(world);
    const StructuralCall call(core, "get_or_create");
    if (const Component& component = core.component(type);
        core.storage.find(entity, component) == nullptr) {
        attach_to_entity(core, entity, component, value);
    }
    return find_claimed(core, entity, {.type = &type, .writes = true, .required = true});
}

} // namespace weft::detail
