// The calls that match entities by their components: `iterate`, queries, `access` and views.

#include "pass/pass.hpp"
#include "pass/plain_pass.hpp"

#include <weft/lookup.hpp>
#include <weft/mut.hpp>
#include <weft/query.hpp>
#include <weft/view.hpp>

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

constexpr Kernel no_closure{};

/// For a query with no set and no filter: calls `use` with its plan, in a glance.
template <class Use>
auto with_plan(const QueryTerms& terms, const char* call, Use use) {
    const Pass pass(terms.core(), {&no_closure, nullptr}, Threading::serial, &terms.description);
    const StructureReadLock read_lock(terms.core(), call);
    return use(pass.plan());
}

bool has_only_keys(const QueryTerms& terms) {
    return !terms.within && terms.description.filters.empty();
}

/// Calls `use` with the entities that match. Unless there are filters, that takes no claim.
template <class Use>
auto with_matches(const QueryTerms& terms, Threading threading, const char* call, Use use) {
    Core& core = terms.core();
    const SetArgument set(core, terms.within.value_or(IdSet{}), call);
    const auto match = [&](Pass& pass) {
        pass.match(pass.filter({}, terms.within ? &set.rows() : nullptr));
        return use(pass.matches());
    };
    if (terms.description.filters.empty()) {
        Pass pass(core, {&no_closure, nullptr}, Threading::serial, &terms.description);
        const StructureReadLock read_lock(core, call);
        return match(pass);
    }
    ClaimedPass pass(core, {&no_closure, nullptr}, threading, &terms.description);
    auto result = match(pass);
    pass.finish();
    return result;
}

WEFT_NOINLINE void run_any_pass(Core& core, const PassArguments& arguments, Closure closure,
                                std::span<IdSet> captured) {
    std::optional<SetArgument> within;
    if (arguments.within != nullptr) {
        within.emplace(core, *arguments.within, "a pass");
    }

    ClaimedPass pass(core, closure, arguments.threading, arguments.query);
    pass.match_and_run(pass.filter({}, within ? &within->rows(&core.workers) : nullptr),
                       [&] { pass.run({}); });
    for (std::size_t n = 0; n < captured.size(); ++n) {
        captured[n] = SetState::make(core, pass.take_capture(n));
    }
    pass.finish();
}

} // namespace

QueryDescription describe_keys(const Core& core, const Key& with, const Key& without) {
    return {{.with = Core::mask_of(with),
             .without = Core::mask_of(without),
             .is_complete = true,
             .is_foreign = !core.owns(with) || !core.owns(without)},
            {},
            {}};
}

void run_pass(Core& core, const PassArguments& arguments, Closure closure,
              std::span<IdSet> captured) {
    if (arguments.within != nullptr || !core.fast_paths.takes_shortcuts ||
        !try_plain_pass(core, closure, arguments.threading, arguments.query)) [[unlikely]] {
        run_any_pass(core, arguments, closure, captured);
    }
}

void run_once(Core& core, Closure closure) {
    ClaimedPass pass(core, closure, Threading::serial);
    pass.call({});
    pass.finish();
}

void run_claimed(Core& core, const QueryDescription* query, Closure closure) {
    Pass pass(core, closure, Threading::serial, query);
    pass.match_and_run(nullptr, [&] { pass.start_chunks().run({0, pass.matches().size()}); });
}

void record_write(const ViewBinding& binding, Entity entity) noexcept {
    if (!binding.directory->may_write(*binding.ids, binding.write_check)) {
        const Storage& storage = binding.core->storage();
        storage.write(*storage.entities.find(entity), (*binding.core->registry)[*binding.ids]);
    }
}

std::byte* find_claimed(Core& core, Entity entity, const Request& request) {
    entity = core.real(entity);
    const Storage& storage = core.storage();
    const Component& component = core.component(*request.type);
    std::byte* const value = storage.find(entity, component);
    if (value == nullptr && request.required) {
        storage.throw_not_found(entity, component);
    }
    if (value != nullptr && request.writes) {
        const Location at = *storage.entities.find(entity);
        if (storage.tables[at.table].is_read_only()) {
            throw Error("weft: cannot write " + component.name + " of " + name_of(entity) +
                        ": it is a ghost; to read it, ask for it as const");
        }
        return storage.write(at, component);
    }
    return value;
}

void throw_not_found(const Core& core, Entity entity, const ComponentType& type) {
    core.storage().throw_not_found(core.real(entity), core.component(type));
}

std::size_t run_lookup(World& world, std::span<const Entity> handles, std::size_t room,
                       Closure closure) {
    Core& core = Core::of(world);
    const Component& component = core.component(*closure.kernel->parameters[0].type);
    if (room != handles.size()) {
        throw Error("weft: a lookup of " + component.name + " has " +
                    std::to_string(handles.size()) + " handles, but room for " +
                    std::to_string(room));
    }
    ClaimedPass pass(core, closure, Threading::parallel);
    std::atomic<std::size_t> found = 0;
    pass.split({}, {0, handles.size()}, [&, &storage = core.storage()](Range range) {
        // Each handle costs two cache misses, the second of which depends on the first. Taking each
        // step for a whole batch lets the misses overlap.
        std::array<std::byte*, 128> values{};
        std::size_t hits = 0;
        for (std::size_t first = range.begin; first < range.end; first += values.size()) {
            const std::span batch =
                handles.subspan(first, std::min(values.size(), range.end - first));
            for (const Entity entity : batch) {
                storage.entities.prefetch(entity);
            }
            for (std::size_t i = 0; i < batch.size(); ++i) {
                values[i] = storage.find(storage.directory.real(batch[i]), component);
                prefetch(values[i]);
                hits += values[i] != nullptr ? 1U : 0U;
            }
            closure({values.data(), first, batch.size()});
        }
        found += hits;
    });
    pass.finish();
    return found;
}

Key QueryTerms::key_for(ComponentTypes types) const {
    return core().key_for(types);
}

void QueryTerms::add_key(ComponentMask QueryDescription::*side, const Key& key) {
    description.*side = description.*side | core().own_mask(key, "a Query");
}

void QueryTerms::confine_to(const IdSet& ids) {
    const SetArgument checked_set(core(), ids, "a Query");
    within = within ? *within & ids : ids;
}

std::size_t QueryTerms::count(Threading threading) const {
    if (has_only_keys(*this)) {
        return with_plan(*this, "Query::count", &MatchList::count);
    }
    return with_matches(*this, threading, "Query::count",
                        [](const MatchList& rows) { return rows.size(); });
}

IdSet::Iterator QueryTerms::handles(Threading threading) const {
    const auto all = std::make_shared<std::vector<Entity>>();
    if (description.sorter == nullptr) {
        *all = with_matches(*this, threading, "Query::begin", std::mem_fn(&MatchList::handles));
    } else {
        auto handle_of = [](Entity entity) { return entity; };
        CollectLoop loop(handle_of, *all);
        run_pass(core(), arguments(threading), loop.closure());
    }
    return {all, *all};
}

Entity QueryTerms::first(Threading threading) const {
    if (description.sorter == nullptr && has_only_keys(*this)) {
        return with_plan(*this, "Query::first", [](const PassPlan& plan) {
            MatchList rows;
            if (MatchList::Progress start; plan.access().toggled != nullptr) {
                rows.assign_next(plan, start, 1);
            } else {
                rows.assign(plan, nullptr);
            }
            return rows.first();
        });
    }
    if (description.sorter == nullptr) {
        return with_matches(*this, threading, "Query::first",
                            [](const MatchList& rows) { return rows.first(); });
    }
    const IdSet::Iterator sorted = handles(threading);
    return sorted != IdSet::Iterator() ? *sorted : Entity{};
}

IdSet QueryTerms::sample(Threading threading, std::size_t count, Rng& rng) const {
    return with_matches(*this, threading, "Query::sample", [&](const MatchList& rows) {
        // Floyd's algorithm, which draws once for each that it takes.
        std::vector<bool> is_taken(rows.size());
        std::vector<std::size_t> taken;
        for (std::size_t last = rows.size() - std::min(count, rows.size()); last < rows.size();
             ++last) {
            const std::size_t drawn = rng.below(last + 1);
            taken.push_back(is_taken[drawn] ? last : drawn);
            is_taken[taken.back()] = true;
        }
        std::ranges::sort(taken);
        return SetState::make(core(), rows.rows_numbered(taken, *core().pool));
    });
}

IdSet QueryTerms::ids(Threading threading) const {
    return with_matches(*this, threading, "Query::ids", [&](const MatchList& rows) {
        return SetState::make(core(), rows.rows(*core().pool));
    });
}

} // namespace weft::detail
