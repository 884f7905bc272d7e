#pragma once

// How a captured set gets from its system to the steps that use it. It is let go after its last
// use: a set that is held while rows move has to list the members that move.

#include "schedule/step_record.hpp"
#include "world/clocks.hpp"
#include "world/pass.hpp"

#include <variant>
#include <vector>

namespace weft::detail {

/// One capture of one system. The user never gets hold of these sets, so they can be refilled.
class CaptureSlot {
public:
    CaptureSlot(const Core& core, Pass& pass, std::size_t number)
        : latest_(SetState::make_empty(core)), pass_(&pass), number_(number) {}

    /// From the system's latest run.
    [[nodiscard]] const IdSet& latest() const { return latest_; }
    /// From all its runs in this frame. Asking for it starts the gathering.
    [[nodiscard]] const IdSet& gathered() {
        gathers_ = true;
        return gathered_;
    }

    void fill(RowSet rows) {
        SetState::of(latest_)->replace(std::move(rows));
        if (gathers_) {
            gathered_ |= latest_;
        }
    }

    /// For a snapshot: its members, under its number in the schedule.
    [[nodiscard]] FramePosition::Capture save(std::size_t number) const;
    void restore(const Core& core, const FramePosition::Capture& saved);

    void release_latest() noexcept {
        pass_->recycle_capture(number_, SetState::of(latest_)->replace({}));
    }
    void release_gathered() noexcept { gathered_ = {}; }
    void release_all() noexcept {
        release_latest();
        release_gathered();
    }

private:
    IdSet latest_;
    IdSet gathered_;
    Pass* pass_;
    std::size_t number_;
    bool gathers_ = false;
};

/// A Capture whose sources have been found.
class CaptureExpression {
public:
    /// Terms come in postfix order. A null set is empty.
    using Term = std::variant<const IdSet*, SetOperation>;

    void add(Term term) { terms_.push_back(term); }
    [[nodiscard]] bool empty() const { return terms_.empty(); }
    [[nodiscard]] IdSet evaluate() const;

private:
    std::vector<Term> terms_;
};

} // namespace weft::detail
