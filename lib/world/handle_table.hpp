#pragma once

#include <weft/entity.hpp>

#include <bit>
#include <span>
#include <vector>

namespace weft::detail {

/// A hash set of handles that is filled once, with one allocation.
class HandleTable {
public:
    HandleTable() = default;

    explicit HandleTable(std::span<const Entity> handles)
        : cells_(std::bit_ceil(handles.size() + handles.size() / 2 + 1)) {
        for (const Entity entity : handles) {
            cells_[cell_for(entity)] = entity;
        }
    }

    [[nodiscard]] bool contains(Entity entity) const {
        return cells_[cell_for(entity)] != Entity{};
    }

private:
    [[nodiscard]] std::size_t cell_for(Entity entity) const {
        const std::size_t mask = cells_.size() - 1;
        std::size_t at = std::hash<Entity>{}(entity)&mask;
        while (cells_[at] != entity && cells_[at] != Entity{}) {
            at = (at + 1) & mask;
        }
        return at;
    }

    std::vector<Entity> cells_;
};

} // namespace weft::detail
