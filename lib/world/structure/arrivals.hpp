#pragma once

#include "storage/row_set.hpp"
#include "world/command_queue.hpp"
#include "world/observers.hpp"
#include "world/references.hpp"
#include "world/structure/growth.hpp"

#include <optional>
#include <vector>

namespace weft::detail {

/// The part of a commit that creates the staged entities, at the ends of their tables.
class Arrivals {
public:
    /// An entity as it is, or as it will be once it has arrived.
    struct Target {
        Entity entity;
        Location location;
    };

    /// Does all that can fail, and changes nothing that shows.
    Arrivals(Core& core, std::span<CommandBuffer* const> buffers, Growth& growth, HookQueue& hooks);

    /// What a staged command's handle stands for; nothing if it is dead.
    [[nodiscard]] std::optional<Target> find(Entity handle) const;

    [[nodiscard]] RowSet rows() const;
    [[nodiscard]] Buffer<Entity> handles() const;

    void apply() noexcept;

private:
    /// The rows that the commit takes from one buffer.
    struct Arrival {
        CommandBuffer* buffer;
        Table* table;
        Row to;
        std::size_t number; ///< That of its first entity, among all that the commit creates.

        [[nodiscard]] Row from() const { return Row{buffer->taken}; }
        [[nodiscard]] std::size_t count() const { return buffer->cut - buffer->taken; }
    };

    [[nodiscard]] std::size_t markable() const;
    void land_trivial(const Arrival& arrival) const noexcept;
    void land(const Arrival& arrival, const Column& staged, std::size_t first,
              std::size_t count) const noexcept;

    Core* core_;
    std::vector<Arrival> arrivals_;
    std::vector<ProvisionalMap::Run> runs_;
    std::optional<EntityIndex::Reservation> room_;
    std::size_t count_ = 0;
    std::size_t bytes_ = 0;
};

} // namespace weft::detail
