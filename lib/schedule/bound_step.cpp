#include "schedule/bound_step.hpp"

#include <algorithm>

namespace weft::detail {

namespace {

void refuse_race(const StepRecord& step) {
    const Routine& update = step.parts.update;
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
    const auto add = [&](const Routine& routine) {
        if (routine) {
            declare(routine.serial->parameters, core.scope(), access);
        }
    };
    const SystemParts& parts = step.parts;
    for (const Routine* routine : {&parts.update, &parts.pre_update, &parts.post_update,
                                   &parts.on_add, &parts.on_remove, &step.job.routine}) {
        add(*routine);
    }
    std::ranges::for_each(step.conditions, add);
    std::ranges::for_each(step.filters, add);
    if (step.sorter != nullptr) {
        declare(step.sorter->parameters(), core.scope(), access);
    }
    shield_ghosts(*core.registry, step.ghosts, access);
    // Whatever its keys: an entity takes its stamp along when it comes to match them.
    step.watched.for_each([&](ComponentId id) { access.widen().components.reads.add(id); });
    return access;
}

BoundStep::BoundStep(Core& core, StepRecord& record, BoundStep* group)
    : record_(&record), group_(group), access_(access_of(core, record)),
      on_main_thread_(record.find_upwards(&StepRecord::on_main_thread) != nullptr) {
    const auto bind = [&](std::optional<BoundKernel>& kernel, const Routine& routine) {
        if (routine) {
            kernel.emplace(core.scope(), serial_closure(routine));
        }
    };
    for (const Routine& condition : record.conditions) {
        conditions_.emplace_back(core.scope(), serial_closure(condition));
    }
    bind(job_, record.job.routine);
    if (record.bookmark == nullptr && (record.period > 1 || !record.watched.empty() ||
                                       record.parts.on_add || record.parts.on_remove)) {
        record.bookmark = core.bookmarks.add();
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
    for (const Routine& filter : record.filters) {
        filters_.emplace_back(core, filter, threading);
    }
    if (record.parts.on_add) {
        on_add_.emplace(core, record.parts.on_add, Threading::serial);
    }
    update_.emplace(core, record.parts.update, threading);
    for (std::size_t n = 0; n < record.parts.update.serial->captures; ++n) {
        yields_.emplace_back(core, update_->sweep(), n);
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
        Bookmark& place = *record_->bookmark;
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
        if (!step->enabled_ || (step->due_ && step->has_turn() && !step->admitted_)) {
            return false;
        }
    }
    return true;
}

void BoundStep::admit_groups() {
    for (BoundStep* group = group_; group != nullptr; group = group->group_) {
        group->admitted_ = true;
    }
}

bool BoundStep::admit(const Frame& frame) {
    const BoundStep* gate = group_;
    while (gate != nullptr && !gate->has_turn()) {
        gate = gate->group_;
    }
    admitted_ = due_ && (gate == nullptr || gate->admitted_);
    for (const BoundKernel& condition : conditions_) {
        admitted_ = admitted_ && call(frame, condition);
    }
    if (admitted_ && frame.timed && !record_->is_group()) {
        ++record_->timed_runs;
    }
    return admitted_;
}

void BoundStep::post_after(Stager& frames) noexcept {
    outbox_.post_after(frames);
}

void BoundStep::abandon(Stager& frames) noexcept {
    const auto clear = [&](Outbox& outbox) {
        outbox.drop_parcels();
        outbox.post_after(frames);
    };
    clear(outbox_);
    for (StandingPass& filter : filters_) {
        clear(filter.outbox());
    }
    if (update_) {
        clear(update_->outbox());
    }
}

} // namespace weft::detail
