#pragma once

#include "io/encoding.hpp"

#include <weft/io/compare.hpp>

#include <map>
#include <string_view>
#include <unordered_map>

namespace weft::detail {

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
            decoded_.emplace(decode_values(*type_, type_->codec, starts_.size() - 1, section_));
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

/// A world in the file format, with a way to each value. `diff` compares two of these, so that it
/// never claims two worlds at once.
class WorldCopy {
public:
    struct StoredValue {
        std::span<const std::byte> bytes;
        const ColumnValues* column = nullptr; ///< Null for a resource.
        std::size_t row = 0;
    };
    using ValuesByName = std::map<std::string_view, StoredValue>;

    struct RelationCopy {
        [[nodiscard]] StoredValue value(std::size_t link) const {
            return {values.at(link), &values, link};
        }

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
    Encoding encoding_;
    std::vector<TableValues> tables_;
    std::vector<Entity> entities_;
    std::unordered_map<Entity, Location> rows_;
    RelationsByName relations_;
};

/// The first byte in which they differ.
std::optional<std::size_t> first_mismatch(const WorldCopy::StoredValue& a,
                                          const WorldCopy::StoredValue& b);

/// Of one entity's components, or with a null entity of the resources.
std::optional<Difference> compare_values(Entity entity, const WorldCopy::ValuesByName& first,
                                         const WorldCopy::ValuesByName& second);

} // namespace weft::detail
