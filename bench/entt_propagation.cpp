#include "entt_quiet.hpp"
#include "propagation.hpp"

namespace bench {

namespace {

/// It has no hierarchy. Its users keep the parent in a component, and the storage sorted so that
/// parents come first, which here it is from the start.
class EnttTrees {
public:
    explicit EnttTrees(const Case& c) {
        plant_trees(c.entities, QuietEntity{entt::null},
                    [&](Pos local, QuietEntity parent, std::size_t /*depth*/) {
                        const QuietEntity e = registry_.create();
                        registry_.emplace<Node>(e, local, parent);
                        registry_.emplace<Global>(e);
                        return e;
                    });
    }

    void run() {
        auto& globals = registry_.storage<Global>();
        auto global = globals.rbegin(); // Both are in one order.
        for (auto [e, node] : registry_.storage<Node>().reach()) {
            place(*global++, node.local,
                  node.parent != entt::null ? &globals.get(node.parent) : nullptr);
        }
    }

    Checksum checksum() {
        Checksum sum;
        registry_.view<Global>().each([&](const Global& global) { sum.add(global); });
        return sum;
    }

private:
    struct Node {
        Pos local;
        QuietEntity parent;
    };

    entt::basic_registry<QuietEntity> registry_;
};

} // namespace

Trial entt_propagation_trial(const Case& c) {
    return make_frame_trial<EnttTrees>(c);
}

} // namespace bench
