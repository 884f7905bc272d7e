#pragma once

#include "world/core.hpp"

#include <weft/detail/sim/key_index.hpp>
#include <weft/error.hpp>

#include <optional>

namespace weft::detail {

/// The entities of a pack, numbered table by table.
class HandleRemap {
public:
    /// Throws Error, with no prefix, if a handle is null or there twice.
    HandleRemap(const Core& core, const Tables& tables) {
        for (const Table* table : tables.all()) {
            handles_.insert(handles_.end(), table->entities(), table->entities() + table->size());
        }
        numbers_.resize(handles_.size());
        index_.build(
            &core, handles_.size(), [&](std::size_t i) { return handles_[i]; },
            [&](std::size_t to, std::size_t from) { numbers_[to] = from; });
        index_.for_each(nullptr, [](Entity handle, auto group) {
            if (!handle || group.size > 1) {
                throw Error("it is corrupt: it holds " + name_of(handle) +
                            (handle ? " twice" : ""));
            }
        });
    }

    [[nodiscard]] std::span<const Entity> handles() const { return handles_; }

    /// What `names` has under the entity's number. Null if it was not packed.
    template <class Names>
    [[nodiscard]] Entity renamed(Entity old, const Names& names) const {
        const std::optional<std::size_t> number = number_of(old);
        return number ? names[*number] : Entity{};
    }

    [[nodiscard]] std::optional<std::size_t> number_of(Entity old) const {
        const auto group = index_.find(old);
        return group.size > 0 ? std::optional(numbers_[group.begin]) : std::nullopt;
    }

private:
    std::vector<Entity> handles_;
    KeyIndex<Entity, DefaultHash<Entity>> index_;
    std::vector<std::size_t> numbers_;
};

/// Moves all the values of a decoded table to the rows beyond the end of `to`, and renames the
/// handles in them. The caller names those rows, and then counts them in.
inline void append_values(const Core& core, Table& to, Table& from, HandleMap rename) noexcept {
    const std::size_t size = from.size();
    for (const auto& [component, data] : size > 0 ? from.columns() : std::span<const Column>()) {
        std::byte* const place = to.column(*component).at(to.end());
        component->is_trivial() ? core.workers.copy(place, data, size * component->size)
                                : component->relocate(place, data, size);
        core.references.rename(*component, place, size, rename);
    }
    to.change_ticks().touch_all(to.end(), size, core.storage.now());
    from.set_size(0);
}

} // namespace weft::detail
