#include "propagation.hpp"

#include <flecs.h>

namespace bench {

namespace {

/// With `ChildOf` and `cascade`, so that the children of one parent are one table and one lookup.
class FlecsTrees {
public:
    explicit FlecsTrees(const Case& c) {
        plant_trees(c.entities, ecs_entity_t{0},
                    [&](Pos local, ecs_entity_t parent, std::size_t /*depth*/) {
                        const flecs::entity e = world_.entity();
                        if (parent != 0) {
                            e.child_of(parent);
                        }
                        return e.set(local).set(Global{}).id();
                    });
        query_ = world_.query_builder<Global, const Pos, const Global*>()
                     .term_at(2)
                     .parent()
                     .cascade()
                     .cached()
                     .build();
    }

    void run() {
        query_.each([](Global& global, const Pos& local, const Global* parent) {
            place(global, local, parent);
        });
    }

    Checksum checksum() {
        Checksum sum;
        world_.each([&](const Global& global) { sum.add(global); });
        return sum;
    }

private:
    flecs::world world_;
    flecs::query<Global, const Pos, const Global*> query_;
};

} // namespace

Trial flecs_propagation_trial(const Case& c) {
    return make_frame_trial<FlecsTrees>(c);
}

} // namespace bench
