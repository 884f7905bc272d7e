#include "io/rewind.hpp"

#include <algorithm>

namespace weft::detail {

Rewind::Rewind(Core& core, const Clocks& clocks, std::span<const SavedBookmark> bookmarks,
               Births births)
    : core_(&core), clocks_(&clocks), births_(std::move(births)) {
    for (const auto& [name, clock] : clocks.fixed) {
        core.clocks.fixed.try_emplace(name);
    }
    // Both lists are in the order of adding.
    for (std::shared_ptr<Bookmark>& living : core.bookmarks.living()) {
        const auto saved = std::ranges::find(bookmarks, living,
                                             [](const SavedBookmark& b) { return b.owner.lock(); });
        if (saved != bookmarks.end()) {
            bookmarks = {saved, bookmarks.end()};
        }
        bookmarks_.emplace_back(std::move(living),
                                saved != bookmarks.end() ? saved->place : Bookmark{});
    }
}

void Rewind::finish() noexcept {
    core_->sets->expire_all();
    ThreadState& thread = core_->threads.current();
    do { // The destructors of what is dropped may stage more.
        thread.release_staged(*core_, *core_->inbox);
        core_->inbox->discard();
    } while (thread.stager().has_writer_for(*core_->inbox));
    core_->births = std::move(births_);
    for (auto& [bookmark, place] : bookmarks_) {
        *bookmark = std::move(place);
    }
    // In place, since a frame that is under way may be using one.
    core_->clocks.started = clocks_->started;
    for (auto& [name, clock] : core_->clocks.fixed) {
        const auto saved = clocks_->fixed.find(name);
        clock = saved != clocks_->fixed.end() ? saved->second : FixedClock{};
    }
}

} // namespace weft::detail
