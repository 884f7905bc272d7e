#include "pass/pass.hpp"

#include <weft/detail/piece_loops.hpp>

#include <numeric>

namespace weft::detail {

void declare(const QueryDescription& query, const BindingScope& scope, Access& access) {
    for (const OwnedClosure& filter : query.filters) {
        declare(filter.serial->parameters, scope, access);
    }
    if (query.sorter != nullptr) {
        declare(query.sorter->parameters(), scope, access);
    }
    access.with = access.with | query.with;
    access.without = query.without;
    complete_access(scope.components, query.hidden, access);
}

// With g++ 11 this is no constant. But it is all zeros, so other initialisers may use it first.
const QueryDescription Pass::everything{};

Pass::Pass(Core& core, Closure closure, Threading threading, const QueryDescription& query)
    : core_(&core), query_(&query), threading_(threading), kernel_(core.scope(), closure) {
    declare(closure.kernel->parameters, core.scope(), access_);
    if (&query != &everything) {
        declare(query, core.scope(), access_);
        bind_filters();
    } else {
        complete_access(*core.registry, Hidden::left_out, access_);
    }
}

Pass::Pass(Core& core, Closure closure, Threading threading, const Access& access)
    : core_(&core), query_(&everything), threading_(threading), kernel_(core.scope(), closure),
      access_(access), estimate_(std::in_place) {
    matches_.keep_tables();
}

Pass::Pass(Core& core, Closure closure, Threading threading, const Access& access,
           const QueryDescription& query)
    : Pass(core, closure, threading, access) {
    query_ = &query;
    bind_filters();
}

void Pass::bind_filters() {
    for (const OwnedClosure& filter : query_->filters) {
        const Threading threading = filter.parallel != nullptr ? threading_ : Threading::serial;
        filters_.emplace_back(*core_, filter.closure(threading), threading, access_);
    }
}

void Pass::join_step(const StepScope& step) { // NOLINT(misc-no-recursion): a filter has none.
    step_ = &step;
    kernel_.join_step(step);
    for (Pass& predicate : filters_) {
        predicate.join_step(step);
    }
}

void Pass::begin_part() const {
    if (step_ != nullptr) {
        ++step_->part;
    }
}

bool Pass::query_draws() const {
    const Sorter* const sorter = query_->sorter.get();
    return std::ranges::any_of(filters_,
                               [](const Pass& filter) { return filter.kernel_.takes_rng(); }) ||
           (sorter != nullptr &&
            (sorter->draws() ||
             std::ranges::count(sorter->parameters(), Role::rng, &Parameter::role) > 0));
}

// Branch 0 is for the key of a sorted pass, and branch 1 for its random order.
void Pass::set_draws(const RngSource& source) {
    kernel_.set_draws(source);
    for (std::uint64_t branch = 2; Pass & predicate : filters_) {
        predicate.kernel_.set_draws(source.branch(branch++));
    }
}

const RowSet* Pass::run_filters(const PassContext& context, const RowSet* within) {
    for (Pass& predicate : filters_) {
        predicate.match(within);
        predicate.run(context);
        predicate.deliver(context);
        predicate.commands_.forward(commands_);
        filtered_ = predicate.take_capture(0);
        within = &filtered_;
    }
    return within;
}

void Pass::match(const RowSet* within) {
    begin_part();
    within_ = within;
    const Storage& storage = core_->storage();
    matches_.assign(storage.tables, access_, within);
    if (core_->registry->records_any_writes()) {
        matches_.walk({0, matches_.size()}, [&](const MatchList::ChunkSlice& slice) {
            if (const RowBlock* const members = slice.chunk->members) {
                kernel_.mark_written(storage, *slice.chunk->table, *members);
            } else {
                kernel_.mark_written(storage, *slice.chunk->table, Row{}, slice.count);
            }
        });
    }
}

void Pass::run(const PassContext& context) {
    if (query_->sorter != nullptr) {
        run_part(context, 0, [&] { run_sorted(); });
    } else {
        start_chunks();
        split(context, {0, matches_.size()}, [&](Range range) { runner_.run(range); });
    }
    if (const auto finish = kernel_.kernel().finish) {
        run_part(context, matches_.size(), [&] { finish(kernel_.object()); });
    }
}

void read_keys(const Pass& sorted, Closure key) {
    Pass keys(*sorted.core_, key, Threading::serial, sorted.access_);
    if (sorted.step_ != nullptr) {
        keys.join_step(*sorted.step_);
    }
    keys.set_draws(sorted.kernel_.draws().branch(0));
    keys.match(sorted.within_);
    keys.start_chunks().run({0, keys.matches_.size()});
    key.kernel->finish(key.object);
}

std::vector<std::uint32_t> storage_order(const Pass& sorted) {
    std::vector<std::uint32_t> places(sorted.matches().size());
    std::iota(places.begin(), places.end(), 0);
    return places;
}

std::vector<std::uint32_t> random_order(const Pass& sorted) {
    std::vector<std::uint32_t> places = storage_order(sorted);
    sorted.kernel_.draws().branch(1).for_own(0).shuffle(places);
    return places;
}

void Pass::run_sorted() {
    const std::vector<Location> unsorted = matches_.locations();
    std::vector<Location> rows;
    rows.reserve(unsorted.size());
    for (const std::uint32_t number : query_->sorter->order(*this)) {
        rows.push_back(unsorted[number]);
    }
    OrderedRunner runner(kernel_, core_->storage(), rows, *core_->pool);
    runner.run({0, rows.size()});
    for (std::size_t n = 0; n < kernel_.kernel().captures; ++n) {
        runner_.set_capture(n, runner.take_capture(n));
    }
}

bool Pass::call(const PassContext& context, Entity entity) {
    begin_part();
    bool result = false;
    run_part(context, 0, [&] { result = kernel_.call_alone(entity); });
    return result;
}

void Pass::run_as_hook(Location at, std::byte* replaced) {
    ThreadState& thread = core_->threads.current();
    const CallbackScope scope(thread, {core_, &kernel_.kernel(), thread.callback->structural_call});
    Workers::isolate([&] { run_row(at, replaced); });
}

void Pass::run_row(Location at, std::byte* replaced) {
    const Table& table = core_->storage().tables[at.table];
    kernel_.mark_written(core_->storage(), table, at.row, 1);
    BoundKernel::Columns columns;
    kernel_.start_columns(columns);
    if (replaced != nullptr) {
        columns[0] = replaced;
    }
    const std::size_t row = kernel_.find_row(table, at.row, columns);
    kernel_.kernel().dense(kernel_.object(), {columns.data(), row, 1});
}

void Pass::deliver(const PassContext& context) {
    if (commands_.has_events()) {
        context.timed([&] { commands_.deliver(*core_); });
    }
}

void Pass::abandon(ThreadCommands& caller) noexcept { // NOLINT(misc-no-recursion)
    commands_.drop_events();
    commands_.post_after(caller);
    for (Pass& predicate : filters_) {
        predicate.abandon(caller);
    }
}

ThreadState& ClaimedPass::check_caller(const Core& core, const Kernel& kernel) {
    ThreadState& caller = core.threads.current();
    if (caller.callback != nullptr) {
        refuse("a pass over " + signature_of(kernel), *caller.callback);
    }
    return caller;
}

} // namespace weft::detail
