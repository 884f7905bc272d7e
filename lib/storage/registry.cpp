#include "storage/registry.hpp"

#include "storage/type_name.hpp"

#include <weft/error.hpp>
#include <weft/ghost.hpp>

#include <bit>
#include <set>

namespace weft::detail {

namespace {

void check_names(const Blueprint& blueprint) {
    std::set<std::string_view> taken;
    for (const auto& [type, name, codec] : blueprint.components) {
        if (name && name->empty()) {
            throw Error("weft: the name given to " + type_name(*type) + " is empty");
        }
        if (name && !taken.insert(*name).second) {
            throw Error("weft: the name \"" + *name + "\" given to " + type_name(*type) +
                        " already belongs to another type");
        }
    }
}

} // namespace

Registry::Registry(const Blueprint& blueprint, const char* registrar)
    : by_address_(
          std::bit_ceil(4 * (blueprint.components.size() + blueprint.manual_cleanup.size() + 1))),
      bucket_mask_(by_address_.size() - 1), tracks_any_(!blueprint.tracked.empty()),
      registrar_(registrar) {
    check_names(blueprint);
    for (const Registration& registration : blueprint.components) {
        add(registration);
    }
    for (const ComponentType* type : blueprint.manual_cleanup) {
        if (find_by_name(*type) == nullptr) {
            add({type,
                 std::nullopt,
                 {type->size == 0 ? Keeping::tag : Keeping::unstated, type->move == nullptr}});
        }
        components_[index(id_of(*type))].destroy = nullptr;
    }
    tracked_ = mask_of(blueprint.tracked);
    tracked_.for_each([&](ComponentId id) { components_[index(id)].tracked = true; });
    if (const Bucket* const ghost = find_by_name(component_type<Ghost>)) {
        ghost_ = ghost->id;
    }
}

void Registry::add(const Registration& registration) {
    const ComponentType& type = *registration.type;
    const std::string name =
        registration.name ? *registration.name + " (" + type_name(type) + ")" : type_name(type);
    if (find_by_name(type) != nullptr) {
        throw Error("weft: " + name + " is registered twice");
    }
    if (size() == max_types) {
        throw Error("weft: cannot register " + name + ": a world holds at most " +
                    std::to_string(max_types) + " types");
    }
    const Bucket bucket{&type, static_cast<ComponentId>(size())};
    components_.push_back(
        {type, bucket.id, false, name, registration.name.value_or(""), registration.codec});
    by_address_[bucket_for(type)] = bucket;
    by_name_.emplace(type.info->name(), bucket);
}

const Registry::Bucket* Registry::find_by_name(const ComponentType& type) const {
    for (auto [at, end] = by_name_.equal_range(type.info->name()); at != end; ++at) {
        if (same_type(*at->second.type, type)) {
            return &at->second;
        }
    }
    return nullptr;
}

ComponentId Registry::id_by_name(const ComponentType& type) const {
    const Bucket* bucket = find_by_name(type);
    if (bucket == nullptr) {
        throw Error("weft: " + type_name(type) + " is not registered in this world; add ." +
                    registrar_ + "<" + type_name(type) + ">() to its Builder");
    }
    if (bucket->type->size != type.size || bucket->type->alignment != type.alignment) {
        throw Error("weft: " + type_name(type) + " has another size or alignment here than where " +
                    "it was registered; rebuild both from one definition");
    }
    return bucket->id;
}

ComponentMask Registry::mask_of(ComponentTypes types) const {
    ComponentMask mask;
    for (const ComponentType* type : types) {
        mask.add(id_of(*type));
    }
    return mask;
}

std::string Registry::names(const ComponentMask& mask) const {
    std::string list;
    mask.for_each([&](ComponentId id) { list += (list.empty() ? "" : ", ") + (*this)[id].name; });
    return list.empty() ? "no components" : list;
}

} // namespace weft::detail
