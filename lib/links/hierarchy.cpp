#include "change/one_row.hpp"
#include "links/border_rules.hpp"
#include "links/cascade.hpp"
#include "links/link_forecast.hpp"
#include "pass/pass.hpp"

#include <weft/hierarchy.hpp>

namespace weft {

using namespace detail;

namespace {

constexpr const char* holder = "Hierarchy";

/// Calls a closure for some of one level, block by block.
class LevelRunner {
public:
    LevelRunner(const Core& core, const BoundClosure& bound, const Levels& levels)
        : storage_(&core.storage()), levels_(&levels), call_(bound) {
        const std::span<const Parameter> parameters = bound.kernel().parameters;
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
            call_.enter(storage_->tables[block->value.table], block->value.row);
            call_.run({.count = rows.size(), .indices = &levels_->indices[rows.begin]});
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
            call_.set_column(parameter, bytes_of(*values));
            values += block_rows;
        }
    }

    const Storage* storage_;
    const Levels* levels_;
    KernelCall call_;
    InlineVector<ParentSource, 4> parent_sources_;
    InlineVector<const void*, block_rows> parents_; ///< By source, and then by row of the block.
};

} // namespace

void Hierarchy::set_parent(Entity child, Entity parent) const {
    Core& core = world_.core(holder);
    const StructuralCall call(core, "set_parent");
    const Storage& storage = core.storage();
    child = core.real(child);
    parent = core.real(parent);
    const LinkTable& links = storage.links.hierarchy();
    const auto refuse = [&](const char* why) {
        throw Error("weft: cannot make " + name_of(child) + " a child of " + name_of(parent) +
                    ": " + why);
    };
    if (storage.entities.find(child) == nullptr) {
        refuse("the child is dead");
    }
    if (!parent) {
        if (const Entity old = links.target_of(child)) {
            unlink_one(core, links.type(), {slot_of(child), slot_of(old)});
        }
        return;
    }
    if (storage.entities.find(parent) == nullptr) {
        refuse("the parent is dead");
    }
    if (is_ghost(storage, child) || is_ghost(storage, parent)) {
        refuse("one is a ghost, and a family stays on one rank");
    }
    if (const EntitySet nobody(core.pool.get());
        LinkForecast(links, nobody).would_close_cycle(child, parent)) {
        refuse("that would close a cycle");
    }
    link_one(core, links.type(), {slot_of(child), slot_of(parent)}, nullptr, LinkOrder::newest);
}

Entity Hierarchy::parent(Entity child) const {
    const Core& core = world_.core(holder);
    const StructureReadLock read_lock(core, "parent", Glance::brief);
    child = core.real(child);
    return core.storage().entities.find(child) != nullptr
               ? core.storage().links.hierarchy().target_of(child)
               : Entity{};
}

std::vector<Entity> Hierarchy::children(Entity parent) const {
    const Core& core = world_.core(holder);
    const StructureReadLock read_lock(core, "children");
    parent = core.real(parent);
    std::vector<Entity> all;
    if (core.storage().entities.find(parent) != nullptr) {
        core.storage().links.hierarchy().for_each_source(
            parent, [&](Entity child) { all.push_back(child); });
    }
    return all;
}

IdSet Hierarchy::subtrees(const IdSet& roots) const {
    const Core& core = world_.core(holder);
    const SetArgument set(core, roots, "subtrees");
    const StructureReadLock read_lock(core, "subtrees");
    return SetState::make(core, set.rows() | find_victims(core.storage(), set.rows(),
                                                          Cascade::Along::children, *core.pool));
}

std::size_t Hierarchy::remove_subtrees(const IdSet& roots) const {
    Core& core = world_.core(holder);
    const SetArgument set(core, roots, "remove_subtrees");
    const StructuralCall call(core, "remove_subtrees");
    return remove_and_cascade(core, set.state(), Cascade::Along::both);
}

void Hierarchy::run(Closure closure) const {
    Core& core = world_.core(holder);
    ClaimedPass pass(core, closure, Threading::parallel);
    pass.match(nullptr);
    const auto levels =
        core.level_cache.levels_of(core.workers, core.storage(), pass.matches().rows(*core.pool));
    for (std::size_t begin = 0; const std::size_t end : levels->ends) {
        pass.split({}, {begin, end},
                   [&](Range range) { LevelRunner(core, pass.bound(), *levels).run(range); });
        begin = end;
    }
    pass.finish();
}

} // namespace weft
