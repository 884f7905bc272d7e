#pragma once

#include "storage/column.hpp"

#include <array>

namespace weft::detail {

/// For each tracked component, and each slot: the tick of the last write. A block's
/// change tick says where to look, and these say which of its rows. They go by slot, so that they
/// need not follow a row that moves.
///
/// A tracked relation has the tick of the last change to the links from each slot. Links are in no
/// block of rows, so a tree of summaries says where to look.
class EntityTicks {
public:
    EntityTicks() = default;
    explicit EntityTicks(const Registry& registry) {
        for (const ComponentId id : registry.followed_ids()) {
            components_.push_back({id, {}, {}});
        }
    }

    [[nodiscard]] bool empty() const { return components_.empty(); }
    [[nodiscard]] std::size_t bytes() const {
        std::size_t total = 0;
        for (const OfComponent& own : components_) {
            total += capacity_bytes(own.ticks);
            for (const std::vector<Tick>& level : own.summaries) {
                total += capacity_bytes(level);
            }
        }
        return total;
    }

    /// By slot. A write to a value is no change of structure, so this is const.
    [[nodiscard]] std::span<Tick> of(ComponentId id) const { return find(id).ticks; }

    /// For a relation, and a tick that is no earlier than any it has.
    void touch_links(ComponentId id, Slot slot, Tick now) const noexcept {
        const OfComponent& own = find(id);
        std::size_t place = index(slot);
        own.ticks[place] = now;
        for (std::vector<Tick>& level : own.summaries) {
            level[place /= fan_out] = now;
        }
    }

    /// For a relation: calls `visit` for each slot whose tick is later than `since`, in order.
    void for_each_touched(ComponentId id, Tick since, FunctionRef<void(Slot)> visit) const {
        const OfComponent& own = find(id);
        descend(own, own.summaries.size(), 0, own.summaries.back().size(), since, visit);
    }

    [[nodiscard]] bool has_room_for(std::size_t slots) const {
        // The last is the shortest, if a `reserve` has failed.
        return empty() || components_.back().ticks.size() >= slots;
    }
    void reserve(std::size_t slots) {
        for (OfComponent& own : components_) {
            for (std::size_t count = slots; std::vector<Tick> & level : own.summaries) {
                count = Registry::follows_links(own.id) ? divide_up(count, fan_out) : 0;
                level.resize(std::max(level.size(), count));
            }
            own.ticks.resize(std::max(own.ticks.size(), slots));
        }
    }
    void trim(std::size_t slots) noexcept {
        for (OfComponent& own : components_) {
            own.ticks.resize(std::min(own.ticks.size(), slots));
            try_shrink(own.ticks);
        }
    }

    /// Takes the ticks of a copy, which may be null. Where that has none, a component takes `now`.
    /// A relation takes none, since a reader that is not rewound reports all entities anyway.
    void assign(const EntityTicks* copy, Tick now) noexcept {
        for (OfComponent& own : components_) {
            std::span<const Tick> saved;
            if (copy != nullptr &&
                std::ranges::count(copy->components_, own.id, &OfComponent::id) > 0) {
                saved = copy->of(own.id).first(std::min(copy->of(own.id).size(), own.ticks.size()));
            }
            std::fill(std::ranges::copy(saved, own.ticks.begin()).out, own.ticks.end(),
                      Registry::follows_links(own.id) ? Tick{} : now);
            for (std::vector<Tick>& level : own.summaries) {
                std::ranges::fill(level, now);
            }
        }
    }

private:
    static constexpr std::size_t fan_out = 32;

    struct OfComponent {
        ComponentId id;
        mutable std::vector<Tick> ticks;
        /// Each is no earlier than `fan_out` ticks of the level below. Empty for a component.
        mutable std::array<std::vector<Tick>, 3> summaries;
    };

    [[nodiscard]] const OfComponent& find(ComponentId id) const {
        return *std::ranges::find(components_, id, &OfComponent::id);
    }

    // NOLINTNEXTLINE(misc-no-recursion): once for each level.
    static void descend(const OfComponent& own, std::size_t level, std::size_t first,
                        std::size_t count, Tick since, FunctionRef<void(Slot)> visit) {
        const std::vector<Tick>& ticks = level > 0 ? own.summaries[level - 1] : own.ticks;
        for (std::size_t i = first; i < std::min(first + count, ticks.size()); ++i) {
            if (ticks[i] > since && level > 0) {
                descend(own, level - 1, i * fan_out, fan_out, since, visit);
            } else if (ticks[i] > since) {
                visit(static_cast<Slot>(i));
            }
        }
    }

    std::vector<OfComponent> components_;
};

} // namespace weft::detail
