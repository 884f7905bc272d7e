#include "exec/world_lock.hpp"

#include <utility>

namespace weft::detail {

std::size_t Claims::waiting() const {
    const std::lock_guard lock(mutex_);
    return waiting_;
}

Claim::Claim(Claims& line, const Access* access) : line_(&line), access_(access) {
    std::unique_lock lock(line.mutex_);
    ahead_ = std::exchange(line.last_, this);
    if (ahead_ == nullptr) {
        return;
    }
    ahead_->behind_ = this;
    for (const Claim* other = ahead_; other != nullptr; other = other->ahead_) {
        blockers_ += conflicts_with(*other) ? 1U : 0U;
    }
    if (blockers_ > 0) {
        std::condition_variable granted;
        granted_ = &granted;
        ++line.waiting_;
        granted.wait(lock, [&] { return blockers_ == 0; });
        granted_ = nullptr;
    }
}

Claim::~Claim() {
    const std::lock_guard lock(line_->mutex_);
    for (Claim* other = behind_; other != nullptr; other = other->behind_) {
        if (other->conflicts_with(*this) && --other->blockers_ == 0) {
            --line_->waiting_;
            other->granted_->notify_one();
        }
    }
    (behind_ != nullptr ? behind_->ahead_ : line_->last_) = ahead_;
    if (ahead_ != nullptr) {
        ahead_->behind_ = behind_;
    }
}

bool Claim::conflicts_with(const Claim& other) const {
    return access_ == nullptr || other.access_ == nullptr || conflict(*access_, *other.access_);
}

} // namespace weft::detail
