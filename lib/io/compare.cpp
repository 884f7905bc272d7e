#include "io/state_parts.hpp"
#include "world/guards.hpp"

#include <weft/io/compare.hpp>

#include <algorithm>

namespace weft::detail {

namespace {

std::optional<std::size_t> first_mismatch(std::span<const std::byte> a,
                                          std::span<const std::byte> b) {
    const auto [at, other] = std::ranges::mismatch(a, b);
    return at != a.end() || other != b.end() ? std::optional<std::size_t>(at - a.begin())
                                             : std::nullopt;
}

Encoding copy_of(Core& core, Encoding::For purpose) {
    const ReadingCall call(core, "diff");
    Encoding encoding = Encoding::of_world(core, "diff", purpose);
    encoding.detach();
    return encoding;
}

} // namespace

std::optional<std::size_t> first_mismatch(const WorldCopy::StoredValue& a,
                                          const WorldCopy::StoredValue& b) {
    const std::optional<std::size_t> at = first_mismatch(a.bytes, b.bytes);
    const bool may_be_false =
        at && a.column != nullptr && a.column->is_serialized() && b.column->is_serialized();
    return may_be_false ? first_mismatch(a.column->alone(a.row), b.column->alone(b.row)) : at;
}

WorldCopy::WorldCopy(const World& world, Encoding::For purpose)
    : types_(Core::of(world).registry), encoding_(copy_of(Core::of(world), purpose)) {
    std::vector<const Component*> types;
    for (const StoredType& type : manifest().components) {
        types.push_back(&*std::ranges::find(types_->all(), type.name, stored_name));
    }
    for (const StoredTable& table : manifest().tables) {
        Location at{static_cast<TableId>(tables_.size()), Row{}};
        auto& [columns, toggled] = tables_.emplace_back();
        for (const auto& [type, values] : table.columns) {
            columns.emplace_back(*types[type], manifest().components[type], values, table.rows());
        }
        for (const auto& [type, bitmap, section] : table.toggled) {
            Members members = list_members(bitmap.bytes());
            ColumnValues values(*types[type], manifest().components[type], section, members.size());
            toggled.push_back({std::move(members), std::move(values)});
        }
        for (const Entity entity : table.handles.items<Entity>()) {
            entities_.push_back(entity);
            rows_[entity] = at;
            at.row = at.row + 1;
        }
    }
    for (const StoredRelation& stored : manifest().relations) {
        const Component& type =
            *std::ranges::find(types_->relations().all(), stored.type.name, stored_name);
        relations_.emplace(
            stored.type.name,
            RelationCopy{&stored, {type, stored.type, stored.values, stored.size()}});
    }
}

WorldCopy::ValuesByName WorldCopy::components_of(Entity entity) const {
    const auto [table, row] = rows_.at(entity);
    ValuesByName values;
    for (const ColumnValues& column : tables_[index(table)].columns) {
        values[column.name()] = {column.at(index(row)), &column, index(row)};
    }
    for (const auto& [members, column] : tables_[index(table)].toggled) {
        if (const auto found = std::ranges::equal_range(members, index(row)); !found.empty()) {
            const auto number = static_cast<std::size_t>(found.begin() - members.begin());
            values[column.name()] = {column.at(number), &column, number};
        }
    }
    return values;
}

WorldCopy::ValuesByName WorldCopy::resources() const {
    ValuesByName values;
    for (const StoredResource& resource : manifest().resources) {
        values[resource.type.name] = {resource.value.bytes()};
    }
    return values;
}

std::optional<Difference> compare_values(Entity entity, const WorldCopy::ValuesByName& first,
                                         const WorldCopy::ValuesByName& second) {
    const auto found = [&](std::string_view name, const std::string& what) {
        const std::string type(name);
        return Difference{entity, type,
                          (entity ? type + " of " + name_of(entity) : "the resource " + type) +
                              what};
    };
    for (const auto& [name, value] : first) {
        if (!second.contains(name)) {
            return found(name, " is only in the first world");
        }
        if (const std::optional<std::size_t> at = first_mismatch(value, second.at(name))) {
            return found(name, " differs, from byte " + std::to_string(*at));
        }
    }
    for (const auto& [name, value] : second) {
        if (!first.contains(name)) {
            return found(name, " is only in the second world");
        }
    }
    return std::nullopt;
}

} // namespace weft::detail

namespace weft {

using namespace detail;

namespace {

std::uint64_t hash_for(const World& world, Encoding::For purpose) {
    Core& core = Core::of(world);
    const ReadingCall call(core, "hash");
    return Encoding::of_world(core, "hash", purpose).hash();
}

std::optional<Difference> diff_for(const World& first, const World& second, Encoding::For purpose) {
    if (hash_for(first, purpose) == hash_for(second, purpose)) {
        return std::nullopt;
    }
    const WorldCopy a(first, purpose);
    const WorldCopy b(second, purpose);
    if (a.hash() == b.hash()) { // Another thread has changed one.
        return std::nullopt;
    }
    return StateParts::compare(a, b).value_or(
        Difference{{},
                   "",
                   "the empty tables differ, or which values share an object, or the way that a "
                   "type is stored, or whether it is toggled"});
}

} // namespace

std::uint64_t hash(const World& world) {
    return hash_for(world, Encoding::For::hash);
}

std::uint64_t hash(const World& world, WithoutFrameClock /*how*/) {
    return hash_for(world, Encoding::For::hash_without_frame_clock);
}

std::uint64_t detail::hash_component(const World& world, const ComponentType& type) {
    Core& core = Core::of(world);
    const ReadingCall call(core, "hash");
    const Component& component = core.component(type);
    if (component.is_local()) {
        throw Error("weft: " + component.name + " is local, and so has no hash");
    }
    return Encoding::of_component(core, component, "hash").hash();
}

std::map<std::string, std::uint64_t> component_hashes(const World& world) {
    Core& core = Core::of(world);
    const ReadingCall call(core, "component_hashes");
    std::map<std::string, std::uint64_t> hashes;
    for (const Component& type : core.registry->all()) {
        if (!type.is_local()) {
            hashes[stored_name(type)] +=
                Encoding::of_component(core, type, "component_hashes").hash();
        }
    }
    return hashes;
}

std::optional<Difference> diff(const World& first, const World& second) {
    return diff_for(first, second, Encoding::For::hash);
}

std::optional<Difference> diff(const World& first, const World& second, WithoutFrameClock /*how*/) {
    return diff_for(first, second, Encoding::For::hash_without_frame_clock);
}

} // namespace weft
