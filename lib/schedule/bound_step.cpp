#include "schedule/bound_step.hpp"

#include <algorithm>

namespace weft::detail {

FramePosition::Capture CaptureSlot::save(std::size_t number) const {
    const auto members = [](const IdSet& set) {
        std::vector<Entity> list;
        if (SetState* const state = SetState::of(set); state != nullptr && !state->rows().empty()) {
            const SetState::Handles handles = state->handles();
            list.assign(handles->begin(), handles->end());
        }
        return list;
    };
    return {number, members(latest_), members(gathered_)};
}

void CaptureSlot::restore(const Core& core, const FramePosition::Capture& saved) {
    release_all();
    SetState::of(latest_)->replace(core.storage().rows_of(saved.latest));
    gathered_ = SetState::make(core, core.storage().rows_of(saved.gathered));
}

IdSet CaptureExpression::evaluate() {
    const auto value_of = [](const IdSet* set) { return set != nullptr ? *set : IdSet{}; };
    if (terms_.size() == 1) {
        return value_of(std::get<const IdSet*>(terms_[0]));
    }

    std::vector<IdSet> stack = std::move(stack_); // If this throws, it lets go of the sets.
    for (const Term& term : terms_) {
        if (const auto* const set = std::get_if<const IdSet*>(&term)) {
            stack.push_back(value_of(*set));
            continue;
        }
        const IdSet right = std::move(stack.back());
        stack.pop_back();
        switch (std::get<SetOperation>(term)) {
        case SetOperation::unite: stack.back() |= right; break;
        case SetOperation::intersect: stack.back() &= right; break;
        case SetOperation::subtract: stack.back() -= right; break;
        }
    }
    IdSet result = std::move(stack.back());
    stack.clear();
    stack_ = std::move(stack);
    return result;
}

namespace {

void refuse_race(const StepRecord& step) {
    const OwnedClosure& update = step.parts.update;
    constexpr std::array reasons{"", "it is mutable, or a member function that is not const",
                                 "it writes a resource", "it writes through a View",
                                 "it reads through a View what it writes"};
    if (update.race != Race::none) {
        throw Error("weft: workers would race on " + step.title() + " " +
                    signature_of(*update.serial) + ": " + reasons[index(update.race)] +
                    "; add .serial() or .on_main_thread()");
    }
}

/// A serial system looks like a loop, so its author may expect `false` to end it.
void refuse_unused_bool(const StepRecord& step) {
    if (step.parts.update.serial->captures == 1 && !step.is_captured) {
        throw Error("weft: " + step.title() +
                    " returns bool, which picks entities for capture() and stops nothing, but "
                    "nobody has called capture(); return nothing, or to stop early, return "
                    "weft::Next::stop from View::each in a job");
    }
}

/// Calls `visit` with the parameters of each of a step's closures.
template <class Visit>
void for_each_signature(const StepRecord& step, Visit visit) {
    const auto visit_closure = [&](const OwnedClosure& owned) { visit(owned.serial->parameters); };
    step.for_each_closure(visit_closure);
    std::ranges::for_each(step.conditions, visit_closure);
    if (step.query.sorter != nullptr) {
        visit(step.query.sorter->parameters());
    }
}

template <class Test>
bool takes_any(const StepRecord& step, Test test) {
    bool found = false;
    for_each_signature(step, [&](std::span<const Parameter> parameters) {
        found |= std::ranges::any_of(parameters, test);
    });
    return found;
}

bool holds_address(const StepRecord& step) {
    bool found = std::ranges::any_of(step.conditions, &OwnedClosure::holds_address) ||
                 (step.query.sorter != nullptr && step.query.sorter->holds_address());
    step.for_each_closure([&](const OwnedClosure& owned) { found |= owned.holds_address; });
    return found && step.find_upwards(&StepRecord::independent) == nullptr;
}

bool has_conditions(const StepRecord& step) {
    return step.find_upwards([](const StepRecord& s) { return !s.conditions.empty(); }) != nullptr;
}

} // namespace

void require_registered(Core& core, std::span<const Parameter> parameters) {
    Access access;
    declare(parameters, core.scope(), access);
}

Access access_of(Core& core, const StepRecord& step) {
    Access access;
    access.with = step.watched;
    for_each_signature(step, [&](std::span<const Parameter> parameters) {
        declare(parameters, core.scope(), access);
    });
    declare(&step.query, core.scope(), access);
    for (const Reading& reading : step.readings) {
        access.widen().resources.writes.add(reading.channel->resource().id);
    }
    // Whatever its keys: an entity takes its change tick along when it comes to match them.
    step.watched.for_each([&](ComponentId id) { access.widen().components.reads.add(id); });
    return access;
}

BoundStep::BoundStep(Core& core, const ScheduleClock& clock, StepRecord& record, BoundStep* group)
    : record_(&record), group_(group), access_(access_of(core, record)),
      on_main_thread_(record.find_upwards(&StepRecord::on_main_thread) != nullptr),
      holds_address_(holds_address(record)), scope_{record.title(), record.position, 0, 0, {}},
      stream_(Draws::stream_of((clock.local ? "\2" + clock.name : clock.key) + record.path)),
      takes_last_run_(
          takes_any(record, [](const Parameter& p) { return p.role == Role::since_last_run; })) {
    if (record.full_period() > 1 &&
        (record.kind == StepKind::world_job || takes_any(record, reads_time))) {
        scope_.own_time.emplace();
    }
    job_ = bind(core, record.job.owned);
    if (record.kind == StepKind::system) {
        start_cursor(core, clock);
        bind_system(core);
    }
    for (const OwnedClosure& condition : record.conditions) {
        conditions_.push_back(bind(core, condition));
    }
    for (Pass& pass : passes_) {
        pass.join_step(scope_);
        draws_ |= pass.draws();
    }
}

void BoundStep::start_cursor(Core& core, const ScheduleClock& clock) const {
    StepRecord& record = *record_;
    if (record.watched.empty() && !record.parts.on_add && !record.parts.on_remove) {
        return;
    }
    // A restore does not put a summary back unless that is stored, so it must then be made anew.
    bool is_stored = !record.parts.is_summary;
    if (record.parts.post_update) {
        for (const Parameter& result : record.parts.post_update.serial->parameters) {
            is_stored |= result.role == Role::resource &&
                         (*core.resources.types())[core.resources.id_of(*result.type)].is_stored();
        }
    }
    const bool is_local = record.is_local || clock.local || !is_stored;
    if (record.cursor == nullptr || (is_local && !record.cursor->is_local)) {
        record.cursor = core.cursors.add(SystemCursor{is_local});
        record.entry_log = nullptr;
    }
}

void BoundStep::follow_entries(Core& core) const {
    StepRecord& record = *record_;
    if (record.watched.empty()) {
        return;
    }
    // To gain a watched component is to write it, and nothing ceases to be a ghost.
    EntryLog log{access_.with - record.watched, access_.without, record.cursor};
    if (const std::optional<ComponentId> hidden = core.registry->hidden()) {
        log.losses.remove(*hidden);
    }
    if (record.entry_log == nullptr || record.entry_log->gains != log.gains ||
        record.entry_log->losses != log.losses) {
        const auto shared = std::make_shared<const EntryLog>(std::move(log));
        core.observers.add_entry_log(shared);
        record.entry_log = shared;
    }
}

/// Null if there is no such closure.
Pass* BoundStep::bind(Core& core, const OwnedClosure& owned) {
    return owned ? &passes_.emplace_back(core, owned.closure(Threading::serial), Threading::serial,
                                         nullptr, &access_)
                 : nullptr;
}

void BoundStep::bind_system(Core& core) {
    const StepRecord& record = *record_;
    const bool is_serial = on_main_thread_ || record.query.sorter != nullptr ||
                           record.find_upwards(&StepRecord::serial) != nullptr;
    if (is_serial) {
        refuse_unused_bool(record);
    } else {
        refuse_race(record);
    }
    const Threading threading = is_serial || record.parts.update.parallel == nullptr
                                    ? Threading::serial
                                    : Threading::parallel;
    pre_update_ = bind(core, record.parts.pre_update);
    on_remove_ = bind(core, record.parts.on_remove);
    on_add_ = bind(core, record.parts.on_add);
    update_ = &passes_.emplace_back(core, record.parts.update.closure(threading), threading,
                                    &record.query, &access_);
    post_update_ = bind(core, record.parts.post_update);
    for (std::size_t n = 0; n < record.parts.update.serial->captures; ++n) {
        captures_.emplace_back(core);
    }
}

bool BoundStep::can_fuse() const {
    return update_ != nullptr && update_->is_parallel() && record_->input.empty() &&
           record_->mailboxes.empty() && record_->watched.empty() &&
           record_->query.filters.empty() && passes_.size() == 1 + conditions_.size() &&
           update_->kernel().prepare == nullptr;
}

bool BoundStep::is_told_to_follow(const BoundStep& earlier) const {
    return std::ranges::any_of(record_->after,
                               [&](StepId id) { return earlier.record_->is_or_lies_in(id); });
}

bool BoundStep::uses_capture_of(const BoundStep& earlier) const {
    return std::ranges::any_of(record_->input, [&](const CaptureTerm& term) {
        const auto* const source = std::get_if<CaptureSource>(&term);
        return source != nullptr && source->system.id == earlier.record_->id;
    });
}

bool BoundStep::depends_on(const BoundStep& earlier) const {
    return runs_alone() || earlier.runs_alone() || conflict(access_, earlier.access_) ||
           (on_main_thread_ && earlier.on_main_thread_) || is_told_to_follow(earlier) ||
           may_share_state_with(earlier) || uses_capture_of(earlier) ||
           record_->is_or_lies_in(earlier.record_->id);
}

void BoundStep::find_times(Clock& clock) {
    last_run_ = takes_last_run_ ? &clock.last_runs[record_->key] : nullptr;
    last_turn_ = scope_.own_time ? &clock.last_turns[record_->key] : nullptr;
}

void BoundStep::read_clock(const Time& time, Clock& clock) {
    time_ = time;
    if (takes_last_run_ || scope_.own_time) {
        find_times(clock);
    }
    const bool shares_clock = group_ != nullptr && group_->record_->kind != StepKind::fixed_group;
    const bool is_multiple = record_->period == 1 || time.tick % record_->period == 0;
    is_turn_ = is_multiple && (!shares_clock || group_->is_turn_);
    due_ = is_multiple && record_->is_on && (group_ == nullptr || group_->due_);
}

bool BoundStep::awaits_period() const {
    for (const BoundStep* step = this; step != nullptr; step = step->group_) {
        if (!step->record_->is_on || (step->due_ && step->has_turn() && !step->runs_)) {
            return false;
        }
    }
    return true;
}

void BoundStep::resume_groups() {
    for (BoundStep* group = group_; group != nullptr; group = group->group_) {
        group->runs_ = true;
    }
}

void BoundStep::start_turn(const FrameContext& frame) {
    if (last_run_ != nullptr) {
        scope_.since_last_run = *last_run_ ? time_.elapsed - **last_run_ : time_.dt;
    }
    if (last_turn_ != nullptr) {
        *scope_.own_time = *frame.core->time;
        scope_.own_time->dt = *last_turn_ ? time_.elapsed - **last_turn_ : time_.dt;
        *last_turn_ = is_turn_ ? time_.elapsed : last_turn_->value_or(time_.elapsed - time_.dt);
    }
    if (draws_) {
        const RngSource source = frame.core->draws.for_step(stream_, time_.tick);
        std::uint64_t branch = 0;
        for (Pass* part : {update_, job_, pre_update_, post_update_, on_add_, on_remove_}) {
            if (++branch; part != nullptr) {
                part->set_draws(source.branch(branch));
            }
        }
        for (Pass* condition : conditions_) {
            condition->set_draws(source.branch(++branch));
        }
    }
}

/// Messages wait for a step that does not run, unless they are what its condition has turned down.
void BoundStep::close_channels(const OwnedClosure* refusing) const {
    for (const auto& [channel, reader, by_conditions_only] : record_->readings) {
        const auto is_channel = [&type = channel->resource()](const Parameter& parameter) {
            return parameter.role == Role::resource && same_type(*parameter.type, type);
        };
        const bool has_seen =
            refusing == nullptr ||
            (by_conditions_only && std::ranges::any_of(refusing->serial->parameters, is_channel));
        channel->close_for(*reader, has_seen, patience());
    }
}

/// A step that was switched off, or whose schedule did not run, goes on with the new messages.
void BoundStep::require_all_messages() {
    for (const auto& [channel, reader, by_conditions_only] : record_->readings) {
        if (std::exchange(reader->has_lapsed, false) && !by_conditions_only &&
            has_conditions(*record_)) {
            throw Error("weft: " + record_->title() + " has missed messages in " +
                        channel->resource().name + ", since its condition was false for over " +
                        std::to_string(ChannelReader::most_turns) +
                        " frames; let it run more often, or disable it instead");
        }
    }
}

void BoundStep::require_all_messages(const Channels::Job& job) const {
    if (job.missed != nullptr &&
        (has_conditions(*record_) || (job.was_first_look && record_->full_period() > 1))) {
        throw Error("weft: " + record_->title() + " has missed messages in " + job.missed->name +
                    ", since it ran too seldom and its parameters name no channel; read them in a "
                    "step that takes the channel as a Res");
    }
}

void BoundStep::renew_patience() const {
    if (!record_->readings.empty() && !has_conditions(*record_) &&
        record_->find_upwards([](const StepRecord& step) { return !step.is_on; }) == nullptr) {
        for (const Reading& reading : record_->readings) {
            reading.reader->patience = patience();
        }
    }
}

bool BoundStep::should_run(const FrameContext& frame) {
    scope_.phase = frame.phase;
    if (takes_last_run_ || scope_.own_time || draws_) {
        start_turn(frame);
    }
    const BoundStep* gate = group_;
    while (gate != nullptr && !gate->has_turn()) {
        gate = gate->group_;
    }
    runs_ = due_ && (gate == nullptr || gate->runs_);
    if (runs_ && !(conditions_.empty() && record_->readings.empty())) {
        ask_conditions(frame);
    }
    if (runs_ && last_run_ != nullptr) {
        *last_run_ = time_.elapsed;
    }
    if (runs_ && frame.timed && !record_->is_group()) {
        ++record_->timed_runs;
    }
    return runs_;
}

/// Also shows the step its messages, which the conditions may read too.
void BoundStep::ask_conditions(const FrameContext& frame) {
    for (const Reading& reading : record_->readings) {
        reading.channel->open_for(*reading.reader);
    }
    const OwnedClosure* refusing = nullptr;
    for (std::size_t i = 0; runs_ && i < conditions_.size(); ++i) {
        runs_ = call(frame, *conditions_[i]);
        refusing = runs_ ? nullptr : &record_->conditions[i];
    }
    if (!runs_ || runs_alone()) {
        close_channels(refusing); // Only conditions can name a channel for a step that runs alone.
    } else if (!record_->readings.empty()) {
        require_all_messages();
        for (const Reading& reading : record_->readings) {
            reading.channel->type().prepare(reading.channel->value(), *frame.core);
        }
    }
}

void BoundStep::abandon(ThreadCommands& frames) noexcept {
    post_after(frames);
    for (Pass& pass : passes_) {
        pass.abandon(frames);
    }
}

void BoundStep::run(const FrameContext& frame) {
    if (update_ != nullptr) {
        run_system(frame);
    } else if (job_ != nullptr && input_.empty()) {
        call(frame, *job_);
    } else if (job_ != nullptr) {
        with_input(input_.evaluate(), [&] { call(frame, *job_); });
    }
}

void BoundStep::with_input(const IdSet& ids, FunctionRef<void()> body) const {
    // A set of the job's own, which it may keep.
    const ScopedValue input(*record_->input_place, ids | IdSet{});
    body();
}

IdSet BoundStep::confinement(Core& core) {
    std::optional<IdSet> ids = input_.empty() ? std::nullopt : std::optional(input_.evaluate());
    for (const ChannelLog* mailbox : record_->mailboxes) {
        const IdSet targets = SetState::make(
            core, find_rows(nullptr, core.storage(), mailbox->shown_targets(), *core.pool));
        ids = ids ? *ids & targets : targets;
    }
    return *ids;
}

void BoundStep::run_system(const FrameContext& frame) {
    if (pre_update_ != nullptr) {
        call(frame, *pre_update_);
    }

    std::optional<SetArgument> input;
    if (!input_.empty() || !record_->mailboxes.empty()) {
        input.emplace(*frame.core, confinement(*frame.core), "a system");
    }
    const RowSet* within = input ? &input->rows(frame.workers) : nullptr;
    within = update_->filter(context_for(frame), within);

    // No log tells when an entity begins to pass a filter, or to be in a set.
    const bool is_watching = !record_->watched.empty();
    if (on_add_ != nullptr || on_remove_ != nullptr || (is_watching && within != nullptr)) {
        collect(frame, *update_);
        follow_members(frame, within);
    }

    RowSet changed;
    std::optional<std::size_t> count;
    bool has_work = true;
    if (is_watching) {
        changed = changed_rows(frame, within);
        if (record_->parts.is_summary) {
            count = count_matches(within);
            has_work = count != record_->cursor->last_count || count_matches(&changed) > 0;
        } else {
            within = &changed;
        }
    }
    if (has_work) {
        update_->match(within);
        update_->run(context_for(frame));
        finish_update(frame);
        if (post_update_ != nullptr) {
            call(frame, *post_update_);
        }
    } else {
        collect(frame, *update_);
    }
    if (is_watching) {
        // Only now, so that it does not see its own writes, and misses nothing if it throws.
        record_->cursor->last_look = frame.core->storage().writes.advance_clock();
        record_->cursor->entered.clear();
        record_->cursor->last_count = count;
    }
}

RowSet BoundStep::changed_rows(const FrameContext& frame, const RowSet* within) const {
    const Storage& storage = frame.core->storage();
    const SystemCursor& cursor = *record_->cursor;
    std::optional<RowSet> changed;
    record_->watched.for_each([&](ComponentId id) {
        RowSet rows =
            storage.writes.changed_rows(id, cursor.last_look, access_.without, *frame.core->pool);
        changed = !changed                    ? std::move(rows)
                  : record_->parts.is_summary ? *changed | rows
                                              : *changed & rows;
    });
    if (!cursor.entered.empty()) {
        changed = *changed | storage.rows_of(cursor.entered);
    }
    return within != nullptr ? *changed & *within : std::move(*changed);
}

std::size_t BoundStep::count_matches(const RowSet* within) const {
    MatchList list;
    list.assign(update_->plan(), within);
    return list.size();
}

/// Compares the entities that match with those that did last time.
void BoundStep::follow_members(const FrameContext& frame, const RowSet* within) {
    const Storage& storage = frame.core->storage();
    std::vector<Entity>& members = record_->cursor->members;
    MatchList list;
    list.assign(update_->plan(), within);
    const RowSet matches = list.rows(*frame.core->pool);

    if (std::vector<Entity>& departed = record_->cursor->departed; on_remove_ == nullptr) {
        departed.clear();
    } else if (!departed.empty()) {
        remove_last(frame, departed, departed.size());
    }

    auto known = members.begin();
    bool same = matches.size() == members.size();
    if (same) {
        storage.for_each_entity(matches.blocks(), [&](Entity e) { same &= e == *known++; });
    }
    if (same) {
        return;
    }

    // If a call throws, the list still holds just those that the system knows of.
    if (on_remove_ != nullptr) {
        const auto leaving = std::ranges::stable_partition(members, [&](Entity member) {
            const Location* const at = storage.entities.find(member);
            return at != nullptr && matches.contains(*at);
        });
        std::ranges::reverse(leaving);
        remove_last(frame, members, leaving.size());
    }
    const RowSet added = matches - storage.rows_of(members);
    if (!record_->watched.empty()) {
        storage.for_each_entity(added.blocks(),
                                [&](Entity e) { record_->cursor->entered.push_back(e); });
    }
    if (on_add_ != nullptr) {
        on_add_->match(&added);
        reserve_more(members, added.size());
        on_add_->run_part(context_for(frame), 0, [&] {
            for (const Location at : on_add_->matches().locations()) {
                on_add_->run_row(at);
                members.push_back(storage.tables[at.table].entity(at.row));
            }
        });
        collect(frame, *on_add_);
    }
    members.reserve(matches.size());
    members.clear();
    storage.for_each_entity(matches.blocks(), [&](Entity e) { members.push_back(e); });
    record_->cursor->count_bytes();
}

void BoundStep::remove_last(const FrameContext& frame, std::vector<Entity>& members,
                            std::size_t count) {
    ++scope_.part;
    on_remove_->run_part(context_for(frame), 0, [&] {
        for (; count > 0; --count) {
            const Entity member = members.back();
            members.pop_back();
            KernelCall(on_remove_->bound()).run_alone(member);
        }
    });
    collect(frame, *on_remove_);
}

void BoundStep::finish_update(const FrameContext& frame) {
    collect(frame, *update_);
    for (std::size_t n = 0; n < captures_.size(); ++n) {
        captures_[n].fill(update_->take_capture(n));
    }
}

void BoundStep::collect(const FrameContext& frame, Pass& pass) {
    if (pass.commands().has_events() || !pass.commands().empty()) {
        pass.deliver(context_for(frame));
        pass.commands().forward(commands_);
    }
}

bool BoundStep::call(const FrameContext& frame, Pass& pass) {
    const bool result = pass.call(context_for(frame));
    collect(frame, pass);
    return result;
}

PassContext BoundStep::context_for(const FrameContext& frame) {
    trace_ = frame.trace;
    return {.workers = frame.workers,
            .timer = frame.timed ? static_cast<PassTimer*>(this) : nullptr};
}

} // namespace weft::detail
