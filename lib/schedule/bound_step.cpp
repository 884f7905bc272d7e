#include "schedule/bound_step.hpp"

#include "exec/runners.hpp"
#include "world/changes.hpp"
#include "world/pass.hpp"

#include <algorithm>

namespace weft::detail {

StandingPass::StandingPass(Core& core, const OwnedClosure& owned, Threading allowed)
    : parallel_(allowed == Threading::parallel && owned.parallel != nullptr),
      kernel_(core.scope(),
              {parallel_ ? owned.parallel : owned.serial, serial_closure(owned).object}),
      runner_(kernel_, matches_) {}

void StandingPass::begin(const Core& core, const Access& access, const RowSet* within) {
    matches_.assign(core.storage.tables, access.with, access.without, within);
    mark_written(core, kernel_, matches_);
    runner_.restart();
}

void StandingPass::run(const FrameContext& frame, StepRecord& step) {
    const auto run_range = [&](Range range) {
        frame.meter(step, [&] {
            run_as_closure({frame.core, &kernel_.kernel(), nullptr},
                           {&pass_commands_, OrderTag{range.begin}}, [&] { runner_.run(range); });
        });
    };
    if (parallel_) {
        frame.core->partitioner.run(*frame.workers, &estimate_, matches_.size(), run_range);
    } else {
        run_range({0, matches_.size()});
    }
}

namespace {

void refuse_race(const StepRecord& step) {
    const OwnedClosure& update = step.parts.update;
    if (update.race != nullptr) {
        throw Error("weft: workers would race on " + step.title() + " " + describe(*update.serial) +
                    ": " + update.race + "; add .serial() or .on_main_thread()");
    }
}

} // namespace

void require_registered(Core& core, std::span<const Parameter> parameters) {
    Access access;
    declare(parameters, core.scope(), access);
}

Access access_of(Core& core, const StepRecord& step) {
    Access access{
        .rows = {}, .with = step.with | step.watched, .without = step.without, .wide = {}};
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
    std::ranges::for_each(step.filters, add);
    if (step.sorter != nullptr) {
        declare(step.sorter->parameters(), core.scope(), access);
    }
    shield_ghosts(*core.registry, step.ghosts, access);
    // Whatever its keys: an entity takes its change tick along when it comes to match them.
    step.watched.for_each([&](ComponentId id) { access.widen().components.reads.add(id); });
    return access;
}

BoundStep::BoundStep(Core& core, StepRecord& record, BoundStep* group)
    : record_(&record), group_(group), access_(access_of(core, record)),
      on_main_thread_(record.find_upwards(&StepRecord::on_main_thread) != nullptr) {
    const auto bind = [&](std::optional<BoundKernel>& kernel, const OwnedClosure& owned) {
        if (owned) {
            kernel.emplace(core.scope(), serial_closure(owned));
        }
    };
    for (const OwnedClosure& condition : record.conditions) {
        conditions_.emplace_back(core.scope(), serial_closure(condition));
    }
    bind(job_, record.job.owned);
    if (record.cursor == nullptr && (record.period > 1 || !record.watched.empty() ||
                                     record.parts.on_add || record.parts.on_remove)) {
        record.cursor = core.cursors.add();
    }
    if (record.kind != StepKind::system) {
        return;
    }

    const bool serial = on_main_thread_ || record.find_upwards(&StepRecord::serial) != nullptr;
    const Threading threading =
        serial || record.sorter != nullptr ? Threading::serial : Threading::parallel;
    if (threading == Threading::parallel) {
        refuse_race(record);
    }
    bind(pre_update_, record.parts.pre_update);
    bind(post_update_, record.parts.post_update);
    bind(on_remove_, record.parts.on_remove);
    for (const OwnedClosure& filter : record.filters) {
        filters_.emplace_back(core, filter, threading);
    }
    if (record.parts.on_add) {
        on_add_.emplace(core, record.parts.on_add, Threading::serial);
    }
    update_.emplace(core, record.parts.update, threading);
    for (std::size_t n = 0; n < record.parts.update.serial->captures; ++n) {
        captures_.emplace_back(core, update_->runner(), n);
    }
}

bool BoundStep::runs_alone() const {
    const StepKind kind = record_->kind;
    return kind != StepKind::system && kind != StepKind::job && kind != StepKind::group;
}

bool BoundStep::has_turn() const {
    return record_->kind != StepKind::group || !conditions_.empty() || !record_->after.empty();
}

bool BoundStep::can_fuse() const {
    return update_ && update_->is_parallel() && record_->input.empty() &&
           record_->watched.empty() && filters_.empty() && !pre_update_ && !post_update_ &&
           !on_add_ && !on_remove_;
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

void BoundStep::read_clock(std::uint64_t tick) {
    due_ = enabled_ && (group_ == nullptr || group_->due_);
    if (const std::uint64_t period = record_->period; period > 1) {
        // Other schedules advance the tick too, so this one may never see the multiples.
        // It meets one tick twice if a frame is taken up after a restore.
        Cursor& place = *record_->cursor;
        if (place.last_turn != tick) {
            const std::uint64_t last = place.last_turn.value_or(tick);
            place.was_due = tick % period == 0 || last / period < tick / period;
            place.last_turn = tick;
        }
        due_ &= place.was_due;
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
    for (const BoundKernel& condition : conditions_) {
        runs_ = runs_ && call(frame, condition);
    }
    if (runs_ && frame.timed && !record_->is_group()) {
        ++record_->timed_runs;
    }
    return runs_;
}

void BoundStep::post_after(ThreadCommands& frames) noexcept {
    pass_commands_.post_after(frames);
}

void BoundStep::abandon(ThreadCommands& frames) noexcept {
    const auto clear = [&](PassCommands& pass_commands) {
        pass_commands.drop_events();
        pass_commands.post_after(frames);
    };
    clear(pass_commands_);
    for (StandingPass& filter : filters_) {
        clear(filter.pass_commands());
    }
    if (update_) {
        clear(update_->pass_commands());
    }
}

void BoundStep::run(const FrameContext& frame) {
    if (update_) {
        run_system(frame);
    } else if (job_ && input_.empty()) {
        call(frame, *job_);
    } else if (job_) {
        with_input(input_.evaluate(), [&] { call(frame, *job_); });
    }
}

void BoundStep::with_input(const IdSet& ids, FunctionRef<void()> body) const {
    struct Release {
        IdSet& place;
        ~Release() { place = {}; }
    } const release{*record_->input_place};
    release.place = ids | IdSet{}; // A set of the job's own, which it may keep.
    body();
}

void BoundStep::run_system(const FrameContext& frame) {
    if (pre_update_) {
        call(frame, *pre_update_);
    }

    Confinement ids;
    if (!input_.empty()) {
        ids = input_.evaluate();
    }
    if (on_add_ || on_remove_) {
        apply_filters(frame, ids);
        follow_members(frame, rows_of(frame, ids));
        keep_changed(frame, ids); // An entity that has not changed still matches.
    } else {
        keep_changed(frame, ids);
        apply_filters(frame, ids);
    }

    const RowSet* const within = rows_of(frame, ids);
    if (record_->sorter != nullptr) {
        run_sorted(frame, within);
    } else {
        begin_update(frame, within).run(frame, *record_);
        finish_update(frame);
    }

    if (post_update_) {
        call(frame, *post_update_);
    }
    if (!record_->watched.empty()) {
        // Only now, so that it does not see its own writes, and misses nothing if it throws.
        record_->cursor->last_look = frame.core->storage.advance_clock();
    }
}

/// Good while `ids` is left alone.
const RowSet* BoundStep::rows_of(const FrameContext& frame, const Confinement& ids) {
    return ids ? &SetArgument(*frame.core, *ids, "a system").rows() : nullptr;
}

void BoundStep::keep_changed(const FrameContext& frame, Confinement& ids) const {
    record_->watched.for_each([&](ComponentId id) {
        const IdSet changed =
            SetState::make(*frame.core, changed_rows(frame.core->storage, id,
                                                     record_->cursor->last_look, access_.without));
        ids = ids ? *ids & changed : changed;
    });
}

void BoundStep::apply_filters(const FrameContext& frame, Confinement& ids) {
    for (StandingPass& filter : filters_) {
        filter.begin(*frame.core, access_, rows_of(frame, ids));
        filter.run(frame, *record_);
        deliver(frame, filter.pass_commands());
        filter.pass_commands().forward(pass_commands_);
        ids = SetState::make(*frame.core, filter.runner().take_capture(0));
    }
}

/// Compares the entities that match with those that did last time.
void BoundStep::follow_members(const FrameContext& frame, const RowSet* within) {
    const Storage& storage = frame.core->storage;
    std::vector<Entity>& members = record_->cursor->entities;
    const RowSet matches = MatchList(storage.tables, access_.with, access_.without, within).rows();

    auto known = members.begin();
    bool same = matches.size() == members.size();
    if (same) {
        storage.for_each_entity(matches.blocks(), [&](Entity e) { same &= e == *known++; });
    }
    if (same) {
        return;
    }

    // If a call throws, the list still holds just those that the system knows of.
    if (on_remove_) {
        const auto leavers = std::ranges::stable_partition(members, [&](Entity member) {
            const Location* const at = storage.entities.find(member);
            return at != nullptr && matches.contains(*at);
        });
        std::ranges::reverse(leavers);
        as_closure(frame, *on_remove_, [&] {
            for (std::size_t left = leavers.size(); left > 0; --left) {
                const Entity leaver = members.back();
                members.pop_back();
                on_remove_->call_alone(leaver);
            }
        });
    }
    if (on_add_) {
        const RowSet remap = matches - storage.rows_of(members);
        on_add_->begin(*frame.core, access_, &remap);
        reserve_more(members, remap.size());
        as_closure(frame, on_add_->kernel(), [&] {
            const std::vector<Location> rows = on_add_->matches().locations();
            OrderedRunner runner(on_add_->kernel(), storage, rows);
            for (std::size_t i = 0; i < rows.size(); ++i) {
                runner.run({i, i + 1});
                members.push_back(storage.tables[rows[i].table].entity(rows[i].row));
            }
        });
    }
    members.reserve(matches.size());
    members.clear();
    storage.for_each_entity(matches.blocks(), [&](Entity e) { members.push_back(e); });
}

void BoundStep::run_sorted(const FrameContext& frame, const RowSet* within) {
    MatchList& matches = begin_update(frame, within).matches();
    as_closure(frame, update_->kernel(), [&] {
        const std::vector<Location> rows = sorted_rows(*frame.core, matches, *record_->sorter);
        OrderedRunner runner(update_->kernel(), frame.core->storage, rows);
        runner.run({0, rows.size()});
        for (std::size_t n = 0; n < captures_.size(); ++n) {
            captures_[n].fill(runner.take_capture(n));
        }
    });
}

StandingPass& BoundStep::begin_update(const FrameContext& frame, const RowSet* within) {
    update_->begin(*frame.core, access_, within);
    return *update_;
}

void BoundStep::finish_update(const FrameContext& frame) {
    deliver(frame, update_->pass_commands());
    update_->pass_commands().forward(pass_commands_);
    for (std::size_t n = 0; n < captures_.size(); ++n) {
        captures_[n].fill(update_->runner().take_capture(n));
    }
}

void BoundStep::as_closure(const FrameContext& frame, const BoundKernel& kernel,
                           FunctionRef<void()> body) {
    frame.meter(*record_, [&] {
        run_as_closure({frame.core, &kernel.kernel(), nullptr}, {&pass_commands_}, body);
    });
    deliver(frame, pass_commands_);
}

void BoundStep::deliver(const FrameContext& frame, PassCommands& pass_commands) const {
    if (pass_commands.has_events()) {
        frame.meter(*record_, [&] { pass_commands.deliver(*frame.core); });
    }
}

bool BoundStep::call(const FrameContext& frame, const BoundKernel& kernel) {
    bool result = false;
    as_closure(frame, kernel, [&] { result = kernel.call_alone(); });
    return result;
}

} // namespace weft::detail
