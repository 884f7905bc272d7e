#include "io/rewind.hpp"

#include <algorithm>

namespace weft::detail {

Rewind::Rewind(Core& core, const Target& target)
    : core_(&core), clocks_(target.clocks), position_(target.frame.position),
      is_foreign_(target.provisional_map == nullptr),
      provisional_map_(is_foreign_ ? ProvisionalMap{} : *target.provisional_map) {
    if (is_foreign_) {
        target.frame.reserve_handles(core);
    }
    target.frame.stage(core, target.staged_mappings, staged_);
    for (const auto& [name, clock] : clocks_.fixed) {
        core.clocks.fixed.try_emplace(name);
    }
    core.sets->release_emptied();
    std::span<const SavedCursor> cursors = target.cursors;
    // Both lists are in the order of adding.
    for (std::shared_ptr<Cursor>& living : core.cursors.living()) {
        const auto saved =
            std::ranges::find(cursors, living, [](const SavedCursor& b) { return b.owner.lock(); });
        if (saved != cursors.end()) {
            cursors = {saved, cursors.end()};
        }
        cursors_.emplace_back(std::move(living), saved != cursors.end() ? saved->place : Cursor{});
    }
}

void Rewind::finish() noexcept {
    core_->sets->expire_all();
    replace_staged();
    core_->provisional_map = std::move(provisional_map_);
    for (const Component& resource : core_->resources.types()->all()) {
        core_->resources.writes(resource.id).note();
    }
    for (auto& [cursor, place] : cursors_) {
        *cursor = std::move(place);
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
    CommandQueue& queue = *core_->queue;
    if (is_foreign_) { // Its provisional handles must not come to mean this world's new entities.
        queue.skip_serials(core_->references.first_unused_serial(*core_));
    }
    ThreadState& thread = core_->threads.current();
    do { // The destructors of what is dropped may stage more.
        thread.release_staged(*core_, queue);
        queue.discard();
    } while (thread.thread_commands().has_writer_for(queue));
    staged_.post_after(thread.own_commands);
}

} // namespace weft::detail
