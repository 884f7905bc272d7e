#pragma once

#include "io/unfinished_frame.hpp"
#include "world/guards.hpp"

#include <span>

namespace weft::detail {

struct SavedCursor {
    std::weak_ptr<Cursor> owner;
    Cursor place;
};

/// What `restore` and `load` do besides replacing entities and resources.
class Rewind {
public:
    struct Target {
        const Clocks& clocks;
        const UnfinishedFrame& frame;
        std::span<const TypeMapping> staged_mappings; ///< For that frame's types.
        std::span<const SavedCursor> cursors;         ///< One that is not among them starts afresh.
        const ProvisionalMap* provisional_map;        ///< Null unless it is of this very world.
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
    PassCommands staged_;
    bool is_foreign_;
    ProvisionalMap provisional_map_;
    std::vector<std::pair<std::shared_ptr<Cursor>, Cursor>> cursors_;
};

} // namespace weft::detail
