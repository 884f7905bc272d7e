#include "entt_quiet.hpp"
#include "handle_list.hpp"
#include "toggling.hpp"

namespace bench {

namespace {

/// It changes entities at once and through their storage, which is its fastest way. With an entity
/// type that has signals, an owning group keeps the first effect and Health side by side.
template <class Entity>
class EnttEffects {
public:
    using Handle = Entity;

    explicit EnttEffects(const Case& /*unused*/) {
        for_each_effect([&]<class E>(E, std::size_t number) {
            effects_.at(number) = &registry_.template storage<E>();
        });
        if constexpr (is_grouped) {
            registry_.template group<Effect<0>, Health>();
        }
    }

    template <class Body>
    void batch(Body body) {
        body();
    }

    Handle spawn(auto... components) {
        const Handle e = registry_.create();
        (registry_.template emplace<decltype(components)>(e, components), ...);
        return e;
    }
    void attach(Handle e, auto effect) { storage_of(effect).emplace(e, effect); }
    void detach(Handle e, auto effect) { storage_of(effect).erase(e); }
    void stage_attach(Handle e, auto effect) {
        if (auto& storage = storage_of(effect); storage.contains(e)) {
            storage.get(e) = effect;
        } else {
            storage.emplace(e, effect);
        }
    }
    void stage_detach(Handle e, auto effect) { storage_of(effect).remove(e); }
    const Health& health(Handle e) { return healths_.get(e); }

    void run_frame() {
        for_each_effect([&](auto effect, std::size_t /*number*/) { run_effect(effect); });
    }
    void run_first_effect() {
        if constexpr (is_grouped) {
            registry_.template group<Effect<0>, Health>().each(
                [](const Effect<0>& effect, Health& h) { suffer(effect, h); });
        } else {
            run_effect(Effect<0>{});
        }
    }

    std::size_t retag() {
        chosen_.reset(healths_.size());
        registry_.template view<const Health>().each(
            [&](Entity e, const Health& h) { chosen_.offer(e, kindled(h)); });
        auto& lit = registry_.template storage<Lit>();
        lit.insert(chosen_.begin(), chosen_.end());
        const std::size_t count = lit.size();
        lit.erase(chosen_.begin(), chosen_.end());
        return count;
    }

private:
    static constexpr bool is_grouped = std::is_same_v<Entity, entt::entity>;

    template <std::size_t N>
    auto& storage_of(Effect<N> /*effect*/) {
        return static_cast<entt::storage_for_t<Effect<N>, Entity>&>(*effects_[N]);
    }

    /// Every entity has a Health, so it need not ask, as a view would.
    template <class E>
    void run_effect(E which) {
        for (auto [e, effect] : storage_of(which).each()) {
            suffer(effect, healths_.get(e));
        }
    }

    entt::basic_registry<Entity> registry_;
    entt::storage_for_t<Health, Entity>& healths_ = registry_.template storage<Health>();
    std::array<entt::basic_sparse_set<Entity>*, 10> effects_{};
    HandleList<Entity> chosen_;
};

} // namespace

Trial entt_toggling_trial(const Case& c) {
    return c.work == Work::toggled_pass_packed ? TogglingTrial<EnttEffects<entt::entity>>::make(c)
                                               : TogglingTrial<EnttEffects<QuietEntity>>::make(c);
}

} // namespace bench
