#include "exec/tour.hpp"
#include "schedule/bound_step.hpp"
#include "world/extras/changes.hpp"
#include "world/running_pass.hpp"

#include <algorithm>

namespace weft::detail {

void BoundStep::run(const Frame& frame) {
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

void BoundStep::run_system(const Frame& frame) {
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
        record_->bookmark->last_look = frame.core->storage.advance_clock();
    }
}

/// Good while `ids` is left alone.
const RowSet* BoundStep::rows_of(const Frame& frame, const Confinement& ids) {
    return ids ? &SetArgument(*frame.core, *ids, "a system").rows() : nullptr;
}

void BoundStep::keep_changed(const Frame& frame, Confinement& ids) const {
    record_->watched.for_each([&](ComponentId id) {
        const IdSet changed = SetState::make(
            *frame.core,
            changed_rows(frame.core->storage, id, record_->bookmark->last_look, access_.without));
        ids = ids ? *ids & changed : changed;
    });
}

void BoundStep::apply_filters(const Frame& frame, Confinement& ids) {
    for (StandingPass& filter : filters_) {
        filter.begin(*frame.core, access_, rows_of(frame, ids));
        filter.run(frame, *record_);
        deliver(frame, filter.outbox());
        filter.outbox().forward(outbox_);
        ids = SetState::make(*frame.core, filter.sweep().take_capture(0));
    }
}

/// Compares the entities that match with those that did last time.
void BoundStep::follow_members(const Frame& frame, const RowSet* within) {
    const Storage& storage = frame.core->storage;
    std::vector<Entity>& members = record_->bookmark->entities;
    const RowSet matches = Itinerary(storage.tables, access_.with, access_.without, within).rows();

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
        const RowSet newcomers = matches - storage.rows_of(members);
        on_add_->begin(*frame.core, access_, &newcomers);
        reserve_more(members, newcomers.size());
        as_closure(frame, on_add_->kernel(), [&] {
            const std::vector<Location> stops = on_add_->itinerary().locations();
            Tour tour(on_add_->kernel(), storage, stops);
            for (std::size_t i = 0; i < stops.size(); ++i) {
                tour.run({i, i + 1});
                members.push_back(storage.tables[stops[i].table].entity(stops[i].row));
            }
        });
    }
    members.reserve(matches.size());
    members.clear();
    storage.for_each_entity(matches.blocks(), [&](Entity e) { members.push_back(e); });
}

void BoundStep::run_sorted(const Frame& frame, const RowSet* within) {
    Itinerary& itinerary = begin_update(frame, within).itinerary();
    as_closure(frame, update_->kernel(), [&] {
        const std::vector<Location> stops = sorted_rows(*frame.core, itinerary, *record_->sorter);
        Tour tour(update_->kernel(), frame.core->storage, stops);
        tour.run({0, stops.size()});
        for (std::size_t n = 0; n < yields_.size(); ++n) {
            yields_[n].fill(tour.take_capture(n));
        }
    });
}

StandingPass& BoundStep::begin_update(const Frame& frame, const RowSet* within) {
    update_->begin(*frame.core, access_, within);
    return *update_;
}

void BoundStep::finish_update(const Frame& frame) {
    deliver(frame, update_->outbox());
    update_->outbox().forward(outbox_);
    for (std::size_t n = 0; n < yields_.size(); ++n) {
        yields_[n].fill(update_->sweep().take_capture(n));
    }
}

void BoundStep::as_closure(const Frame& frame, const BoundKernel& kernel,
                           FunctionRef<void()> body) {
    frame.meter(*record_, [&] {
        run_as_closure({frame.core, &kernel.kernel(), nullptr}, {&outbox_}, body);
    });
    deliver(frame, outbox_);
}

void BoundStep::deliver(const Frame& frame, Outbox& outbox) const {
    if (outbox.has_parcels()) {
        frame.meter(*record_, [&] { outbox.deliver(*frame.core); });
    }
}

bool BoundStep::call(const Frame& frame, const BoundKernel& kernel) {
    bool result = false;
    as_closure(frame, kernel, [&] { result = kernel.call_alone(); });
    return result;
}

} // namespace weft::detail
