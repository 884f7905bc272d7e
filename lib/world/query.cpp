#include "exec/match_list.hpp"
#include "world/guards.hpp"

#include <weft/error.hpp>
#include <weft/key.hpp>
#include <weft/query.hpp>

namespace weft {

namespace {

detail::WorldId common_world(detail::WorldId a, detail::WorldId b) {
    if (a != b && a != detail::WorldId::none && b != detail::WorldId::none) {
        throw Error("weft: a Key cannot be combined with a Key of another world");
    }
    return a != detail::WorldId::none ? a : b;
}

} // namespace

Key operator+(const Key& a, const Key& b) {
    return {common_world(a.world_, b.world_), a.mask_ | b.mask_};
}

Key operator-(const Key& a, const Key& b) {
    return {common_world(a.world_, b.world_), a.mask_ - b.mask_};
}

} // namespace weft

namespace weft::detail {

namespace {

/// Calls `use` with the match list of the entities that match.
template <class Use>
auto with_matches(const QueryTerms& terms, const char* call, Use use) {
    Core& core = terms.core();
    Access access;
    if (terms.sorter != nullptr) {
        declare(terms.sorter->parameters(), core.scope(), access);
    }
    access = {.rows = {},
              .with = access.with | Core::mask_of(terms.with),
              .without = Core::mask_of(terms.without),
              .wide = {}};
    shield_ghosts(*core.registry, terms.ghosts, access);
    const SetArgument within(core, terms.within.value_or(IdSet{}), call);
    const StructureReadLock read_lock(core, call);
    return use(MatchList(core.storage.tables, access.with, access.without,
                         terms.within ? &within.rows() : nullptr));
}

} // namespace

Key QueryTerms::key_for(ComponentTypes types) const {
    return core().key_for(types);
}

const Key& QueryTerms::checked(const Key& key) const {
    core().own_mask(key, [] { return "a Query"; });
    return key;
}

void QueryTerms::confine_to(const IdSet& ids) {
    const SetArgument checked_set(core(), ids, "a Query");
    within = within ? *within & ids : ids;
}

std::size_t QueryTerms::count() const {
    return with_matches(*this, "Query::count", [](const MatchList& rows) { return rows.size(); });
}

IdSet QueryTerms::ids() const {
    return with_matches(*this, "Query::ids",
                        [&](const MatchList& rows) { return SetState::make(core(), rows.rows()); });
}

} // namespace weft::detail
