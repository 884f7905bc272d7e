// One value, or one entity, as JSON.

#include "dynamic/by_name.hpp"
#include "support/nearest_word.hpp"
#include "world/guards.hpp"
#include "json/value_reading.hpp"
#include "json/value_writing.hpp"

#include <weft/json.hpp>

#include <charconv>

namespace weft::json {

namespace {

using detail::ByName;
using detail::JsonNode;

/// `old` is null unless the JSON is a patch.
dynamic::Value read_value(const dynamic::Type& type, const dynamic::Value* old, JsonNode json,
                          const HandleFor& handle_for) {
    if (old == nullptr) {
        detail::require_default(ByName::type_of(type), json);
    }
    dynamic::Value value = old != nullptr ? *old : dynamic::Value(type);
    detail::read_json(ByName::owned(value), old != nullptr ? ByName::owned(*old).data() : nullptr,
                      json, [&](JsonNode name) {
                          const Entity handle = handle_for(name.string());
                          if (!handle) {
                              name.refuse("no entity is called " +
                                          detail::in_quotes(name.string()));
                          }
                          return handle;
                      });
    return value;
}

} // namespace

std::string name_of(Entity entity) {
    return detail::text_of(entity);
}

Entity handle_named(std::string_view name) {
    std::uint32_t slot = 0;
    std::uint32_t generation = 0;
    const std::size_t mark = std::min(name.find('v'), name.size());
    std::from_chars(name.data(), name.data() + mark, slot);
    std::from_chars(name.data() + std::min(mark + 1, name.size()), name.data() + name.size(),
                    generation);
    const Entity handle = Entity::from_bits(std::uint64_t{generation} << 32 | slot);
    return generation > 0 && name_of(handle) == name ? handle : Entity{};
}

std::string text_of(const dynamic::Value& value, const NameFor& name_for) {
    std::string text;
    detail::append_json(text, ByName::type_of(value.type()), ByName::owned(value).data(), name_for);
    return text;
}

dynamic::Value value_of(const dynamic::Type& type, std::string_view text,
                        const HandleFor& handle_for) {
    return read_value(type, nullptr, detail::JsonDocument(text, "the value").root(), handle_for);
}

dynamic::Value patched(const dynamic::Value& value, std::string_view patch,
                       const HandleFor& handle_for) {
    return read_value(value.type(), &value, detail::JsonDocument(patch, "the patch").root(),
                      handle_for);
}

std::string get(const World& world, Entity entity, const NameFor& name_for) {
    detail::Core& core = detail::Core::of(world);
    detail::WideAccess reach;
    for (const detail::Component& type : core.registry->all()) {
        reach.components.reads.add(type.id);
    }
    const detail::ReadingCall call(core, "json::get", reach);
    const detail::Location* const at = core.storage().entities.find(core.real(entity));
    if (at == nullptr) {
        throw Error("weft: cannot write " + detail::name_of(entity) + " as JSON: it is dead");
    }
    const detail::Table& table = core.storage().tables[at->table];
    const auto name = [&](Entity handle) {
        return name_for(latest_handle(&core.provisional_map, handle));
    };
    std::string text = "{";
    table.mask_at(at->row).for_each([&](detail::ComponentId id) {
        const detail::Component& type = (*core.registry)[id];
        detail::append_key(text, type.stored_name);
        if (type.is_tag() || (!type.is_stored() && !is_visible(type))) {
            text += "{}";
        } else {
            append_json(text, type, table.place(type, at->row), name, 1);
        }
    });
    return text + '}';
}

void set(World& world, Entity entity, std::string_view patch, const HandleFor& handle_for) {
    const detail::Core& core = detail::Core::of(world);
    const detail::JsonDocument document(patch, "the patch");
    world.edit([&](World& /*same*/) {
        if (!world.alive(entity)) {
            throw Error("weft: cannot patch " + detail::name_of(entity) + ": it is dead");
        }
        std::vector<dynamic::Value> attached;
        std::vector<dynamic::Type> detached;
        document.root().for_each_key("a patch", [&](JsonNode key, JsonNode json) {
            const dynamic::Type type = ByName::make_type(core, dynamic::Role::component,
                                                         type_for_key(*core.registry, key));
            const bool is_empty = json.type() == detail::JsonType::object && json.size() == 0;
            if (json.is_null()) {
                detached.push_back(type);
            } else if (const bool has_it = dynamic::has(world, entity, type);
                       !has_it || (!is_empty && !type.is_copyable())) {
                attached.push_back(read_value(type, nullptr, json, handle_for));
            } else if (!is_empty) {
                const dynamic::Value old = dynamic::get(world, entity, type);
                attached.push_back(read_value(type, &old, json, handle_for));
            }
        });
        dynamic::attach(world, entity, std::move(attached));
        dynamic::detach(world, entity, detached);
    });
}

} // namespace weft::json
