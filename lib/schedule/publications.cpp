#include <weft/detail/schedule/publications.hpp>

#include <algorithm>

namespace weft::detail {

PublicationHold Publications::latest() {
    const std::lock_guard lock(mutex_);
    return latest_;
}

PublicationHold Publications::draft(std::shared_ptr<Publication> (*make)()) {
    {
        // A count of 0 stays so, since only this and a holder can raise it.
        const std::lock_guard lock(mutex_);
        const auto spare =
            std::ranges::find_if(all_, [](const auto& p) { return p->holders == 0; });
        if (spare != all_.end()) {
            return PublicationHold(*spare);
        }
    }
    std::shared_ptr<Publication> fresh = make();
    std::shared_ptr<Publication> oldest; // It may be destroyed here, but not under the mutex.
    const std::lock_guard lock(mutex_);
    if (all_.size() == most_kept) {
        oldest = std::move(all_.front());
        all_.erase(all_.begin());
    }
    return PublicationHold(all_.emplace_back(std::move(fresh)));
}

void Publications::publish(PublicationHold draft) {
    const std::lock_guard lock(mutex_);
    draft.get()->number = latest_.get() != nullptr ? latest_.get()->number + 1 : 1;
    latest_ = std::move(draft);
}

} // namespace weft::detail
