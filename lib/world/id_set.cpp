// The operations of an IdSet, and the calls that change all of its members.

#include "world/guards.hpp"
#include "world/transaction.hpp"

#include <weft/id_set.hpp>

namespace weft {

using namespace detail;

namespace {

/// Null for a set that is empty and fits any world.
const Core* world_of(const IdSet& set) {
    const auto& state = SetState::of(set);
    return state != nullptr ? state->world() : nullptr;
}

/// Calls `use(world, rows of a, rows of b)`, unless neither set has a world.
template <class Result, class Use>
Result with_rows(const IdSet& a, const IdSet& b, const char* call, Result if_no_world, Use use) {
    const Core* const core = world_of(a) != nullptr ? world_of(a) : world_of(b);
    if (core == nullptr) {
        return if_no_world;
    }
    const SetArgument left(*core, a, call);
    const SetArgument right(*core, b, call);
    const StructureReadLock read_lock(*core, call);
    return use(*core, left.rows(), right.rows());
}

template <class Operation>
IdSet combine(const IdSet& a, const IdSet& b, const char* call, Operation operation) {
    return with_rows(a, b, call, IdSet{}, [&](const Core& core, const RowSet& x, const RowSet& y) {
        return SetState::make(core, operation(x, y));
    });
}

/// Calls `visit` with the address of each member's value, if its table has the component.
template <class Visit>
void for_each_value(const Tables& tables, const RowBlock& block, const Component& component,
                    Visit visit) {
    const Column column = tables[block.first.table].column(component);
    if (RowIndices rows; column.data != nullptr) {
        for (const std::size_t offset : block.list(rows)) {
            visit(column.at(block.first.row + offset));
        }
    }
}

} // namespace

std::size_t IdSet::size() const {
    const Core* const core = world_of(*this);
    if (core == nullptr) {
        return 0;
    }
    const StructureReadLock read_lock(*core, "IdSet::size");
    return state_->rows().size();
}

bool IdSet::contains(Entity entity) const {
    const Core* const core = world_of(*this);
    if (core == nullptr) {
        return false;
    }
    const StructureReadLock read_lock(*core, "IdSet::contains");
    const Location* const location = core->storage().entities.find(entity);
    return location != nullptr && state_->rows().contains(*location);
}

IdSet::Iterator IdSet::begin() const {
    const Core* const core = world_of(*this);
    if (core == nullptr) {
        return {};
    }
    const StructureReadLock read_lock(*core, "IdSet::begin");
    const SetState::Handles handles = state_->handles();
    return {handles, *handles};
}

IdSet operator|(const IdSet& a, const IdSet& b) {
    return combine(a, b, "a union", [](const RowSet& x, const RowSet& y) { return x | y; });
}

IdSet operator&(const IdSet& a, const IdSet& b) {
    return combine(a, b, "an intersection", [](const RowSet& x, const RowSet& y) { return x & y; });
}

IdSet operator-(const IdSet& a, const IdSet& b) {
    return combine(a, b, "a difference", [](const RowSet& x, const RowSet& y) { return x - y; });
}

bool operator==(const IdSet& a, const IdSet& b) {
    return with_rows(a, b, "a comparison", true,
                     [](const Core&, const RowSet& x, const RowSet& y) { return x == y; });
}

std::size_t World::remove(const IdSet& ids) {
    const SetArgument set(core(), ids, "remove");
    const StructuralCall call(*core_, "remove");
    return Transaction::destroy_set(*core_, set.state());
}

void World::detach_type(const IdSet& ids, const ComponentType& type) {
    const SetArgument set(core(), ids, "detach");
    const StructuralCall call(*core_, "detach");
    Transaction transaction(*core_);
    transaction.move(set.state(), core_->component(type), false);
    transaction.run();
}

void World::attach_value(const IdSet& ids, const ComponentType& type, Value value) {
    const SetArgument set(core(), ids, "attach");
    const StructuralCall call(*core_, "attach");
    const Component& component = core_->component(type);
    const Tables& tables = core_->storage().tables;
    Transaction transaction(*core_);
    transaction.move(set.state(), component, true);
    transaction.prepare();

    const RowSet& rows = set.rows();
    if (component.is_trivial()) {
        transaction.apply();
        const std::size_t blocks = component.is_tag() ? 0 : rows.blocks().size();
        core_->workers.parallel_for_nothrow(
            blocks, rows.size() * component.size, [&](std::size_t i) {
                for_each_value(tables, rows.blocks()[i], component,
                               [&](std::byte* to) { component.relocate(to, value.source); });
            });
    } else {
        Values copies(component, rows.size()); // Made first, since copying can throw.
        copies.build(
            [&](std::byte* copy, std::size_t /*i*/) { value.construct(copy, value.source); });
        for (const RowBlock& block : rows.blocks()) {
            for_each_value(tables, block, component, [&](std::byte* old) { component.drop(old); });
        }
        transaction.apply();
        for (const RowBlock& block : rows.blocks()) {
            for_each_value(tables, block, component,
                           [&](std::byte* to) { copies.move_next_to(to, 1); });
        }
    }
    for (const RowBlock& block : rows.blocks()) {
        core_->storage().mark_written(tables[block.first.table], component, block.first.row, 1);
    }
    transaction.finish();
}

} // namespace weft
