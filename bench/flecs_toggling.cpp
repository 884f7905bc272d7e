#include "handle_list.hpp"
#include "toggling.hpp"

#include <flecs.h>

namespace bench {

namespace {

/// It changes entities at once, which is faster than its deferred commands. With `CanToggle`, each
/// entity has from the start those effects that its case uses.
class FlecsEffects {
public:
    using Handle = ecs_entity_t;

    FlecsEffects(const Case& c, FlecsForm form) : toggles_(form == FlecsForm::can_toggle) {
        const auto declare = [&](flecs::entity type, bool is_used) {
            if (form != FlecsForm::tables) {
                type.add(toggles_ ? flecs::CanToggle : flecs::DontFragment);
            }
            if (toggles_ && is_used) {
                resident_.push_back(type);
            }
            return type.id();
        };
        lit_ = declare(world_.component<Lit>(), c.work == Work::retag_toggled);
        for_each_effect([&]<class E>(E, std::size_t number) {
            effects_.at(number) =
                declare(world_.component<E>(),
                        c.work == Work::statuses || (number == 0 && c.work != Work::retag_toggled));
            systems_.at(number) = [query =
                                       world_.query_builder<const E, Health>().cached().build()] {
                query.each([](const E& effect, Health& h) { suffer(effect, h); });
            };
        });
        healths_ = world_.query_builder<const Health>().cached().build();
    }

    template <class Body>
    void batch(Body body) {
        body();
    }

    Handle spawn(auto... components) {
        const flecs::entity e = world_.entity();
        (e.set(components), ...);
        for (const ecs_id_t id : resident_) {
            ecs_add_id(world_, e, id);
        }
        for (const ecs_id_t id : resident_) {
            ecs_enable_id(world_, e, id, false);
        }
        return e;
    }

    template <std::size_t N>
    void attach(Handle e, Effect<N> effect) {
        if (toggles_) {
            ecs_enable_id(world_, e, effects_[N], true);
            *static_cast<Effect<N>*>(ecs_get_mut_id(world_, e, effects_[N])) = effect;
        } else {
            ecs_set_id(world_, e, effects_[N], sizeof effect, &effect);
        }
    }
    template <std::size_t N>
    void detach(Handle e, Effect<N> /*effect*/) {
        turn_off(e, effects_[N]);
    }
    void stage_attach(Handle e, auto effect) { attach(e, effect); }
    void stage_detach(Handle e, auto effect) { detach(e, effect); }
    Health health(Handle e) { return world_.entity(e).get<Health>(); }

    void run_frame() {
        for (const std::function<void()>& system : systems_) {
            system();
        }
    }
    void run_first_effect() { systems_[0](); }

    std::size_t retag() {
        chosen_.reset(static_cast<std::size_t>(healths_.count()));
        healths_.run([&](flecs::iter& it) {
            while (it.next()) {
                const Health* const healths = &it.field<const Health>(0)[0];
                const ecs_entity_t* const entities = it.c_ptr()->entities;
                for (std::size_t i = 0, count = it.count(); i < count; ++i) {
                    chosen_.offer(entities[i], kindled(healths[i]));
                }
            }
        });
        for (const Handle e : chosen_) {
            if (toggles_) {
                ecs_enable_id(world_, e, lit_, true);
            } else {
                ecs_add_id(world_, e, lit_);
            }
        }
        for (const Handle e : chosen_) {
            turn_off(e, lit_);
        }
        return chosen_.size(); // To count its members it would walk a query, so it is spared that.
    }

private:
    void turn_off(Handle e, ecs_id_t id) {
        if (toggles_) {
            ecs_enable_id(world_, e, id, false);
        } else {
            ecs_remove_id(world_, e, id);
        }
    }

    flecs::world world_;
    bool toggles_;
    ecs_id_t lit_ = 0;
    std::array<ecs_id_t, 10> effects_{};
    std::vector<ecs_id_t> resident_;
    std::array<std::function<void()>, 10> systems_;
    flecs::query<const Health> healths_;
    HandleList<Handle> chosen_;
};

} // namespace

Trial flecs_toggling_trial(const Case& c, FlecsForm form) {
    const bool enters = (form == FlecsForm::tables) == (c.work == Work::toggled_pass_packed);
    return enters ? TogglingTrial<FlecsEffects>::make(c, form) : Trial{};
}

} // namespace bench
