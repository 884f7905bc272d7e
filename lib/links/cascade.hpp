#pragma once

// This room keeps the rules of relations and the hierarchy: which links may be made, whom a removal
// takes along, and in which order `propagate` visits. The links themselves are in lib/storage.

#include "sets/sets.hpp"

namespace weft::detail {

/// An entity and its row: as it is, or as it will be once a commit has created it.
struct PlacedEntity {
    Entity entity;
    Location location;
};

/// The links that a removal follows, from each target back to its sources.
class Cascade {
public:
    enum class Along : std::uint8_t { relations, children, both };

    /// The relations that count are those with `remove_with_target`.
    Cascade(const LinkTables& links, Along along) {
        for (const LinkTable& table : links.relations()) {
            if (along != Along::children && table.options().remove_with_target) {
                tables_.push_back(&table);
            }
        }
        is_forest_ = tables_.size() == 0;
        if (along != Along::relations) {
            tables_.push_back(&links.hierarchy());
        }
    }

    /// Whether no entity can be reached twice.
    [[nodiscard]] bool is_forest() const { return is_forest_; }

    /// Calls `take_sources(const LinkTable&, Entity target)` for `removed`, and then for each
    /// entity that this appends to `victims`.
    template <class TakeSources>
    void walk(Entity removed, const std::pmr::vector<PlacedEntity>& victims,
              TakeSources take_sources) const {
        Entity target = removed;
        for (std::size_t next = victims.size();; target = victims[next++].entity) {
            for (const LinkTable* table : tables_) {
                take_sources(*table, target);
            }
            if (next == victims.size()) {
                return;
            }
        }
    }

private:
    InlineVector<const LinkTable*, 8> tables_;
    bool is_forest_;
};

/// The entities that a removal of these rows would take along, without the rows themselves.
RowSet find_victims(const Storage& storage, const RowSet& removed, Cascade::Along along,
                    MemoryPool& pool);

/// For a structural call: removes the members and their victims. Returns how many it removed.
std::size_t remove_and_cascade(Core& core, SetState& set,
                               Cascade::Along along = Cascade::Along::relations);

} // namespace weft::detail
