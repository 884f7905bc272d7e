#pragma once

#include "staging/command_writer.hpp"

#include <weft/prefab.hpp>

namespace weft::detail {

/// The components that the root has in place of a prefab's, or besides them.
struct Overrides {
    const Shape& shape;
    std::span<const Value> values;
    bool are_bitwise; ///< Whether copying their bytes will do.
};

/// Stages a prefab's entities, all or none, and returns the root.
Entity stage_prefab(ThreadCommands& commands, const std::shared_ptr<CommandQueue>& queue,
                    const PrefabTree& prefab, const Overrides& overrides);

} // namespace weft::detail
