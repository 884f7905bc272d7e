#include "world/pass.hpp"
#include "world/transaction.hpp"

#include <weft/hierarchy.hpp>

#include <numeric>

namespace weft {

using namespace detail;

namespace {

constexpr const char* holder = "Hierarchy";

IdSet with_descendants(const Core& core, const RowSet& roots) {
    const Storage& storage = core.storage();
    RowSetBuilder rows(*core.pool);
    rows.add(roots.blocks());
    storage.for_each_entity(roots.blocks(), [&](Entity root) {
        for (Entity at = storage.forest.first_child(root); at;) {
            // Another root has a walk of its own; repeating it would take quadratic time.
            const Location location = *storage.entities.find(at);
            rows.add(location);
            at = storage.forest.next_in_subtree(at, root, !roots.contains(location));
        }
    });
    return SetState::make(core, std::move(rows).finish());
}

/// Rows by depth, and in storage order within each.
struct Levels {
    Levels(const Storage& storage, const std::vector<Location>& unsorted) : rows(unsorted.size()) {
        std::vector<Entity> entities;
        entities.reserve(unsorted.size());
        for (const Location location : unsorted) {
            entities.push_back(storage.tables[location.table].entity(location.row));
        }
        const std::vector<std::uint32_t> depths = storage.forest.depths(entities);
        for (const std::size_t depth : depths) {
            ends.resize(std::max(ends.size(), depth + 1));
            ++ends[depth];
        }
        std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), std::size_t{0});
        for (std::size_t i = 0; i < unsorted.size(); ++i) {
            rows[ends[depths[i]]++] = unsorted[i];
        }
    }

    std::vector<Location> rows;
    std::vector<std::size_t> ends;
};

} // namespace

void Hierarchy::set_parent(Entity child, Entity parent) const {
    Core& core = world_.core(holder);
    const StructuralCall call(core, "set_parent");
    const Storage& storage = core.storage();
    const char* const problem =
        storage.entities.find(child) == nullptr              ? "the child is dead"
        : parent && storage.entities.find(parent) == nullptr ? "the parent is dead"
        : storage.forest.would_close_cycle(child, parent)    ? "that would close a cycle"
                                                             : nullptr;
    if (problem != nullptr) {
        throw Error("weft: cannot make " + name_of(child) + " a child of " + name_of(parent) +
                    ": " + problem);
    }
    Transaction::link_one(core, child, parent);
}

Entity Hierarchy::parent(Entity child) const {
    const Core& core = world_.core(holder);
    const StructureReadLock read_lock(core, "parent");
    return core.storage().entities.find(child) != nullptr ? core.storage().forest.parent(child)
                                                          : Entity{};
}

std::vector<Entity> Hierarchy::children(Entity parent) const {
    const Core& core = world_.core(holder);
    const StructureReadLock read_lock(core, "children");
    const Forest& forest = core.storage().forest;
    std::vector<Entity> all;
    if (core.storage().entities.find(parent) != nullptr) {
        for (Entity child = forest.first_child(parent); child; child = forest.next_sibling(child)) {
            all.push_back(child);
        }
    }
    return all;
}

IdSet Hierarchy::subtrees(const IdSet& roots) const {
    const Core& core = world_.core(holder);
    const SetArgument set(core, roots, "subtrees");
    const StructureReadLock read_lock(core, "subtrees");
    return with_descendants(core, set.rows());
}

std::size_t Hierarchy::remove_subtrees(const IdSet& roots) const {
    Core& core = world_.core(holder);
    const SetArgument set(core, roots, "remove_subtrees");
    const StructuralCall call(core, "remove_subtrees");
    return Transaction::destroy_set(core, *SetState::of(with_descendants(core, set.rows())));
}

void Hierarchy::run(Closure closure) const {
    Core& core = world_.core(holder);
    ClaimedPass pass(core, closure, Threading::parallel);
    pass.match(nullptr);
    const Levels levels(core.storage(), pass.matches().locations());
    pass.run_levels(levels.rows, levels.ends);
    pass.finish();
}

} // namespace weft
