#pragma once

#include "io/encoding.hpp"
#include "io/stored_value.hpp"

#include <weft/io/compare.hpp>

#include <map>
#include <string_view>
#include <unordered_map>

namespace weft::detail {

/// One column of a world's copy.
class ColumnValues {
public:
    ColumnValues(const Component& type, const StoredType& stored, const Section& section,
                 std::size_t rows);

    [[nodiscard]] const StoredType& type() const { return *stored_; }

    [[nodiscard]] std::span<const std::byte> at(std::size_t row) const {
        return starts_.empty() ? bytes_.subspan(row * stored_->size, stored_->size)
                               : bytes_.subspan(starts_[row], starts_[row + 1] - starts_[row]);
    }

    /// A serialized value as it would be written alone. In a column, its bytes also depend on the
    /// values before it: cereal writes a class's version, or a shared object, only once.
    [[nodiscard]] Bytes alone(std::size_t row) const;

    /// The bytes that the type's layout describes, which for a serialized type are not those of its
    /// section.
    [[nodiscard]] Bytes memberwise(std::size_t row) const;

private:
    [[nodiscard]] std::byte* decoded(std::size_t row) const;
    const Component* type_;
    const StoredType* stored_;
    std::span<const std::byte> section_;
    std::span<const std::byte> bytes_;
    std::vector<std::size_t> starts_; ///< Empty if all values have one size.
    mutable std::optional<Values> decoded_;
};

/// A world in the file format, with a way to each value. `diff` compares two of these, so that it
/// never claims two worlds at once.
class WorldCopy {
public:
    struct Value {
        const ColumnValues* column = nullptr;
        std::size_t row = 0;
    };
    using ValuesByName = std::map<std::string_view, Value>;

    struct RelationCopy {
        [[nodiscard]] Value value(std::size_t link) const { return {&values, link}; }

        const StoredRelation* stored;
        ColumnValues values;
    };
    using RelationsByName = std::map<std::string_view, RelationCopy>;

    WorldCopy(const World& world, Encoding::For purpose);

    [[nodiscard]] const Manifest& manifest() const { return encoding_.manifest(); }
    [[nodiscard]] std::uint64_t hash() const { return encoding_.hash(); }

    /// In storage order.
    [[nodiscard]] std::span<const Entity> entities() const { return entities_; }
    [[nodiscard]] bool has(Entity entity) const { return rows_.contains(entity); }
    [[nodiscard]] ValuesByName components_of(Entity entity) const;
    [[nodiscard]] ValuesByName resources() const;
    [[nodiscard]] const RelationsByName& relations() const { return relations_; }

private:
    struct ToggledValues {
        Members members;
        ColumnValues values;
    };
    struct TableValues {
        std::vector<ColumnValues> columns;
        std::vector<ToggledValues> toggled;
    };

    std::shared_ptr<const Registry> types_;
    std::shared_ptr<const Registry> resource_types_;
    Encoding encoding_;
    std::vector<ColumnValues> resources_;
    std::vector<TableValues> tables_;
    std::vector<Entity> entities_;
    std::unordered_map<Entity, Location> rows_;
    RelationsByName relations_;
};

/// Nothing if they are equal.
std::optional<Mismatch> mismatch_of(WorldCopy::Value a, WorldCopy::Value b);

/// For `Difference::member`.
inline std::string member_of(const Mismatch& mismatch) {
    return mismatch.path.substr(mismatch.path.starts_with('.') ? 1 : 0);
}

/// Of one entity's components, or with a null entity of the resources.
std::optional<Difference> compare_values(Entity entity, const WorldCopy::ValuesByName& first,
                                         const WorldCopy::ValuesByName& second);

} // namespace weft::detail
