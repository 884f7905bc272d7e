#include "propagation.hpp"

#include <weft/hierarchy.hpp>
#include <weft/weft.hpp>

namespace bench {

namespace {

class WeftTrees {
public:
    WeftTrees(const Case& c, weft::Builder builder)
        : world_(builder.with<Pos>().with<Global>().build()) {
        plant_trees(c.entities, weft::Entity{},
                    [&](Pos local, weft::Entity parent, std::size_t /*depth*/) {
                        const weft::Entity e = world_.spawn(local, Global{});
                        tree_.set_parent(e, parent);
                        return e;
                    });
    }

    void run() {
        tree_.propagate([](Global& global, const Pos& local, weft::Parent<Global> parent) {
            place(global, local, parent ? &*parent : nullptr);
        });
    }

    Checksum checksum() {
        Checksum sum;
        world_.query().serial().each([&](const Global& global) { sum.add(global); });
        return sum;
    }

private:
    weft::World world_;
    weft::Hierarchy tree_{world_};
};

} // namespace

Trial weft_propagation_trial(const Case& c, std::optional<int> threads) {
    return make_frame_trial<WeftTrees>(c, threads ? weft::Builder().threads(*threads)
                                                  : weft::Builder());
}

} // namespace bench
