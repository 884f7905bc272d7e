#pragma once

#include "storage/storage.hpp"

#include <memory_resource>
#include <optional>
#include <unordered_map>
#include <unordered_set>

namespace weft::detail {

using EntitySet = std::pmr::unordered_set<Entity>;

/// A link table as it will be after some edits and removals that have not been made yet. It notes
/// only the differences. The entities that it is given must be alive, or be created by the same
/// commit.
class LinkForecast {
public:
    /// It follows `removed` as that set grows.
    LinkForecast(const LinkTable& table, const EntitySet& removed)
        : table_(&table), removed_(&removed), is_exclusive_(table.options().exclusive),
          targets_(removed.get_allocator()), pairs_(removed.get_allocator()),
          latest_added_(removed.get_allocator()), added_(removed.get_allocator()),
          walk_(removed.get_allocator()) {}

    void link(Entity source, Entity target);
    void unlink(Entity source, Entity target);

    /// For an exclusive relation: the source's target, even if that is removed; or null.
    [[nodiscard]] Entity latest_target(Entity source) const;
    /// For an exclusive relation that has no cycle.
    [[nodiscard]] bool would_close_cycle(Entity source, Entity target);

    /// Calls `visit` at least once for each source that is not removed. The target may be.
    void for_each_source(Entity target, FunctionRef<void(Entity)> visit) const;

private:
    static constexpr std::size_t none = ~std::size_t{0};

    /// The entities that have been sources of one target at any time, and have not been taken yet.
    struct Candidates {
        Entity target;
        LinkEnds ends;     ///< Those that the table has.
        std::size_t added; ///< The latest of the others, in `added_`.
    };
    struct Added {
        Entity source;
        std::size_t earlier; ///< For the same target.
    };

    static std::uint64_t key_of(Entity source, Entity target) {
        return index(slot_of(source)) << 32 | index(slot_of(target));
    }

    [[nodiscard]] bool is_linked(Entity source, Entity target) const;
    [[nodiscard]] Candidates candidates_of(Entity target) const;
    /// Nothing at the end, and null for a gap in a list, so that each call takes constant time.
    std::optional<Entity> take(Candidates& candidates) const;

    const LinkTable* table_;
    const EntitySet* removed_;
    bool is_exclusive_;
    std::pmr::unordered_map<Entity, Entity> targets_;    ///< The edits of an exclusive relation.
    std::pmr::unordered_map<std::uint64_t, bool> pairs_; ///< The edits of any other.
    std::pmr::unordered_map<Entity, std::size_t> latest_added_; ///< By target.
    std::pmr::vector<Added> added_;
    std::pmr::vector<Candidates> walk_;
};

} // namespace weft::detail
