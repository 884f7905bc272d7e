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

/// Renames the handles in a decoded pack's values.
inline void rename_handles(const Core& core, const Tables& decoded, HandleMap rename) noexcept {
    for (const Table* table : decoded.all()) {
        for (const auto& [component, data] : table->columns()) {
            core.references.rename(*component, data, table->size(), rename);
        }
    }
}

} // namespace weft::detail
