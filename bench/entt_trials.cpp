#include "handle_list.hpp"
#include "trial.hpp"

#include <entt/entity/registry.hpp>

namespace bench {

namespace {

template <class Entity, EnttForm Form>
class EnttStore {
public:
    explicit EnttStore(const Case& /*unused*/) { static_cast<void>(movers()); }

    template <class Third>
    void fill(std::size_t count, Third third) {
        auto& thirds = registry_.template storage<decltype(third(0))>();
        for (std::size_t i = 0; i < count; ++i) {
            thirds.emplace(create(pos_of(i), vel_of(i)), third(i));
        }
    }

    void shrink() {
        for (auto [id, storage] : registry_.storage()) {
            storage.shrink_to_fit();
        }
        registry_.template storage<Entity>().shrink_to_fit();
    }

    void clear() { registry_.clear(); }

    void move_all() {
        movers().each([](Pos& p, const Vel& v) { move(p, v); });
    }

    void cull() {
        leavers_.reset(pos_.size());
        registry_.template view<const Health>().each(
            [&](Entity e, const Health& h) { leavers_.offer(e, doomed(h)); });
        registry_.destroy(leavers_.begin(), leavers_.end());
    }

    void sets() {
        lists_.a.reset(pos_.size());
        lists_.b.reset(pos_.size());
        registry_.template view<const Health>().each([&](Entity e, const Health& h) {
            lists_.a.offer(e, wounded(h));
            lists_.b.offer(e, frail(h));
        });
        lists_.combine(pos_.size(), [](Entity e) { return entt::to_entity(e); });
        tally_ = lists_.either.size();
        for (const Entity e : lists_.both) {
            nudge(pos_.get(e));
        }
    }

    void churn() {
        move_all();
        leavers_.reset(pos_.size());
        registry_.template view<Life>().each(
            [&](Entity e, Life& life) { leavers_.offer(e, age(life)); });
        auto& lives = registry_.template storage<Life>();
        for (const Entity e : leavers_) {
            lives.emplace(create(pos_.get(e), vel_.get(e)), Life{lifetime});
        }
        registry_.destroy(leavers_.begin(), leavers_.end());
    }

    void fragment(std::size_t tables) {
        for_each_tag([&]<class T>(T, std::size_t n) {
            for (const auto& [e, p] : pos_.each()) {
                has_tag(p, tables, n) ? registry_.template emplace<T>(e) : void();
            }
        });
    }

    void retag() {
        kindle();
        registry_.template storage<Burn>().erase(leavers_.begin(), leavers_.end());
    }

    void kindle_and_cull() {
        kindle();
        cull();
    }

    std::vector<Entity> handles() {
        const entt::basic_sparse_set<Entity>& all = pos_;
        return {all.rbegin(), all.rend()};
    }

    void look_up(const std::vector<Entity>& handles) {
        std::size_t sum = 0;
        for (const Entity e : handles) {
            sum += number_of(pos_.get(e));
        }
        tally_ = sum;
    }

    Checksum checksum() {
        Checksum sum;
        sum.add(tally_);
        registry_.template view<Pos, Vel, Health>().each(
            [&](const Pos& p, const Vel& v, const Health& h) { sum.add(p, v, h); });
        registry_.template view<Pos, Vel, Life>().each(
            [&](const Pos& p, const Vel& v, const Life& life) { sum.add(p, v, life); });
        return sum;
    }

private:
    void kindle() {
        leavers_.reset(pos_.size());
        registry_.template view<const Health>().each(
            [&](Entity e, const Health& h) { leavers_.offer(e, kindled(h)); });
        registry_.template storage<Burn>().insert(leavers_.begin(), leavers_.end(), Burn{1});
        tally_ = registry_.template storage<Burn>().size();
    }

    auto movers() {
        if constexpr (Form == EnttForm::groups) {
            return registry_.template group<Pos, Vel>();
        } else {
            return entt::basic_view{pos_, vel_};
        }
    }

    Entity create(Pos p, Vel v) {
        const Entity e = registry_.create();
        pos_.emplace(e, p);
        vel_.emplace(e, v);
        return e;
    }

    entt::basic_registry<Entity> registry_;
    entt::storage_for_t<Pos, Entity>& pos_ = registry_.template storage<Pos>();
    entt::storage_for_t<Vel, Entity>& vel_ = registry_.template storage<Vel>();
    HandleList<Entity> leavers_;
    ListAlgebra<Entity> lists_;
    std::size_t tally_ = 0;
};

/// With groups, one owns all six components, so that each system walks them side by side.
template <class Entity, EnttForm Form>
class EnttFrame {
public:
    explicit EnttFrame(const Case& c) {
        if constexpr (Form == EnttForm::groups) {
            static_cast<void>(group());
        }
        for (std::size_t i = 0; i < c.entities; ++i) {
            with_seven_components(i, [&, e = registry_.create()]<class... Ts>(Ts... all) {
                (registry_.template emplace<Ts>(e, all), ...);
            });
        }
    }

    void run() {
        for_seven_systems([&]<class Fn>(const char*, Fn fn) {
            with_components(&Fn::operator(), [&]<class... Ts>() { this->template run<Ts...>(fn); });
        });
    }

    Checksum checksum() {
        Checksum sum;
        group().each([&](const Pos& p, const auto&... rest) { sum.add(p, rest...); });
        return sum;
    }

private:
    using Group = decltype(entt::basic_registry<Entity>()
                               .template group<Pos, Vel, Acc, Health, Life, Screen>());

    Group group() { return registry_.template group<Pos, Vel, Acc, Health, Life, Screen>(); }

    template <class... Ts, class Fn>
    void run(Fn fn) {
        if constexpr (Form == EnttForm::groups) {
            group().each([&](Pos& p, auto&... rest) {
                fn(std::get<std::remove_const_t<Ts>&>(std::tie(p, rest...))...);
            });
        } else {
            registry_.template view<Ts...>().each(fn);
        }
    }

    entt::basic_registry<Entity> registry_;
};

/// The default handle has 20 bits for the slot, which ten million entities do not fit.
enum class WideEntity : std::uint64_t {};

template <class Entity, EnttForm Form>
Trial entt_trial_with(const Case& c) {
    return c.work == Work::seven ? make_frame_trial<EnttFrame<Entity, Form>>(c)
                                 : make_trial<EnttStore<Entity, Form>>(c);
}

} // namespace

const char* entt_version() {
    return ENTT_VERSION;
}

Trial entt_trial(const Case& c, EnttForm form) {
    if (c.entities + c.entities / 25 >= entt::entt_traits<entt::entity>::entity_mask) {
        // These are all loops.
        return form == EnttForm::groups ? entt_trial_with<WideEntity, EnttForm::groups>(c)
                                        : Trial{};
    }
    return form == EnttForm::groups ? entt_trial_with<entt::entity, EnttForm::groups>(c)
                                    : entt_trial_with<entt::entity, EnttForm::views>(c);
}

} // namespace bench
