#pragma once

// Transform propagation: trees of a root, nine children and ten grandchildren for each of those,
// created depth first.

#include "trial.hpp"

namespace bench {

Trial weft_propagation_trial(const Case& c, std::optional<int> threads);
Trial entt_propagation_trial(const Case& c);
Trial flecs_propagation_trial(const Case& c);

struct Global {
    float x, y, z;
};

/// A root's parent is null.
inline void place(Global& global, const Pos& local, const Global* parent) {
    global = parent != nullptr
                 ? Global{parent->x + local.x, parent->y + local.y, parent->z + local.z}
                 : Global{local.x, local.y, local.z};
}

/// Calls `create(Pos, parent, depth)`, which returns a handle, for each entity.
template <class Handle, class Create>
void plant_trees(std::size_t entities, Handle none, Create create) {
    std::array<Handle, 4> latest{none, none, none, none}; // By depth, after the parent of roots.
    for (std::size_t i = 0; i < entities; ++i) {
        const std::size_t depth = i % 100 == 0 ? 0 : i % 100 % 11 == 1 ? 1 : 2;
        latest[depth + 1] = create(pos_of(i), latest[depth], depth);
    }
}

} // namespace bench
