// The operations of an IdSet, and the calls that change all of its members.

#include "change/transaction.hpp"
#include "exec/parallel_rows.hpp"
#include "world/guards.hpp"

#include <weft/id_set.hpp>

namespace weft {

using namespace detail;

namespace {

/// Null for a set that is empty and fits any world.
const Core* world_of(const IdSet& set) {
    const SetState* const state = SetState::of(set);
    return state != nullptr ? state->world() : nullptr;
}

/// Calls `use(world)` while no rows move. With no world, the result is default-built.
template <class Use>
auto read(const IdSet& set, const char* call, Use use) {
    const Core* const core = world_of(set);
    if (core == nullptr) {
        return decltype(use(*core)){};
    }
    const StructureReadLock read_lock(*core, call);
    return use(*core);
}

/// Reads two sets with `use(world, rows of a, rows of b)`.
template <class Use>
auto read(const IdSet& a, const IdSet& b, const char* call, Use use) {
    return read(world_of(a) != nullptr ? a : b, call, [&](const Core& core) {
        return use(core, SetArgument(core, a, call).rows(), SetArgument(core, b, call).rows());
    });
}

IdSet combine(const IdSet& a, const IdSet& b, const char* call, SetOperation operation) {
    return read(a, b, call, [&](const Core& core, const RowSet& x, const RowSet& y) {
        std::optional<IdleWorkers> idle;
        const Workers* const workers =
            is_large(core.workers, x, y) ? idle.emplace(core).get() : nullptr;
        return SetState::make(core, combine_rows(workers, operation, x, y, *core.pool));
    });
}

/// Calls `visit` with the address of each member's value, if it has the component.
template <class Visit>
void for_each_value(const Tables& tables, const RowBlock& block, const Component& component,
                    Visit visit) {
    const Table& table = tables[block.first.table];
    if (const Column column = table.column(component); column.data != nullptr) {
        block.for_each([&](Row row) { visit(column.at(row)); });
    } else if (const Page* const page = table.toggled().page(component.id, block.first.row)) {
        block.for_each([&](Row row) {
            if (page->has(row)) {
                visit(page->at(row));
            }
        });
    }
}

} // namespace

std::size_t IdSet::size() const {
    return read(*this, "IdSet::size", [&](const Core&) { return state_->rows().size(); });
}

bool IdSet::contains(Entity entity) const {
    return read(*this, "IdSet::contains", [&](const Core& core) {
        const Location* const location = core.storage().entities.find(core.real(entity));
        return location != nullptr && state_->rows().contains(*location);
    });
}

IdSet::Iterator IdSet::begin() const {
    const auto all = read(*this, "IdSet::begin", [&](const Core&) { return state_->handles(); });
    return all != nullptr ? Iterator(all, *all) : end();
}

IdSet operator|(const IdSet& a, const IdSet& b) {
    return combine(a, b, "a union", SetOperation::unite);
}

IdSet operator&(const IdSet& a, const IdSet& b) {
    return combine(a, b, "an intersection", SetOperation::intersect);
}

IdSet operator-(const IdSet& a, const IdSet& b) {
    return combine(a, b, "a difference", SetOperation::subtract);
}

bool operator==(const IdSet& a, const IdSet& b) {
    return !read(a, b, "a comparison", [](const Core&, auto& x, auto& y) { return x != y; });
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
    transaction.reshape(set.state(), core_->component(type), false);
    transaction.run();
}

void World::attach_value(const IdSet& ids, const ComponentType& type, Value value) {
    const SetArgument set(core(), ids, "attach");
    const StructuralCall call(*core_, "attach");
    const Component& component = core_->component(type);
    const Tables& tables = core_->storage().tables;
    Transaction transaction(*core_);
    transaction.reshape(set.state(), component, true);
    transaction.prepare();

    const RowSet& rows = set.rows();
    if (component.is_trivial()) {
        transaction.apply();
        const std::size_t blocks = component.is_tag() ? 0 : rows.blocks().size();
        core_->workers.parallel_for_nothrow(
            blocks, rows.size() * component.size, [&](std::size_t i) {
                for_each_value(tables, rows.blocks()[i], component,
                               [&](std::byte* to) { component.relocate_one(to, value.source); });
            });
    } else {
        Values copies(component, rows.size()); // Made first, since copying can throw.
        copies.build(
            [&](std::byte* copy, std::size_t /*i*/) { value.construct(copy, value.source); });
        transaction.save_replaced_values();
        for (const RowBlock& block : rows.blocks()) {
            for_each_value(tables, block, component, [&](std::byte* old) { component.drop(old); });
        }
        transaction.apply();
        for (const RowBlock& block : rows.blocks()) {
            for_each_value(tables, block, component,
                           [&](std::byte* to) { copies.move_next_to(to, 1); });
        }
    }
    for (const RowBlock& block :
         rows.blocks().first(component.records_writes ? rows.blocks().size() : 0)) {
        core_->storage().mark_written(tables[block.first.table], component, block);
    }
    transaction.finish();
}

} // namespace weft
