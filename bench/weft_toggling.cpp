#include "toggling.hpp"

#include <weft/schedule.hpp>
#include <weft/weft.hpp>

namespace bench {

namespace {

class WeftEffects {
public:
    using Handle = weft::Entity;

    WeftEffects(const Case& c, std::optional<int> threads)
        : world_(build(threads)), in_edit_(c.in_edit) {
        frame_.commit();
        for_each_effect([&]<class E>(E, std::size_t /*number*/) {
            frame_.system("effect", [](const E& effect, Health& h) { suffer(effect, h); });
        });
    }

    template <class Body>
    void batch(Body body) {
        if (in_edit_) {
            world_.edit([&](weft::World&) { body(); });
        } else {
            body();
        }
    }

    Handle spawn(auto... components) { return world_.spawn(components...); }
    void attach(Handle e, auto effect) { world_.attach(e, effect); }
    void detach(Handle e, auto effect) { world_.detach<decltype(effect)>(e); }
    void stage_attach(Handle e, auto effect) { stage_.attach(e, effect); }
    void stage_detach(Handle e, auto effect) { stage_.detach<decltype(effect)>(e); }
    const Health& health(Handle e) { return world_.get<Health>(e); }

    void run_frame() { frame_.run(dt); }
    void run_first_effect() {
        world_.iterate([](const Effect<0>& effect, Health& h) { suffer(effect, h); });
    }

    std::size_t retag() {
        const weft::IdSet chosen = world_.iterate([](const Health& h) { return kindled(h); });
        world_.attach(chosen, Lit{});
        const std::size_t count = world_.query().with<Lit>().count();
        world_.detach<Lit>(chosen);
        return count;
    }

private:
    static weft::World build(std::optional<int> threads) {
        weft::Builder builder;
        builder.with<Pos>().with<Vel>().with<Health>().with<Gear>().toggled<Lit>();
        for_each_effect([&]<class E>(E, std::size_t /*number*/) { builder.toggled<E>(); });
        return threads ? builder.threads(*threads).build() : builder.build();
    }

    weft::World world_;
    weft::Stage stage_ = world_.stage();
    weft::Schedule frame_{world_};
    bool in_edit_;
};

} // namespace

Trial weft_toggling_trial(const Case& c, std::optional<int> threads) {
    return TogglingTrial<WeftEffects>::make(c, threads);
}

} // namespace bench
