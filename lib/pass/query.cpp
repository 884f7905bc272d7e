// The calls that match entities by their components: `iterate`, queries, `access` and views.

#include "pass/pass.hpp"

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

/// Calls `use` with the entities that match. Unless there are filters, that takes no claim.
template <class Use>
auto with_matches(const QueryTerms& terms, Threading threading, const char* call, Use use) {
    static constexpr Kernel no_closure{};
    Core& core = terms.core();
    const SetArgument set(core, terms.within.value_or(IdSet{}), call);
    const auto match = [&](Pass& pass) {
        pass.match(pass.filter({}, terms.within ? &set.rows() : nullptr));
        return use(pass.matches());
    };
    if (terms.description.filters.empty()) {
        Pass pass(core, {&no_closure, nullptr}, Threading::serial, terms.description);
        const StructureReadLock read_lock(core, call);
        return match(pass);
    }
    ClaimedPass pass(core, {&no_closure, nullptr}, threading, terms.description);
    auto result = match(pass);
    pass.finish();
    return result;
}

/// The query that a call's arguments describe.
class GivenQuery : NonCopyable {
public:
    /// Throws Error for a key of another world.
    GivenQuery(const Core& core, const PassArguments& arguments, const Kernel& kernel)
        : query_(arguments.query != nullptr ? arguments.query : &Pass::everything) {
        if (arguments.with != nullptr) {
            const auto taker = [&] { return "the pass over " + signature_of(kernel); };
            query_ = &keys_.emplace();
            keys_->with = core.own_mask(*arguments.with, taker);
            keys_->without = core.own_mask(*arguments.without, taker);
        }
    }

    [[nodiscard]] const QueryDescription& description() const { return *query_; }

    /// Throws Error if it has a positive key, and that lacks what the closure requires.
    void require_complete(const Core& core, const Pass& pass) const {
        if (keys_ && pass.access().with != keys_->with) {
            throw Error("weft: the closure " + signature_of(pass.kernel().kernel()) + " requires " +
                        core.registry->names(pass.access().with - keys_->with) +
                        ", which the positive key lacks; add it to the key, or take a pointer to "
                        "make it optional");
        }
    }

private:
    const QueryDescription* query_;
    std::optional<QueryDescription> keys_;
};

} // namespace

void run_pass(Core& core, const PassArguments& arguments, Closure closure,
              std::span<IdSet> captured) {
    const GivenQuery query(core, arguments, *closure.kernel);
    std::optional<SetArgument> within;
    if (arguments.within != nullptr) {
        within.emplace(core, *arguments.within, "a pass");
    }

    ClaimedPass pass(core, closure, arguments.threading, query.description());
    query.require_complete(core, pass);
    pass.match(pass.filter({}, within ? &within->rows(&core.workers) : nullptr));
    pass.run({});
    for (std::size_t n = 0; n < captured.size(); ++n) {
        captured[n] = SetState::make(core, pass.take_capture(n));
    }
    pass.finish();
}

void run_once(Core& core, Closure closure) {
    ClaimedPass pass(core, closure, Threading::serial);
    pass.call({});
    pass.finish();
}

void run_claimed(Core& core, const PassArguments& arguments, Closure closure) {
    const GivenQuery query(core, arguments, *closure.kernel);
    Pass pass(core, closure, Threading::serial, query.description());
    query.require_complete(core, pass);
    pass.match(nullptr);
    pass.start_chunks().run({0, pass.matches().size()});
}

void mark_written(const ViewBinding& binding, Entity entity) noexcept {
    if (!binding.directory->may_write(*binding.ids, binding.write_check)) {
        const Storage& storage = binding.core->storage();
        const Location at = *storage.entities.find(entity);
        storage.mark_written(storage.tables[at.table], (*binding.core->registry)[*binding.ids],
                             at.row, 1);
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
        storage.mark_written(storage.tables[at.table], component, at.row, 1);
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
            closure.kernel->dense(closure.object, {values.data(), first, batch.size()});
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
    description.*side = description.*side | core().own_mask(key, [] { return "a Query"; });
}

void QueryTerms::confine_to(const IdSet& ids) {
    const SetArgument checked_set(core(), ids, "a Query");
    within = within ? *within & ids : ids;
}

std::size_t QueryTerms::count(Threading threading) const {
    return with_matches(*this, threading, "Query::count",
                        [](const MatchList& rows) { return rows.size(); });
}

IdSet::Iterator QueryTerms::handles(Threading threading) const {
    if (description.sorter == nullptr) {
        return ids(threading).begin();
    }
    const auto all = std::make_shared<std::vector<Entity>>();
    auto handle_of = [](Entity entity) { return entity; };
    CollectLoop loop(handle_of, *all);
    run_pass(core(), arguments(threading), loop.closure());
    return {all, *all};
}

Entity QueryTerms::first(Threading threading) const {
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
