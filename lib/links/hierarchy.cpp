#include "change/one_row.hpp"
#include "links/cascade.hpp"
#include "pass/pass.hpp"

#include <weft/hierarchy.hpp>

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

/// Calls a closure for some of one level, block by block.
class LevelRunner {
public:
    LevelRunner(const Core& core, const BoundKernel& kernel, const Levels& levels)
        : storage_(&core.storage()), kernel_(&kernel), levels_(&levels) {
        kernel.start_columns(columns_);
        const std::span<const Parameter> parameters = kernel.kernel().parameters;
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            if (parameters[i].role == Role::parent) {
                parent_sources_.push_back({i, &core.component(*parameters[i].type)});
            }
        }
        parents_.resize(parent_sources_.size() * block_rows);
    }

    void run(Range range) {
        const Levels::Run<Entity>* family = run_at(levels_->parents, range.begin);
        for (const auto* block = run_at(levels_->blocks, range.begin); range.size() > 0; ++block) {
            const Range rows{range.begin, std::min(range.end, block->end)};
            while (family->end <= rows.begin) {
                ++family;
            }
            find_parents(rows, family);
            run_block(block->value, rows);
            range.begin = rows.end;
        }
    }

private:
    struct ParentSource {
        std::size_t parameter;
        const Component* component;
    };

    template <class T>
    static const Levels::Run<T>* run_at(const std::vector<Levels::Run<T>>& runs,
                                        std::size_t place) {
        return std::to_address(std::ranges::upper_bound(runs, place, {}, &Levels::Run<T>::end));
    }

    /// `first` is the run of siblings in which `rows` begin.
    void find_parents(Range rows, const Levels::Run<Entity>* first) {
        const Directory directory = storage_->directory;
        const std::uint16_t* const indices = levels_->indices.data();
        const void** values = parents_.data();
        for (const auto [parameter, component] : parent_sources_) {
            const ComponentId id = component->id;
            const std::size_t size = component->size;
            const Levels::Run<Entity>* family = first;
            for (std::size_t i = rows.begin; i < rows.end; ++family) {
                const std::byte* const value = directory.find(family->value, id, size);
                prefetch(value);
                for (const std::size_t end = std::min(family->end, rows.end); i < end; ++i) {
                    values[indices[i]] = value;
                }
            }
            columns_[parameter] = bytes_of(*values);
            values += block_rows;
        }
    }

    void run_block(Location start, Range rows) {
        const Table& table = storage_->tables[start.table];
        const auto* const presence = kernel_->find_block(table, start.row, columns_, presence_);
        kernel_->kernel().sparse(kernel_->object(), {.columns = columns_.data(),
                                                     .first = 0,
                                                     .count = rows.size(),
                                                     .indices = &levels_->indices[rows.begin],
                                                     .presence = presence});
    }

    const Storage* storage_;
    const BoundKernel* kernel_;
    const Levels* levels_;
    InlineVector<ParentSource, 4> parent_sources_;
    InlineVector<const void*, block_rows> parents_; ///< By source, and then by row of the block.
    BoundKernel::Columns columns_;
    BoundKernel::Presence presence_;
};

} // namespace

void Hierarchy::set_parent(Entity child, Entity parent) const {
    Core& core = world_.core(holder);
    const StructuralCall call(core, "set_parent");
    const Storage& storage = core.storage();
    child = core.real(child);
    parent = core.real(parent);
    const char* const problem =
        storage.entities.find(child) == nullptr              ? "the child is dead"
        : parent && storage.entities.find(parent) == nullptr ? "the parent is dead"
        : storage.forest.would_close_cycle(child, parent)    ? "that would close a cycle"
                                                             : nullptr;
    if (problem != nullptr) {
        throw Error("weft: cannot make " + name_of(child) + " a child of " + name_of(parent) +
                    ": " + problem);
    }
    set_parent_one(core, child, parent);
}

Entity Hierarchy::parent(Entity child) const {
    const Core& core = world_.core(holder);
    const StructureReadLock read_lock(core, "parent");
    child = core.real(child);
    return core.storage().entities.find(child) != nullptr ? core.storage().forest.parent(child)
                                                          : Entity{};
}

std::vector<Entity> Hierarchy::children(Entity parent) const {
    const Core& core = world_.core(holder);
    const StructureReadLock read_lock(core, "children");
    parent = core.real(parent);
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
    return remove_and_cascade(core, *SetState::of(with_descendants(core, set.rows())), true);
}

void Hierarchy::run(Closure closure) const {
    Core& core = world_.core(holder);
    ClaimedPass pass(core, closure, Threading::parallel);
    pass.match(nullptr);
    const auto levels =
        core.level_cache.levels_of(core.workers, core.storage(), pass.matches().rows(*core.pool));
    for (std::size_t begin = 0; const std::size_t end : levels->ends) {
        pass.split({}, {begin, end},
                   [&](Range range) { LevelRunner(core, pass.kernel(), *levels).run(range); });
        begin = end;
    }
    pass.finish();
}

} // namespace weft
