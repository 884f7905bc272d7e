// The operations of an IdSet.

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

} // namespace weft
