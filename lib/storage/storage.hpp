#pragma once

#include "storage/entity_index.hpp"
#include "storage/row_set.hpp"
#include "storage/tables.hpp"

namespace weft::detail {

/// The committed entities: their rows, and the index that leads from a handle to its row.
struct Storage {
    Storage(const Registry& registry, std::pmr::memory_resource& memory)
        : tables(registry, memory) {}

    /// The entity's value of a component, or null if the entity is dead or lacks it.
    [[nodiscard]] std::byte* find(Entity entity, const Component& component) const {
        const Location* location = entities.find(entity);
        if (location == nullptr) {
            return nullptr;
        }
        std::byte* const column = tables[location->table].data(component.id);
        return column == nullptr ? nullptr : column + index(location->row) * component.size;
    }

    /// Throws the Error that says why `find` gave null.
    [[noreturn]] void throw_not_found(Entity entity, const Component& component) const;

    /// The rows of those entities that are alive.
    [[nodiscard]] RowSet rows_of(std::span<const Entity> handles) const;

    /// Writes the handles of a block's members, in order.
    void copy_handles(const RowBlock& block, Entity* to) const;

    /// Throws Error if the tables and the index disagree.
    void validate() const;

    Tables tables;
    EntityIndex entities;
};

} // namespace weft::detail
