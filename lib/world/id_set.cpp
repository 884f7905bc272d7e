#include "world/guards.hpp"

#include <weft/id_set.hpp>

namespace weft {

using detail::Core;
using detail::RowSet;
using detail::SetArgument;
using detail::SetState;
using detail::StructureReadLock;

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
    return state_->contains(entity);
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

} // namespace weft
