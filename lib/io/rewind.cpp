#include "io/rewind.hpp"

#include <algorithm>

namespace weft::detail {

Rewind::Rewind(Core& core, const Target& target)
    : core_(&core), clocks_(target.clocks), position_(target.frame.position),
      is_foreign_(target.births == nullptr), births_(is_foreign_ ? Births{} : *target.births) {
    if (is_foreign_) {
        target.frame.reserve_handles(core);
    }
    target.frame.stage(core, target.staged_routes, staged_);
    for (const auto& [name, clock] : clocks_.fixed) {
        core.clocks.fixed.try_emplace(name);
    }
    core.sets->release_emptied();
    std::span<const SavedBookmark> bookmarks = target.bookmarks;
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
    replace_staged();
    core_->births = std::move(births_);
    for (const Component& resource : core_->resources.types()->all()) {
        core_->resources.writes(resource.id).note();
    }
    for (auto& [bookmark, place] : bookmarks_) {
        *bookmark = std::move(place);
    }
    // In place, since a frame that is under way may be using one.
    core_->clocks.started = clocks_.started;
    core_->clocks.frame_time.reset();
    for (auto& [name, clock] : core_->clocks.fixed) {
        const auto saved = clocks_.fixed.find(name);
        clock = saved != clocks_.fixed.end() ? saved->second : FixedClock{};
    }
    core_->unfinished_frame = std::move(position_);
    if (core_->frame != nullptr) {
        core_->frame->on_restore();
    }
}

void Rewind::replace_staged() noexcept {
    Inbox& inbox = *core_->inbox;
    if (is_foreign_) { // Its provisional handles must not come to mean this world's new entities.
        inbox.skip_serials(core_->references.first_unused_serial(*core_));
    }
    ThreadState& thread = core_->threads.current();
    do { // The destructors of what is dropped may stage more.
        thread.release_staged(*core_, inbox);
        inbox.discard();
    } while (thread.stager().has_writer_for(inbox));
    staged_.post_after(thread.own_stager);
}

} // namespace weft::detail
