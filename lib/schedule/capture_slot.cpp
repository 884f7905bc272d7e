#include "schedule/capture_slot.hpp"

#include "world/core.hpp"

namespace weft::detail {

FramePosition::Capture CaptureSlot::save(std::size_t number) const {
    const auto members = [](const IdSet& set) {
        std::vector<Entity> list;
        if (const auto& state = SetState::of(set); state != nullptr && !state->rows().empty()) {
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

IdSet CaptureExpression::evaluate() const {
    const auto value_of = [](const IdSet* set) { return set != nullptr ? *set : IdSet{}; };
    if (terms_.size() == 1) {
        return value_of(std::get<const IdSet*>(terms_[0]));
    }

    std::vector<IdSet> stack;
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
    return stack.back();
}

} // namespace weft::detail
