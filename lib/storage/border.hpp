#pragma once

#include "storage/table.hpp"

#include <weft/ghost.hpp>

namespace weft::detail {

/// What the links of a world must know of its ghosts and global ids. A link between ranks leads to
/// a ghost on each of the two; see lib/mpi/crossings.hpp.
class Border {
public:
    Border(const Tables& tables, const Directory& entities)
        : tables_(&tables), entities_(&entities), ghost_(tables.registry().hidden()),
          identity_(tables.registry().identity()) {}

    /// Whether the world can have ghosts.
    [[nodiscard]] bool exists() const { return ghost_.has_value(); }
    /// Null unless GlobalId is registered.
    [[nodiscard]] const ComponentColumns* ids() const {
        return identity_ ? &entities_->columns_of(*identity_) : nullptr;
    }

    /// Calls `visit(Slot)` for each ghost.
    template <class Visit>
    void for_each_ghost(Visit visit) const {
        for (const Table* table : ghost_tables()) {
            for (const Entity ghost : std::span(table->entities(), table->size())) {
                visit(slot_of(ghost));
            }
        }
    }
    [[nodiscard]] bool has_ghosts() const {
        return std::ranges::any_of(ghost_tables(), [](const Table* t) { return t->size() > 0; });
    }

    // For the slot of an entity that is in the index.

    /// Null unless it is a ghost.
    [[nodiscard]] const Ghost* ghost_at(Slot slot) const { return find<Ghost>(ghost_, slot); }
    [[nodiscard]] bool is_ghost(Slot slot) const { return ghost_at(slot) != nullptr; }
    /// Whether it is a ghost that no refresh has given its components yet.
    [[nodiscard]] bool is_bare(Slot slot) const {
        const Ghost* const ghost = ghost_at(slot);
        return ghost != nullptr && !ghost->original;
    }
    /// Its GlobalId, or null.
    [[nodiscard]] const std::uint64_t* id_of(Slot slot) const {
        return find<std::uint64_t>(identity_, slot);
    }

    /// The end with the lower key is the source of a symmetric link. Every rank agrees on that if
    /// both ends have ids.
    [[nodiscard]] std::pair<bool, std::uint64_t> key_of(Slot slot) const {
        const std::uint64_t* const id = id_of(slot);
        return {id != nullptr, id != nullptr ? *id : index(slot)};
    }
    [[nodiscard]] bool is_source(Slot a, Slot b) const {
        return std::pair(key_of(a), a) <= std::pair(key_of(b), b);
    }

    /// False only if no ghost is bare.
    [[nodiscard]] bool may_have_bare_ghosts() const { return may_have_bare_ghosts_; }
    /// For a structural call that has added or replaced ghosts.
    void note_ghosts() const noexcept {
        may_have_bare_ghosts_ = false;
        for (const Table* table : ghost_tables()) {
            may_have_bare_ghosts_ |= !std::ranges::all_of(
                std::span(typed<const Ghost>(table->data(*ghost_)), table->size()),
                [](const Ghost& ghost) { return static_cast<bool>(ghost.original); });
        }
    }

    /// Set while a migration runs the hooks of entities that do not have all their links yet.
    mutable bool awaits_links = false;

private:
    [[nodiscard]] std::span<const Table* const> ghost_tables() const {
        return ghost_ ? tables_->having(*ghost_) : std::span<const Table* const>();
    }

    template <class T>
    [[nodiscard]] const T* find(std::optional<ComponentId> component, Slot slot) const {
        if (!component) {
            return nullptr;
        }
        const Location& at = entities_->entries[index(slot)].location;
        const T* const column = typed<const T>(entities_->columns_of(*component).column(at));
        return column != nullptr ? column + index(at.row) : nullptr;
    }

    const Tables* tables_;
    const Directory* entities_;
    std::optional<ComponentId> ghost_;
    std::optional<ComponentId> identity_;
    mutable bool may_have_bare_ghosts_ = false;
};

} // namespace weft::detail
