#include "pass/pass.hpp"

#include <weft/detail/piece_loops.hpp>

#include <numeric>

namespace weft::detail {

namespace {

/// The branches of a pass's random numbers that its helpers draw from.
enum Branch : std::uint64_t { for_sort_key, for_shuffle, for_first_filter };

} // namespace

Pass::Pass(Core& core, Closure closure, Threading threading, const QueryDescription* query,
           const Access* shared)
    : core_(&core), query_(query),
      bound_{shared == nullptr ? cache_.emplace(core.plans, core.threads.current().seat)
                                     .find_or_add(core.scope(), closure, query)
                               : nullptr,
             closure, threading} {
    if (bound_.plan == nullptr) {
        const std::span<const Parameter> parameters = closure.kernel->parameters;
        own_plan_ = shared != nullptr
                        ? std::make_unique<PassPlan>(core.scope(), parameters, query, *shared)
                        : std::make_unique<PassPlan>(core.scope(), parameters, query);
        bound_.plan = own_plan_.get();
    }
}

/// For a closure that is about to run over the matches.
void Pass::begin_part() {
    if (bound_.step != nullptr) {
        ++bound_.step->part;
    }
    if (const Binding& binding = plan().binding(); binding.recorded_components.size() > 0) {
        for (const MatchList::Chunk& chunk : matches_.chunks()) {
            if (chunk.members != nullptr) {
                binding.record_writes(*chunk.table, *chunk.members);
            } else {
                binding.record_writes(*chunk.table, Row{}, chunk.table->size());
            }
        }
    }
}

const RowSet* Pass::run_filters(const PassContext& context, const RowSet* within) {
    auto next_plan = plan().helpers().begin();
    for (std::uint64_t branch = for_first_filter; const OwnedClosure& filter : query_->filters) {
        const Threading how = filter.parallel != nullptr ? bound_.threading : Threading::serial;
        const ScopedValue as_filter(bound_, {&*next_plan++, filter.closure(how), how, bound_.step,
                                             bound_.draws.branch(branch++)});
        match(within);
        run_unsorted(context);
        deliver(context);
        commands_.forward(commands_); // What the next closure stages then comes after all of this.
        filtered_ = take_capture(0);
        within = &filtered_;
    }
    return within;
}

void Pass::match(const RowSet* within) {
    matches_.assign(plan(), within);
    begin_part();
}

void Pass::run(const PassContext& context) {
    if (is_sorted()) {
        run_part(context, 0, [&] { run_sorted(); });
    } else {
        run_unsorted(context);
    }
    if (kernel().finish != nullptr) {
        run_part(context, matches_.size(), [&] { kernel().finish(bound_.closure.object); });
    }
}

void Pass::run_unsorted(const PassContext& context) {
    start_chunks();
    split(context, {0, matches_.size()}, [&](Range range) { runner_.run(range); });
}

void Pass::run_sorted() {
    const std::vector<Location> unsorted = matches_.locations();
    std::vector<Location> rows;
    rows.reserve(unsorted.size());
    for (const std::uint32_t number : query_->sorter->order(*this)) {
        rows.push_back(unsorted[number]);
    }
    runner_.run_in_order(rows);
}

void read_keys(Pass& sorted, Closure key) {
    BoundClosure& bound = sorted.bound_;
    const ScopedValue as_key(bound, {&sorted.plan().helpers().back(), key, Threading::serial,
                                     bound.step, bound.draws.branch(for_sort_key)});
    sorted.begin_part();
    sorted.start_chunks().run({0, sorted.matches().size()});
    key.kernel->finish(key.object);
}

std::vector<std::uint32_t> storage_order(const Pass& sorted) {
    std::vector<std::uint32_t> places(sorted.matches().size());
    std::iota(places.begin(), places.end(), 0);
    return places;
}

std::vector<std::uint32_t> random_order(const Pass& sorted) {
    std::vector<std::uint32_t> places = storage_order(sorted);
    sorted.bound().draws.branch(for_shuffle).for_own(0).shuffle(places);
    return places;
}

bool Pass::call(const PassContext& context, Entity entity) {
    begin_part();
    bool result = false;
    run_part(context, 0, [&] { result = KernelCall(bound_).run_alone(entity); });
    return result;
}

void Pass::run_as_hook(Location at, std::byte* replaced) {
    ThreadState& thread = core_->threads.current();
    const CallbackScope scope(thread, {core_, &kernel(), thread.callback->structural_call});
    Workers::isolate([&] { run_row(at, replaced); });
}

void Pass::run_row(Location at, std::byte* replaced) {
    const Table& table = plan().all_tables()[at.table];
    plan().binding().record_writes(table, at.row, 1);
    KernelCall call(bound_);
    if (replaced != nullptr) {
        call.set_column(0, replaced);
    }
    call.run_row(table, at.row);
}

void Pass::deliver(const PassContext& context) {
    if (commands_.has_events()) {
        context.timed([&] { commands_.deliver(*core_); });
    }
}

void Pass::abandon(ThreadCommands& caller) noexcept {
    commands_.drop_events();
    commands_.post_after(caller);
}

ThreadState& ClaimedPass::check_caller(const Core& core, const Kernel& kernel) {
    ThreadState& caller = core.threads.current();
    if (caller.callback != nullptr) {
        refuse("a pass over " + signature_of(kernel), *caller.callback);
    }
    return caller;
}

} // namespace weft::detail
