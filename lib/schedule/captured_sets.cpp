#include "schedule/captured_sets.hpp"

namespace weft::detail {

IdSet Input::evaluate() const {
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
