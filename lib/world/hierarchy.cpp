#include "world/pass.hpp"
#include "world/transaction.hpp"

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
    LevelRunner(const Core& core, const BoundKernel& kernel)
        : storage_(&core.storage()), kernel_(&kernel) {
        kernel.start_columns(columns_);
        const std::span<const Parameter> parameters = kernel.kernel().parameters;
        for (std::size_t i = 0; i < parameters.size(); ++i) {
            if (parameters[i].role == Role::parent) {
                parent_sources_.push_back({i, &core.component(*parameters[i].type)});
            }
        }
        parents_.resize(parent_sources_.size() * block_rows);
    }

    void run(std::span<const Levels::Item> items) {
        while (!items.empty()) {
            const Location start = RowBlock::start_for(items[0].at);
            std::size_t count = 0;
            for (; count < items.size() && RowBlock::start_for(items[count].at) == start; ++count) {
                indices_[count] =
                    static_cast<std::uint16_t>(index(items[count].at.row) % block_rows);
            }
            run_block(start, items.first(count));
            items = items.subspan(count);
        }
    }

private:
    struct ParentSource {
        std::size_t parameter;
        const Component* component;
    };

    void run_block(Location start, std::span<const Levels::Item> items) {
        const Directory directory = storage_->directory;
        const void** values = parents_.data();
        for (const auto [parameter, component] : parent_sources_) {
            const ComponentId id = component->id;
            const std::size_t size = component->size;
            Entity parent; // Siblings mostly lie together.
            const std::byte* value = nullptr;
            for (std::size_t i = 0; i < items.size(); ++i) {
                if (items[i].parent != parent) {
                    parent = items[i].parent;
                    value = directory.find(parent, id, size);
                    prefetch(value);
                }
                values[indices_[i]] = value;
            }
            columns_[parameter] = bytes_of(*values);
            values += block_rows;
        }
        const Table& table = storage_->tables[start.table];
        const auto* const presence = kernel_->find_block(table, start.row, columns_, presence_);
        kernel_->kernel().sparse(kernel_->object(), {.columns = columns_.data(),
                                                     .first = 0,
                                                     .count = items.size(),
                                                     .indices = indices_.data(),
                                                     .presence = presence});
    }

    const Storage* storage_;
    const BoundKernel* kernel_;
    InlineVector<ParentSource, 4> parent_sources_;
    InlineVector<const void*, block_rows> parents_; ///< By source, and then by row of the block.
    RowIndices indices_;
    BoundKernel::Columns columns_;
    BoundKernel::Presence presence_;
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
    Transaction::set_parent_one(core, child, parent);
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
    const auto levels = core.level_cache.levels_of(core.storage(), pass.matches().rows(*core.pool));
    for (std::size_t begin = 0; const std::size_t end : levels->ends) {
        pass.split({}, {begin, end}, [&](Range range) {
            LevelRunner(core, pass.kernel())
                .run(std::span(levels->items).subspan(range.begin, range.size()));
        });
        begin = end;
    }
    pass.finish();
}

} // namespace weft
