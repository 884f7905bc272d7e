#pragma once

#include "storage/block_stamps.hpp"
#include "support/shared_factory.hpp"

#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace weft::detail {

/// How far a reader, or a step of a schedule, has followed a world. Each uses what it needs.
struct Bookmark {
    Tick last_look{};                       ///< For changes.
    std::optional<std::uint64_t> last_turn; ///< The tick of a step that runs now and then.
    bool was_due = false;                   ///< On that turn.
    std::vector<Entity> entities;           ///< Removals not taken yet, or a system's members.
};

/// The bookmarks in one world, so that a snapshot can rewind them with it. Their owners change them
/// only under a claim or a glance.
class Bookmarks {
public:
    /// For any thread.
    [[nodiscard]] std::shared_ptr<Bookmark> add() {
        std::shared_ptr<Bookmark> bookmark = make_();
        const std::lock_guard lock(mutex_);
        if (all_.size() == all_.capacity()) {
            std::erase_if(all_, [](const auto& held) { return held.expired(); });
        }
        all_.push_back(bookmark);
        return bookmark;
    }

    /// In the order they were added.
    [[nodiscard]] std::vector<std::shared_ptr<Bookmark>> living() {
        std::vector<std::shared_ptr<Bookmark>> found;
        const std::lock_guard lock(mutex_);
        for (const std::weak_ptr<Bookmark>& held : all_) {
            if (std::shared_ptr<Bookmark> bookmark = held.lock()) {
                found.push_back(std::move(bookmark));
            }
        }
        return found;
    }

private:
    SharedFactory<Bookmark> make_;
    std::mutex mutex_;
    std::vector<std::weak_ptr<Bookmark>> all_;
};

} // namespace weft::detail
