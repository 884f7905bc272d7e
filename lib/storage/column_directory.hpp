#pragma once

#include "support/containers.hpp"
#include "types/registry.hpp"

#include <weft/detail/directory.hpp>

#include <vector>

namespace weft::detail {

class Table;

/// The part of a Directory that leads from a component and a table to the column. It is a matrix
/// with a row for each component, so that a loop over one component keeps its row at hand.
class ColumnDirectory : NonCopyable {
public:
    ColumnDirectory(const Registry& registry, Directory& directory);

    /// The registry's, with each type's columns. The index itself never moves.
    [[nodiscard]] TypeIndex types() const { return {by_type_.data(), by_type_.size() - 1}; }

    /// It never moves.
    [[nodiscard]] const ComponentColumns* by_id() const { return by_id_.data(); }

    void reserve(std::size_t tables);
    /// For a table that has just got its id, for which there is room.
    void add(const Table& table) noexcept;
    /// Whenever one of its columns has moved, come or gone.
    void update(const Table& table) noexcept;
    /// Both must be of one registry.
    void swap(ColumnDirectory& other) noexcept;

    [[nodiscard]] std::size_t bytes() const {
        return capacity_bytes(values_) + capacity_bytes(toggled_) + capacity_bytes(by_id_) +
               capacity_bytes(by_type_);
    }

private:
    void publish() noexcept;

    const Registry* registry_;
    std::size_t row_length_ = 1; ///< Each row starts with a null for `TableId::none`.
    std::vector<std::byte*> values_;
    std::vector<const ToggledEntry*> toggled_; ///< It has rows only for the toggled components.
    std::vector<ComponentColumns> by_id_;
    std::vector<TypeIndex::Entry> by_type_;
};

} // namespace weft::detail
