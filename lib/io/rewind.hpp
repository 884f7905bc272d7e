#pragma once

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
    /// Does all that can fail, and changes nothing that shows. A bookmark that is not among those
    /// saved starts afresh.
    Rewind(Core& core, const Clocks& clocks, std::span<const SavedBookmark> bookmarks,
           Births births);

    /// After the old values have been destroyed, since their destructors may stage.
    void finish() noexcept;

private:
    Core* core_;
    const Clocks* clocks_;
    Births births_;
    std::vector<std::pair<std::shared_ptr<Bookmark>, Bookmark>> bookmarks_;
};

} // namespace weft::detail
