#pragma once

#include "storage/entity_index.hpp"
#include "storage/table.hpp"

#include <vector>

namespace weft::detail {

/// Which real handle each provisional one of the latest commit became.
class Births {
public:
    /// The staged entities from `serial` on got the grant's handles from `number` on.
    struct Run {
        Serial serial;
        std::size_t count;
        std::size_t number;
        Location first; ///< Where they arrive; they may not stay there.

        [[nodiscard]] std::size_t offset_of(Entity provisional) const {
            return index(serial_of(provisional)) - index(serial);
        }
    };

    /// The run that has this handle, among runs in order of serial; or null.
    static const Run* find(std::span<const Run> runs, Entity handle);

    /// Throws if there is no memory for a `record` of this grant.
    void reserve(const Grant& grant);

    /// Replaces the record. `runs` must be in order of serial.
    void record(std::vector<Run> runs, const Grant& grant, CopyBytes copy) noexcept;

    [[nodiscard]] Grant grant() const { return {recycled_, first_fresh_}; }

    /// Null if the commit did not create it.
    [[nodiscard]] Entity resolve(Entity provisional) const;

    void shrink() noexcept { try_shrink(recycled_); }
    [[nodiscard]] std::size_t bytes() const;

private:
    std::vector<Run> runs_;
    Buffer<Entity> recycled_;
    Entity first_fresh_;
};

} // namespace weft::detail
