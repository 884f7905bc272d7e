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
    if (update.race != nullptr) {
        throw Error("weft: workers would race on " + step.title() + " " + describe(*update.serial) +
                    ": " + update.race + "; add .serial() or .on_main_thread()");
    }
}

bool takes_last_run(const Kernel& kernel) {
    return std::ranges::count(kernel.parameters, Role::since_last_run, &Parameter::role) > 0;
}

} // namespace

void require_registered(Core& core, std::span<const Parameter> parameters) {
    Access access;
    declare(parameters, core.scope(), access);
}

Access access_of(Core& core, const StepRecord& step) {
    Access access;
    access.with = step.watched;
    const auto add = [&](const OwnedClosure& owned) {
        if (owned) {
            declare(owned.serial->parameters, core.scope(), access);
        }
    };
    const SystemParts& parts = step.parts;
    for (const OwnedClosure* owned : {&parts.update, &parts.pre_update, &parts.post_update,
                                      &parts.on_add, &parts.on_remove, &step.job.owned}) {
        add(*owned);
    }
    std::ranges::for_each(step.conditions, add);
    declare(step.query, core.scope(), access);
    // Whatever its keys: an entity takes its change tick along when it comes to match them.
    step.watched.for_each([&](ComponentId id) { access.widen().components.reads.add(id); });
    return access;
}

BoundStep::BoundStep(Core& core, StepRecord& record, BoundStep* group)
    : record_(&record), group_(group), access_(access_of(core, record)),
      on_main_thread_(record.find_upwards(&StepRecord::on_main_thread) != nullptr) {
    for (const OwnedClosure& condition : record.conditions) {
        conditions_.push_back(bind(core, condition));
    }
    job_ = bind(core, record.job.owned);
    if (record.cursor == nullptr && (record.period > 1 || !record.watched.empty() ||
                                     record.parts.on_add || record.parts.on_remove)) {
        Cursor start;
        start.is_local = record.is_local;
        record.cursor = core.cursors.add(start);
    }
    if (record.kind == StepKind::system) {
        bind_system(core);
    }

    bool needs_last_run = std::ranges::any_of(record.query.filters, [](const OwnedClosure& filter) {
        return takes_last_run(*filter.serial);
    });
    for (Pass& pass : passes_) {
        pass.set_since_last_run(since_last_run_);
        needs_last_run |= takes_last_run(pass.kernel().kernel());
    }
    if (needs_last_run) {
        const StepRecord* const loop = record.loop();
        last_run_key_ = {loop != nullptr ? std::optional(loop->name) : std::nullopt, record.name};
    }
}

/// Null if there is no such closure.
Pass* BoundStep::bind(Core& core, const OwnedClosure& owned) {
    return owned ? &passes_.emplace_back(core, owned.closure(Threading::serial), Threading::serial,
                                         access_)
                 : nullptr;
}

void BoundStep::bind_system(Core& core) {
    const StepRecord& record = *record_;
    const bool is_serial = on_main_thread_ || record.query.sorter != nullptr ||
                           record.find_upwards(&StepRecord::serial) != nullptr;
    if (!is_serial) {
        refuse_race(record);
    }
    const Threading threading = is_serial ? Threading::serial : Threading::parallel;
    pre_update_ = bind(core, record.parts.pre_update);
    on_remove_ = bind(core, record.parts.on_remove);
    on_add_ = bind(core, record.parts.on_add);
    update_ = &passes_.emplace_back(core, record.parts.update.closure(threading), threading,
                                    access_, record.query);
    post_update_ = bind(core, record.parts.post_update);
    for (std::size_t n = 0; n < record.parts.update.serial->captures; ++n) {
        captures_.emplace_back(core);
    }
}

bool BoundStep::can_fuse() const {
    return update_ != nullptr && update_->is_parallel() && record_->input.empty() &&
           record_->watched.empty() && record_->query.filters.empty() &&
           passes_.size() == 1 + conditions_.size() &&
           update_->kernel().kernel().prepare == nullptr;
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
           uses_capture_of(earlier) || record_->is_or_lies_in(earlier.record_->id);
}

void BoundStep::read_clock(const Time& time, Clock& clock) {
    if (last_run_key_) {
        last_run_ = &clock.last_runs[*last_run_key_];
        elapsed_ = time.elapsed;
        since_last_run_ = *last_run_ ? elapsed_ - **last_run_ : time.dt;
    }
    const std::uint64_t tick = time.tick;
    due_ = enabled_ && (group_ == nullptr || group_->due_);
    if (const std::uint64_t period = record_->period; period > 1) {
        // Other schedules advance the tick too, so this one may never see the multiples.
        // It meets one tick twice if a frame is taken up after a restore.
        Cursor& cursor = *record_->cursor;
        if (cursor.last_turn != tick) {
            const std::uint64_t last = cursor.last_turn.value_or(tick);
            cursor.was_due = tick % period == 0 || last / period < tick / period;
            cursor.last_turn = tick;
        }
        due_ &= cursor.was_due;
    }
}

bool BoundStep::awaits_period() const {
    for (const BoundStep* step = this; step != nullptr; step = step->group_) {
        if (!step->enabled_ || (step->due_ && step->has_turn() && !step->runs_)) {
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

bool BoundStep::should_run(const FrameContext& frame) {
    const BoundStep* gate = group_;
    while (gate != nullptr && !gate->has_turn()) {
        gate = gate->group_;
    }
    runs_ = due_ && (gate == nullptr || gate->runs_);
    for (Pass* condition : conditions_) {
        runs_ = runs_ && call(frame, *condition);
    }
    if (runs_ && last_run_ != nullptr) {
        *last_run_ = elapsed_;
    }
    if (runs_ && frame.timed && !record_->is_group()) {
        ++record_->timed_runs;
    }
    return runs_;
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

void BoundStep::run_system(const FrameContext& frame) {
    if (pre_update_ != nullptr) {
        call(frame, *pre_update_);
    }

    const Storage& storage = frame.core->storage();
    std::optional<SetArgument> input;
    if (!input_.empty()) {
        input.emplace(*frame.core, input_.evaluate(), "a system");
    }
    const RowSet* within = input ? &input->rows(frame.workers) : nullptr;
    RowSet changed;
    const auto keep_changed = [&] {
        record_->watched.for_each([&](ComponentId id) {
            RowSet rows = storage.changed_rows(id, record_->cursor->last_look, access_.without);
            changed = within != nullptr ? *within & rows : std::move(rows);
            within = &changed;
        });
    };
    if (on_add_ != nullptr || on_remove_ != nullptr) {
        within = update_->filter(context_for(frame), within);
        collect(frame, *update_);
        follow_members(frame, within);
        keep_changed(); // An entity that has not changed still matches.
    } else {
        keep_changed();
        within = update_->filter(context_for(frame), within);
    }
    update_->match(within);
    update_->run(context_for(frame));
    finish_update(frame);

    if (post_update_ != nullptr) {
        call(frame, *post_update_);
    }
    if (!record_->watched.empty()) {
        // Only now, so that it does not see its own writes, and misses nothing if it throws.
        record_->cursor->last_look = storage.advance_clock();
    }
}

/// Compares the entities that match with those that did last time.
void BoundStep::follow_members(const FrameContext& frame, const RowSet* within) {
    const Storage& storage = frame.core->storage();
    std::vector<Entity>& members = record_->cursor->entities;
    MatchList list;
    list.assign(storage.tables, access_, within);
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
    if (on_add_ != nullptr) {
        const RowSet added = matches - storage.rows_of(members);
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
    on_remove_->run_part(context_for(frame), 0, [&] {
        for (; count > 0; --count) {
            const Entity member = members.back();
            members.pop_back();
            on_remove_->kernel().call_alone(member);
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
