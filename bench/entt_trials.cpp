#include "entt_quiet.hpp"
#include "handle_list.hpp"
#include "trial.hpp"

namespace bench {

namespace {

/// Runs `fn` for the first `count` values of some storages, which a group keeps side by side.
template <class Fn, class... Storages>
void run_pages(Fn fn, std::size_t count, Storages&... storages) {
    constexpr std::size_t page = ENTT_PACKED_PAGE;
    for (std::size_t first = 0; first < count; first += page) {
        run_rows(fn, std::min(page, count - first), storages.raw()[first / page]...);
    }
}

/// An iterator over `make(0)`, `make(1)` and so on, for a storage's `insert`.
template <class Make>
struct Generated {
    using value_type = decltype(std::declval<Make>()(0));
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = value_type;
    using iterator_category = std::input_iterator_tag;

    value_type operator*() const { return make(number); }
    Generated& operator++() {
        ++number;
        return *this;
    }

    Make make;
    std::size_t number = 0;
};

template <class Entity, EnttForm Form>
class EnttStore {
public:
    explicit EnttStore(const Case& c) {
        if constexpr (std::is_same_v<Entity, entt::entity>) {
            if (c.work == Work::churn_hooks) {
                registry_.template on_construct<Life>().template connect<&EnttStore::born>(this);
                registry_.template on_destroy<Life>().template connect<&EnttStore::died>(this);
            }
        }
    }

    template <class Third>
    void fill(std::size_t count, Third third) {
        create(
            count, [](std::size_t i) { return pos_of(i); }, [](std::size_t i) { return vel_of(i); },
            third);
    }

    void fill_alternating(std::size_t count) {
        const std::tuple thirds{&registry_.template storage<Health>(),
                                &registry_.template storage<Life>()};
        for (std::size_t i = 0; i < count; ++i) {
            with_alternating_component(i, [&]<class T>(T third) {
                const Entity e = registry_.create();
                pos_.emplace(e, pos_of(i));
                vel_.emplace(e, vel_of(i));
                std::get<entt::storage_for_t<T, Entity>*>(thirds)->emplace(e, third);
            });
        }
    }

    void fill_named(std::size_t count) { create(count, pos_of, vel_of, life_of, name_of); }

    void shrink() {
        created_ = std::vector<Entity>();
        for (auto [id, storage] : registry_.storage()) {
            storage.shrink_to_fit();
        }
        registry_.template storage<Entity>().shrink_to_fit();
    }

    void clear() { registry_.clear(); }

    void move_all() {
        const auto system = [](Pos& p, const Vel& v) { move(p, v); };
        if constexpr (Form == EnttForm::groups) {
            run_pages(system, movers_.size(), pos_, vel_);
        } else {
            movers_.each(system);
        }
    }

    void cull() {
        leavers_.reset(pos_.size());
        registry_.template view<const Health>().each(
            [&](Entity e, const Health& h) { leavers_.offer(e, doomed(h)); });
        registry_.destroy(leavers_.begin(), leavers_.end());
    }

    void sets() {
        const auto& healths = registry_.template storage<Health>();
        sets_.reset(registry_.template storage<Entity>().size());
        constexpr std::size_t page = ENTT_PACKED_PAGE;
        for (std::size_t first = 0; first < healths.size(); first += page) {
            sets_.add(
                std::min(page, healths.size() - first),
                [e = healths.data() + first](std::size_t i) { return entt::to_entity(e[i]); },
                [h = healths.raw()[first / page]](std::size_t i) {
                    return std::pair{wounded(h[i]), frail(h[i])};
                });
        }
        tally_ = sets_.union_size();
        // A storage's `get` looks at the slot alone.
        sets_.list_both(leavers_, [](std::size_t slot) { return static_cast<Entity>(slot); });
        for (const Entity e : leavers_) {
            nudge(pos_.get(e));
        }
    }

    void churn() { replace_expired<>(); }
    void churn_named() { replace_expired<Name>(); }

    void fragment(std::size_t tables) {
        for_each_tag([&]<class T>(T, std::size_t n) {
            for (const auto& [e, p] : pos_.each()) {
                if (has_tag(p, tables, n)) {
                    registry_.template emplace<T>(e);
                }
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

    void kindle_and_cull(const std::vector<Entity>& burning, const std::vector<Entity>& dying) {
        registry_.template storage<Burn>().insert(burning.begin(), burning.end(), Burn{1});
        tally_ = registry_.template storage<Burn>().size();
        registry_.destroy(dying.begin(), dying.end());
    }

    std::vector<Entity> handles_where(bool (*chosen)(const Health&)) {
        std::vector<Entity> all = handles();
        std::erase_if(all, [&](Entity e) { return !chosen(registry_.template get<Health>(e)); });
        return all;
    }

    std::vector<Entity> handles() {
        const entt::basic_sparse_set<Entity>& all = pos_;
        return {all.rbegin(), all.rend()};
    }

    void look_up(const std::vector<Entity>& handles) {
        std::size_t sum = 0;
        for (const Entity e : handles) {
            add_number(sum, pos_.get(e));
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
        registry_.template view<Pos, Name>().each(
            [&](const Pos& p, const Name& name) { sum.add(p, name); });
        return sum;
    }

private:
    void born() { tally_ += tally_of_birth; }
    void died() { tally_ += tally_of_death; }

    /// A successor gets a copy of its predecessor's Pos, Vel and `Inherited`.
    template <class... Inherited>
    void replace_expired() {
        move_all();
        leavers_.reset(pos_.size());
        registry_.template view<Life>().each(
            [&](Entity e, Life& life) { leavers_.offer(e, age(life)); });
        const auto copy_from = [old = leavers_.begin()](const auto& storage) {
            return [old, &storage](std::size_t i) { return storage.get(old[i]); };
        };
        create(
            leavers_.size(), copy_from(pos_), copy_from(vel_),
            [](std::size_t) { return Life{lifetime}; },
            copy_from(registry_.template storage<Inherited>())...);
        registry_.destroy(leavers_.begin(), leavers_.end());
    }

    void kindle() {
        leavers_.reset(pos_.size());
        registry_.template view<const Health>().each(
            [&](Entity e, const Health& h) { leavers_.offer(e, kindled(h)); });
        registry_.template storage<Burn>().insert(leavers_.begin(), leavers_.end(), Burn{1});
        tally_ = registry_.template storage<Burn>().size();
    }

    static auto movers_of(entt::basic_registry<Entity>& registry) {
        if constexpr (Form == EnttForm::groups) {
            return registry.template group<Pos, Vel>();
        } else {
            return registry.template view<Pos, Vel>();
        }
    }

    /// In bulk, with a function of the entity's number for each component.
    template <class... Makers>
    void create(std::size_t count, Makers... makers) {
        created_.resize(count);
        registry_.create(created_.begin(), created_.end());
        (registry_.template storage<decltype(makers(0))>().insert(created_.begin(), created_.end(),
                                                                  Generated<Makers>{makers}),
         ...);
    }

    entt::basic_registry<Entity> registry_;
    entt::storage_for_t<Pos, Entity>& pos_ = registry_.template storage<Pos>();
    entt::storage_for_t<Vel, Entity>& vel_ = registry_.template storage<Vel>();
    decltype(movers_of(registry_)) movers_ = movers_of(registry_);
    HandleList<Entity> leavers_;
    std::vector<Entity> created_;
    SlotSets sets_;
    std::size_t tally_ = 0;
};

/// With groups, one owns all six components, so that each system walks them side by side.
template <class Entity, EnttForm Form>
class EnttFrame {
public:
    explicit EnttFrame(const Case& c) {
        if constexpr (Form == EnttForm::groups) {
            static_cast<void>(registry_.template group<Pos, Vel, Acc, Health, Life, Screen>());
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
        registry_.template view<Pos, Vel, Acc, Health, Life, Screen>().each(
            [&](const Pos& p, const auto&... rest) { sum.add(p, rest...); });
        return sum;
    }

private:
    template <class... Ts, class Fn>
    void run(Fn fn) {
        if constexpr (Form == EnttForm::groups) {
            run_pages(
                fn, std::get<0>(storages_)->size(),
                *std::get<entt::storage_for_t<std::remove_const_t<Ts>, Entity>*>(storages_)...);
        } else {
            registry_.template view<Ts...>().each(fn);
        }
    }

    template <class... Ts>
    static auto storages_of(entt::basic_registry<Entity>& registry) {
        return std::tuple{&registry.template storage<Ts>()...};
    }

    entt::basic_registry<Entity> registry_;
    decltype(storages_of<Pos, Vel, Acc, Health, Life, Screen>(registry_)) storages_ =
        storages_of<Pos, Vel, Acc, Health, Life, Screen>(registry_);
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
    if (c.work == Work::churn_hooks && form == EnttForm::views) {
        return make_trial<EnttStore<entt::entity, EnttForm::views>>(c); // With signals.
    }
    return form == EnttForm::groups ? entt_trial_with<entt::entity, EnttForm::groups>(c)
                                    : entt_trial_with<QuietEntity, EnttForm::views>(c);
}

} // namespace bench
