#include "handle_list.hpp"
#include "trial.hpp"

#include <entt/entity/registry.hpp>

namespace bench {

namespace {

/// An owning group makes the move loop fastest, and slows structural work; so both forms run.
template <bool Grouped>
class EnttStore {
public:
    explicit EnttStore(const Case& /*unused*/) { static_cast<void>(movers()); }

    template <class Third>
    void fill(std::size_t count, Third third) {
        auto& thirds = registry_.storage<decltype(third(0))>();
        for (std::size_t i = 0; i < count; ++i) {
            thirds.emplace(create(pos_of(i), vel_of(i)), third(i));
        }
    }

    void clear() { registry_.clear(); }

    void move_all() {
        movers().each([](Pos& p, const Vel& v) { move(p, v); });
    }

    void cull() {
        leavers_.reset(pos_.size());
        registry_.view<const Health>().each(
            [&](entt::entity e, const Health& h) { leavers_.offer(e, doomed(h)); });
        registry_.destroy(leavers_.begin(), leavers_.end());
    }

    void sets() {
        lists_.a.reset(pos_.size());
        lists_.b.reset(pos_.size());
        registry_.view<const Health>().each([&](entt::entity e, const Health& h) {
            lists_.a.offer(e, wounded(h));
            lists_.b.offer(e, frail(h));
        });
        lists_.combine(pos_.size(), [](entt::entity e) { return entt::to_entity(e); });
        tally_ = lists_.either.size();
        for (const entt::entity e : lists_.both) {
            nudge(pos_.get(e));
        }
    }

    void churn() {
        move_all();
        leavers_.reset(pos_.size());
        registry_.view<Life>().each(
            [&](entt::entity e, Life& life) { leavers_.offer(e, age(life)); });
        auto& lives = registry_.storage<Life>();
        for (const entt::entity e : leavers_) {
            lives.emplace(create(pos_.get(e), vel_.get(e)), Life{lifetime});
        }
        registry_.destroy(leavers_.begin(), leavers_.end());
    }

    void fragment(std::size_t tables) {
        for_each_tag([&]<class T>(T, std::size_t n) {
            for (const auto& [e, p] : pos_.each()) {
                has_tag(p, tables, n) ? registry_.emplace<T>(e) : void();
            }
        });
    }

    void retag() {
        kindle();
        registry_.storage<Burn>().erase(leavers_.begin(), leavers_.end());
    }

    void kindle_and_cull() {
        kindle();
        cull();
    }

    std::vector<entt::entity> handles() {
        const entt::sparse_set& all = pos_;
        return {all.rbegin(), all.rend()};
    }

    void look_up(const std::vector<entt::entity>& handles) {
        std::size_t sum = 0;
        for (const entt::entity e : handles) {
            sum += number_of(pos_.get(e));
        }
        tally_ = sum;
    }

    Checksum checksum() {
        Checksum sum;
        sum.add(tally_);
        registry_.view<Pos, Vel, Health>().each(
            [&](const Pos& p, const Vel& v, const Health& h) { sum.add(p, v, h); });
        registry_.view<Pos, Vel, Life>().each(
            [&](const Pos& p, const Vel& v, const Life& life) { sum.add(p, v, life); });
        return sum;
    }

private:
    void kindle() {
        leavers_.reset(pos_.size());
        registry_.view<const Health>().each(
            [&](entt::entity e, const Health& h) { leavers_.offer(e, kindled(h)); });
        registry_.storage<Burn>().insert(leavers_.begin(), leavers_.end(), Burn{1});
        tally_ = registry_.storage<Burn>().size();
    }

    auto movers() {
        if constexpr (Grouped) {
            return registry_.group<Pos, Vel>();
        } else {
            return entt::basic_view{pos_, vel_};
        }
    }

    entt::entity create(Pos p, Vel v) {
        const entt::entity e = registry_.create();
        pos_.emplace(e, p);
        vel_.emplace(e, v);
        return e;
    }

    entt::registry registry_;
    entt::storage_for_t<Pos>& pos_ = registry_.storage<Pos>();
    entt::storage_for_t<Vel>& vel_ = registry_.storage<Vel>();
    HandleList<entt::entity> leavers_;
    ListAlgebra<entt::entity> lists_;
    std::size_t tally_ = 0;
};

/// One group owns all six components, so that each system walks them side by side.
class EnttFrame {
public:
    explicit EnttFrame(const Case& c) {
        static_cast<void>(group());
        for (std::size_t i = 0; i < c.entities; ++i) {
            with_seven_components(i, [&, e = registry_.create()]<class... Ts>(Ts... all) {
                (registry_.emplace<Ts>(e, all), ...);
            });
        }
    }

    void run() {
        for_seven_systems([&]<class Fn>(const char*, Fn fn) {
            with_components(&Fn::operator(), [&]<class... Ts>() {
                group().each([&](Pos& p, auto&... rest) {
                    fn(std::get<std::remove_const_t<Ts>&>(std::tie(p, rest...))...);
                });
            });
        });
    }

    Checksum checksum() {
        Checksum sum;
        group().each([&](const Pos& p, const auto&... rest) { sum.add(p, rest...); });
        return sum;
    }

private:
    using Group = decltype(entt::registry().group<Pos, Vel, Acc, Health, Life, Screen>());

    Group group() { return registry_.group<Pos, Vel, Acc, Health, Life, Screen>(); }

    entt::registry registry_;
};

/// The default handle has 20 bits for the slot, which ten million entities do not fit.
bool fits(const Case& c) {
    return c.entities + c.entities / 25 < entt::entt_traits<entt::entity>::entity_mask;
}

template <bool Grouped>
Trial entt_trial(const Case& c) {
    return fits(c) ? make_trial<EnttStore<Grouped>>(c) : Trial{};
}

} // namespace

Trial entt_frame_trial(const Case& c) {
    return c.work == Work::seven && fits(c) ? make_frame_trial<EnttFrame>(c) : Trial{};
}

Trial entt_view_trial(const Case& c) {
    return entt_trial<false>(c);
}

Trial entt_group_trial(const Case& c) {
    return entt_trial<true>(c);
}

} // namespace bench
