#pragma once

#include "io/unfinished_frame.hpp"
#include "world/guards.hpp"

#include <span>

namespace weft::detail {

struct SavedBookmark {
    std::weak_ptr<Bookmark> owner;
    Bookmark place;
};

/// What `restore` and `load` do besides replacing entities and resources.
class Rewind {
public:
    struct Target {
        const Clocks& clocks;
        const UnfinishedFrame& frame;
        std::span<const Route> staged_routes;     ///< For that frame's types.
        std::span<const SavedBookmark> bookmarks; ///< One that is not among them starts afresh.
        const Births* births;                     ///< Null unless it is of this very world.
    };

    /// Does all that can fail, and changes nothing that shows.
    Rewind(Core& core, const Target& target);

    /// After the old values have been destroyed, since their destructors may stage.
    void finish() noexcept;

private:
    void replace_staged() noexcept;

    Core* core_;
    Clocks clocks_;
    std::optional<FramePosition> position_;
    Outbox staged_;
    bool is_foreign_;
    Births births_;
    std::vector<std::pair<std::shared_ptr<Bookmark>, Bookmark>> bookmarks_;
};

} // namespace weft::detail
