#include "io/encoding.hpp"
#include "world/guards.hpp"

#include <weft/io/compare.hpp>

#include <algorithm>
#include <unordered_map>

namespace weft {

using namespace detail;

namespace {

using Found = std::optional<Difference>;

/// One column of a world's copy.
class ColumnValues {
public:
    ColumnValues(const Component& type, const StoredType& stored, const Section& section,
                 std::size_t rows)
        : type_(&type), stored_(&stored), section_(section.bytes()), bytes_(section_) {
        if (is_serialized()) {
            const SerializedSection parts(section_, rows);
            bytes_ = parts.values;
            starts_.push_back(0);
            for (const std::uint64_t length : parts.lengths) {
                starts_.push_back(starts_.back() + length);
            }
        }
    }

    [[nodiscard]] std::string_view name() const { return stored_->name; }
    [[nodiscard]] bool is_serialized() const { return stored_->mode == StorageMode::serialized; }

    [[nodiscard]] std::span<const std::byte> at(std::size_t row) const {
        return is_serialized() ? bytes_.subspan(starts_[row], starts_[row + 1] - starts_[row])
                               : bytes_.subspan(row * stored_->size, stored_->size);
    }

    /// A serialized value as it would be written alone. In a column, its bytes also depend on the
    /// values before it: cereal writes a class's version, or a shared object, only once.
    [[nodiscard]] Bytes alone(std::size_t row) const {
        if (!decoded_) {
            decoded_.emplace(Values::decode(*type_, type_->codec, starts_.size() - 1, section_));
        }
        Bytes bytes = encode_values(*type_, StorageMode::serialized, decoded_->at(row), 1);
        bytes.erase(bytes.begin(), bytes.begin() + sizeof(std::uint64_t)); // Its length.
        return bytes;
    }

private:
    const Component* type_;
    const StoredType* stored_;
    std::span<const std::byte> section_;
    std::span<const std::byte> bytes_;
    std::vector<std::size_t> starts_;
    mutable std::optional<Values> decoded_;
};

struct Value {
    std::span<const std::byte> bytes;
    const ColumnValues* column = nullptr; ///< Null for a resource.
    std::size_t row = 0;
};

std::optional<std::size_t> first_mismatch(std::span<const std::byte> a,
                                          std::span<const std::byte> b) {
    const auto [at, other] = std::ranges::mismatch(a, b);
    return at != a.end() || other != b.end() ? std::optional<std::size_t>(at - a.begin())
                                             : std::nullopt;
}

std::optional<std::size_t> first_mismatch(const Value& a, const Value& b) {
    const std::optional<std::size_t> at = first_mismatch(a.bytes, b.bytes);
    const bool may_be_false =
        at && a.column != nullptr && a.column->is_serialized() && b.column->is_serialized();
    return may_be_false ? first_mismatch(a.column->alone(a.row), b.column->alone(b.row)) : at;
}

/// A copy of one world, so that only one is ever claimed at a time.
class WorldCopy {
public:
    WorldCopy(const World& world, const char* title)
        : name(title), types_(Core::of(world).registry), encoding_(copy_of(Core::of(world))) {
        for (const StoredTable& table : manifest().tables) {
            std::vector<ColumnValues>& columns = tables_.emplace_back();
            for (const StoredColumn& column : table.columns) {
                const StoredType& type = manifest().components[column.type];
                columns.emplace_back(*std::ranges::find(types_->all(), type.name, stored_name),
                                     type, column.values, table.rows());
            }
            for (std::size_t row = 0; const Entity entity : items<Entity>(table.handles)) {
                places_[entity] = {tables_.size() - 1, row++};
                entities.push_back(entity);
            }
        }
        for (const auto [child, parent] : items<StoredLink>(manifest().links)) {
            parents[child] = parent;
        }
    }

    [[nodiscard]] const Manifest& manifest() const { return encoding_.manifest(); }
    [[nodiscard]] std::uint64_t hash() const { return encoding_.hash(); }
    [[nodiscard]] bool has(Entity entity) const { return places_.contains(entity); }

    /// By name.
    [[nodiscard]] std::map<std::string_view, Value> components_of(Entity entity) const {
        const auto [table, row] = places_.at(entity);
        std::map<std::string_view, Value> values;
        for (const ColumnValues& column : tables_[table]) {
            values[column.name()] = {column.at(row), &column, row};
        }
        return values;
    }

    [[nodiscard]] std::map<std::string_view, Value> resources() const {
        std::map<std::string_view, Value> values;
        for (const StoredResource& resource : manifest().resources) {
            values[resource.type.name] = {resource.value.bytes()};
        }
        return values;
    }

    const char* name;
    std::vector<Entity> entities; ///< In storage order.
    std::unordered_map<Entity, Entity> parents;

private:
    static Encoding copy_of(Core& core) {
        const StructuralCall call(core, "diff");
        Encoding encoding = Encoding::of_world(core, "diff");
        encoding.detach();
        return encoding;
    }

    template <class T>
    static std::span<const T> items(const Section& section) {
        return {reinterpret_cast<const T*>(section.data), section.length / sizeof(T)};
    }

    std::shared_ptr<const Registry> types_;
    Encoding encoding_;
    std::vector<std::vector<ColumnValues>> tables_;
    std::unordered_map<Entity, std::pair<std::size_t, std::size_t>> places_;
};

/// Of one entity's components, or with a null entity of the resources.
Found compare_values(Entity entity, const std::map<std::string_view, Value>& first,
                     const std::map<std::string_view, Value>& second) {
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

Found compare_entities(WorldCopy& a, WorldCopy& b) {
    for (const WorldCopy* side : {&a, &b}) {
        for (const Entity entity : side->entities) {
            if (!a.has(entity) || !b.has(entity)) {
                return Difference{entity, "",
                                  name_of(entity) + " is only in the " + side->name + " world"};
            }
            if (Found found = side == &a ? compare_values(entity, a.components_of(entity),
                                                          b.components_of(entity))
                                         : std::nullopt) {
                return found;
            }
        }
    }
    for (const Entity entity : a.entities) {
        if (a.parents[entity] != b.parents[entity]) {
            return Difference{entity, "", name_of(entity) + " has another parent"};
        }
    }
    return std::nullopt;
}

/// When all the values agree.
Difference compare_arrangement(const WorldCopy& a, const WorldCopy& b) {
    if (const auto at = std::ranges::mismatch(a.entities, b.entities).in1; at != a.entities.end()) {
        return {*at, "", name_of(*at) + " has another place in storage order"};
    }
    const Manifest& x = a.manifest();
    const Manifest& y = b.manifest();
    const bool same_slots = x.free.checksum == y.free.checksum &&
                            x.retired.checksum == y.retired.checksum &&
                            x.fresh_generation == y.fresh_generation;
    const auto encoded = [](const Clocks& clocks) {
        Manifest only;
        only.clocks = clocks;
        return only.encode();
    };
    return {{},
            "",
            x.links.checksum != y.links.checksum ? "children are in another order"
            : !same_slots ? "the free slots differ, so new entities would get other handles"
            : encoded(x.clocks) != encoded(y.clocks)
                ? "the clocks of the schedules differ"
                : "the empty tables differ, or which values share an object, or the way that a "
                  "type is stored"};
}

} // namespace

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
    WorldCopy a(first, "first");
    WorldCopy b(second, "second");
    if (a.hash() == b.hash()) { // Another thread has changed one.
        return std::nullopt;
    }
    Found found = compare_entities(a, b);
    found = found ? found : compare_values({}, a.resources(), b.resources());
    return found ? found : compare_arrangement(a, b);
}

} // namespace weft
