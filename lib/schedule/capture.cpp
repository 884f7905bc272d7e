#include <weft/schedule/capture.hpp>

namespace weft {

Capture::Capture(const Capture& a, const Capture& b, detail::SetOperation operation)
    : terms_(a.terms_) {
    terms_.insert(terms_.end(), b.terms_.begin(), b.terms_.end());
    terms_.emplace_back(operation);
}

Capture operator|(const Capture& a, const Capture& b) {
    return {a, b, detail::SetOperation::unite};
}

Capture operator&(const Capture& a, const Capture& b) {
    return {a, b, detail::SetOperation::intersect};
}

Capture operator-(const Capture& a, const Capture& b) {
    return {a, b, detail::SetOperation::subtract};
}

} // namespace weft
