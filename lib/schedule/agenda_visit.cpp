#include "schedule/agenda.hpp"
#include "schedule/plan.hpp"
#include "world/guards.hpp"

#include <algorithm>

namespace weft::detail {

Agenda::Visit::Visit(const StepLink& link) : agenda_(link.agenda.lock()) {
    if (agenda_ == nullptr) {
        throw Error("weft: this handle has no Schedule: it was default-built or moved from, or its "
                    "schedule has been destroyed");
    }
    lock_ = std::unique_lock(agenda_->mutex_);
    if (link.id != StepId::none) {
        const std::size_t place = place_of(link.id);
        if (place == steps().size()) {
            throw Error("weft: this step has been removed from its schedule");
        }
        step_ = steps()[place].get();
    }
}

/// One past the last if it is not here.
std::size_t Agenda::Visit::place_of(StepId id) const {
    return static_cast<std::size_t>(std::ranges::find(steps(), id, &StepRecord::id) -
                                    steps().begin());
}

std::size_t Agenda::Visit::end_of_group() const {
    std::size_t end = step_ != nullptr ? place_of(step_->id) : steps().size();
    while (end < steps().size() && steps()[end]->is_or_lies_in(step_->id)) {
        ++end;
    }
    return end;
}

void Agenda::Visit::require_idle() const {
    if (agenda_->running_) {
        throw Error("weft: cannot change " + (step_ != nullptr ? step_->title() : "a schedule") +
                    " during a frame, apart from enabling, disabling or removing a step");
    }
}

StepRecord& Agenda::Visit::edit() const {
    require_idle();
    agenda_->plan_.reset();
    return *step_;
}

StepLink Agenda::Visit::append(std::unique_ptr<StepRecord>& step) const {
    require_idle();
    agenda_->plan_.reset();
    const StepId id = agenda_->latest_id_ = static_cast<StepId>(index(agenda_->latest_id_) + 1);
    step->id = id;
    step->group = step_;
    Steps& all = agenda_->steps_;
    reserve_more(all, 1); // So that the caller keeps the step if this fails.
    all.insert(all.begin() + static_cast<std::ptrdiff_t>(end_of_group()), std::move(step));
    return {agenda_, id};
}

void Agenda::Visit::remove_step() {
    const auto leavers = std::span(steps()).first(end_of_group()).subspan(place_of(step_->id));
    for (const auto& step : leavers) {
        step->leaving = true;
    }
    agenda_->any_leaving_ = true;
    const Core* const world = agenda_->world_.find();
    if (!agenda_->running_ && (world == nullptr || !world->threads.current().holds_claim())) {
        const Steps taken = agenda_->take_leavers();
        lock_.unlock();
        agenda_->bid_farewell(taken);
    }
}

const StepRecord& Agenda::Visit::find(const StepLink& link, const StepRecord& asker) const {
    // Not by locking the link: that could make this thread destroy an agenda under this mutex.
    const bool ours = !link.agenda.owner_before(agenda_) && !agenda_.owner_before(link.agenda);
    const std::size_t place = ours ? place_of(link.id) : steps().size();
    if (place == steps().size()) {
        throw Error("weft: " + asker.title() + " was given a step, or its Capture, that " +
                    (ours ? "has been removed" : "is not of its schedule"));
    }
    return *steps()[place];
}

bool Agenda::Visit::follows(const StepRecord& earlier) const {
    return place_of(earlier.id) < place_of(step_->id) && !step_->is_or_lies_in(earlier.id);
}

bool Agenda::Visit::would_follow(const StepRecord& earlier) const {
    return place_of(earlier.id) < end_of_group();
}

void Agenda::Visit::confine(StepRecord& step, const Capture& ids,
                            bool (Visit::*is_earlier)(const StepRecord&) const) const {
    for (const CaptureTerm& term : ids.terms_) {
        if (const auto* const set = std::get_if<IdSet>(&term)) {
            const SetArgument checked(core(), *set, "a step");
        } else if (const auto* const source = std::get_if<CaptureSource>(&term)) {
            if (const StepRecord& system = find(source->system, step);
                !(this->*is_earlier)(system)) {
                throw Error("weft: " + step.title() + " cannot use the Capture of " +
                            system.title() + ", which does not come before it");
            }
        }
    }
    std::vector<CaptureTerm> terms = step.input;
    terms.insert(terms.end(), ids.terms_.begin(), ids.terms_.end());
    if (!step.input.empty()) {
        terms.emplace_back(SetOperation::intersect);
    }
    step.input = std::move(terms);
}

} // namespace weft::detail
