#include "io/state_parts.hpp"
#include "io/value_writer.hpp"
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

ColumnValues::ColumnValues(const Component& type, const StoredType& stored, const Section& section,
                           std::size_t rows)
    : type_(&type), stored_(&stored), section_(section.bytes()), bytes_(section_) {
    if (stored.mode == StorageMode::serialized) {
        const SerializedSection parts(section_, rows);
        bytes_ = parts.values;
        starts_.push_back(0);
        for (const std::uint64_t length : parts.lengths) {
            starts_.push_back(starts_.back() + length);
        }
    } else if (stored.mode == StorageMode::memberwise) {
        starts_.push_back(0);
        for (ValueStream in(section_); starts_.size() <= rows;) {
            starts_.push_back(starts_.back() + in.take_value(*stored.layout).size());
        }
    }
}

std::byte* ColumnValues::decoded(std::size_t row) const {
    if (!decoded_) {
        ReadContext context = ReadContext::trusting();
        decoded_.emplace(Decoder(*type_).decode(section_, starts_.size() - 1, context));
    }
    return decoded_->at(row);
}

Bytes ColumnValues::alone(std::size_t row) const {
    WriteContext context{HashedOrder::sorted};
    Bytes bytes = encode_values(*type_, {decoded(row), 1}, context);
    bytes.erase(bytes.begin(), bytes.begin() + sizeof(std::uint64_t)); // Its length.
    return bytes;
}

Bytes ColumnValues::memberwise(std::size_t row) const {
    if (stored_->mode != StorageMode::serialized) {
        return {at(row).begin(), at(row).end()};
    }
    Bytes bytes;
    const WriteContext context{HashedOrder::sorted};
    ValueWriter(bytes, context).write(*stored_->layout, decoded(row));
    return bytes;
}

std::optional<Mismatch> mismatch_of(WorldCopy::Value a, WorldCopy::Value b) {
    const StoredType& first = a.column->type();
    const StoredType& second = b.column->type();
    std::optional<std::size_t> at = first_mismatch(a.column->at(a.row), b.column->at(b.row));
    if (at && first.mode == StorageMode::serialized && second.mode == StorageMode::serialized) {
        at = first_mismatch(a.column->alone(a.row), b.column->alone(b.row));
    }
    if (!at) {
        return std::nullopt;
    }
    if (first.layout != nullptr && second.layout != nullptr && first.mode == second.mode) {
        if (!are_identical(*first.layout, *second.layout)) {
            return Mismatch{"", ", since its type has other members in each world"};
        }
        const Bytes x = a.column->memberwise(a.row);
        const Bytes y = b.column->memberwise(b.row);
        if (x != y) {
            return find_mismatch({first.layout.get(), x}, {first.layout.get(), y});
        }
    }
    return Mismatch{"", ", from byte " + std::to_string(*at)};
}

WorldCopy::WorldCopy(const World& world, Encoding::For purpose)
    : types_(Core::of(world).registry), resource_types_(Core::of(world).resources.types()),
      encoding_(copy_of(Core::of(world), purpose)) {
    std::vector<const Component*> types;
    for (const StoredType& type : manifest().components) {
        types.push_back(types_->find(type.name));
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
    for (const auto& [type, section] : manifest().resources) {
        resources_.emplace_back(*resource_types_->find(type.name), type, section, 1);
    }
    for (const StoredRelation& stored : manifest().relations) {
        const Component& type = *types_->relations().find(stored.type.name);
        relations_.emplace(
            stored.type.name,
            RelationCopy{&stored, {type, stored.type, stored.values, stored.size()}});
    }
}

WorldCopy::ValuesByName WorldCopy::components_of(Entity entity) const {
    const auto [table, row] = rows_.at(entity);
    ValuesByName values;
    for (const ColumnValues& column : tables_[index(table)].columns) {
        values[column.type().name] = {&column, index(row)};
    }
    for (const auto& [members, column] : tables_[index(table)].toggled) {
        if (const auto found = std::ranges::equal_range(members, index(row)); !found.empty()) {
            const auto number = static_cast<std::size_t>(found.begin() - members.begin());
            values[column.type().name] = {&column, number};
        }
    }
    return values;
}

WorldCopy::ValuesByName WorldCopy::resources() const {
    ValuesByName values;
    for (const ColumnValues& resource : resources_) {
        values[resource.type().name] = {&resource, 0};
    }
    return values;
}

std::optional<Difference> compare_values(Entity entity, const WorldCopy::ValuesByName& first,
                                         const WorldCopy::ValuesByName& second) {
    const auto found = [&](std::string_view name, const std::string& what,
                           const Mismatch& where = {}) {
        const std::string type(name);
        const std::string path = type + where.path;
        return Difference{entity, type,
                          (entity ? path + " of " + name_of(entity) : "the resource " + path) +
                              what,
                          member_of(where)};
    };
    for (const auto& [name, value] : first) {
        if (!second.contains(name)) {
            return found(name, " is only in the first world");
        }
        if (const std::optional<Mismatch> mismatch = mismatch_of(value, second.at(name))) {
            return found(name, " differs" + mismatch->how, *mismatch);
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
            hashes[type.stored_name] +=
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
