#pragma once

#include "storage/column.hpp"

namespace weft::detail {

/// For each tracked component, and each slot: the tick of the last write. A block's
/// change tick says where to look, and these say which of its rows. They go by slot, so that they
/// need not follow a row that moves.
class EntityTicks {
public:
    EntityTicks() = default;
    explicit EntityTicks(const Registry& registry) {
        for (const Component& component : registry.all()) {
            if (component.is_tracked) {
                components_.push_back({component.id, {}});
            }
        }
    }

    [[nodiscard]] bool empty() const { return components_.empty(); }
    [[nodiscard]] std::size_t bytes() const {
        std::size_t total = 0;
        for (const OfComponent& own : components_) {
            total += capacity_bytes(own.ticks);
        }
        return total;
    }

    /// By slot. A write to a value is no change of structure, so this is const.
    [[nodiscard]] std::span<Tick> of(ComponentId id) const {
        return std::ranges::find(components_, id, &OfComponent::id)->ticks;
    }

    [[nodiscard]] bool has_room_for(std::size_t slots) const {
        // The last is the shortest, if a `reserve` has failed.
        return empty() || components_.back().ticks.size() >= slots;
    }
    void reserve(std::size_t slots) {
        for (OfComponent& own : components_) {
            own.ticks.resize(std::max(own.ticks.size(), slots));
        }
    }
    void trim(std::size_t slots) noexcept {
        for (OfComponent& own : components_) {
            own.ticks.resize(std::min(own.ticks.size(), slots));
            try_shrink(own.ticks);
        }
    }

    /// Takes the ticks of a copy, which may be null. Where that has none, it takes `now`.
    void assign(const EntityTicks* copy, Tick now) noexcept {
        for (OfComponent& own : components_) {
            std::span<const Tick> saved;
            if (copy != nullptr &&
                std::ranges::count(copy->components_, own.id, &OfComponent::id) > 0) {
                saved = copy->of(own.id).first(std::min(copy->of(own.id).size(), own.ticks.size()));
            }
            std::fill(std::ranges::copy(saved, own.ticks.begin()).out, own.ticks.end(), now);
        }
    }

private:
    struct OfComponent {
        ComponentId id;
        mutable std::vector<Tick> ticks;
    };

    std::vector<OfComponent> components_;
};

} // namespace weft::detail
