// flecs in its fastest form: cached queries, whole columns at a time, and entities created in
// bulk, straight in their table.

#include "handle_list.hpp"
#include "trial.hpp"

#include <flecs.h>

static_assert(FLECS_VERSION_MAJOR >= 4, "weft-bench needs flecs 4");

namespace bench {

namespace {

/// Calls `visit(count, entities, columns...)` for each table that a query matches.
template <class... Ts, class Visit>
void for_tables(const flecs::query<Ts...>& query, Visit visit) {
    const ecs_query_t* const raw = query.c_ptr();
    for (ecs_iter_t it = ecs_query_iter(raw->world, raw); ecs_query_next(&it);) {
        [&]<std::size_t... I>(std::index_sequence<I...>) {
            visit(static_cast<std::size_t>(it.count), it.entities,
                  static_cast<Ts*>(ecs_field_w_size(&it, sizeof(Ts), I))...);
        }(std::index_sequence_for<Ts...>{});
    }
}

void move_rows(std::size_t count, Pos* positions, const Vel* velocities) {
    run_rows([](Pos& p, const Vel& v) { move(p, v); }, count, positions, velocities);
}

/// Creates entities one at a time, straight in the table of Pos, Vel and `Third`.
template <class Third>
class Creator {
public:
    explicit Creator(flecs::world& world) : world_(world) {
        const std::array<ecs_id_t, 3> ids{world.component<Pos>(), world.component<Vel>(),
                                          world.component<Third>()};
        for (const ecs_id_t id : ids) {
            table_ = ecs_table_add_id(world_, table_, id);
        }
        std::ranges::transform(ids, columns_.begin(), [&](ecs_id_t id) {
            return ecs_table_get_column_index(world_, table_, id);
        });
    }

    void create(Pos p, Vel v, Third third) {
        const int row = ecs_table_count(table_);
        ecs_new_w_table(world_, table_);
        *static_cast<Pos*>(ecs_table_get_column(table_, columns_[0], row)) = p;
        *static_cast<Vel*>(ecs_table_get_column(table_, columns_[1], row)) = v;
        *static_cast<Third*>(ecs_table_get_column(table_, columns_[2], row)) = third;
    }

private:
    ecs_world_t* world_;
    ecs_table_t* table_ = nullptr;
    std::array<int, 3> columns_{};
};

class FlecsStore {
public:
    FlecsStore(const Case& c, int threads) : threaded_(threads > 1) {
        if (c.work == Work::churn_hooks) {
            world_.component<Life>()
                .on_add([this](Life&) { tally_ += tally_of_birth; })
                .on_remove([this](Life&) { tally_ += tally_of_death; });
        }
        if (threaded_) {
            world_.set_threads(threads);
            world_.system<Pos, const Vel>().multi_threaded().run([](flecs::iter& it) {
                while (it.next()) {
                    move_rows(it.count(), &it.field<Pos>(0)[0], &it.field<const Vel>(1)[0]);
                }
            });
        }
    }

    template <class Third>
    void fill(std::size_t count, Third third) {
        create(
            count, [](std::size_t i) { return pos_of(i); }, [](std::size_t i) { return vel_of(i); },
            third);
    }

    void fill_alternating(std::size_t count) {
        std::tuple creators{Creator<Health>(world_), Creator<Life>(world_)};
        for (std::size_t i = 0; i < count; ++i) {
            with_alternating_component(i, [&]<class T>(T third) {
                std::get<Creator<T>>(creators).create(pos_of(i), vel_of(i), third);
            });
        }
    }

    void fill_named(std::size_t count) { create(count, pos_of, vel_of, life_of, name_of); }

    void shrink() { ecs_shrink(world_); }

    // Not delete_with, which would free the table's memory too.
    void clear() {
        leavers_.reset(size());
        for_tables(movers_, [&](std::size_t count, const ecs_entity_t* e, Pos*, const Vel*) {
            for (std::size_t i = count; i-- > 0;) {
                leavers_.offer(e[i], true);
            }
        });
        delete_leavers();
    }

    void move_all() {
        if (threaded_) {
            world_.progress(1);
        } else {
            for_tables(movers_, [](std::size_t count, const ecs_entity_t*, Pos* p, const Vel* v) {
                move_rows(count, p, v);
            });
        }
    }

    void cull() {
        leavers_.reset(size());
        for_tables(healths_, [&](std::size_t count, const ecs_entity_t* e, const Health* h) {
            for (std::size_t i = 0; i < count; ++i) {
                leavers_.offer(e[i], doomed(h[i]));
            }
        });
        delete_leavers();
    }

    void sets() {
        sets_.reset(ecs_get_max_id(world_) + 1);
        for_tables(healths_, [&](std::size_t count, const ecs_entity_t* e, const Health* h) {
            sets_.add(
                count, [e](std::size_t i) { return std::uint32_t(e[i]); },
                [h](std::size_t i) {
                    return std::pair{wounded(h[i]), frail(h[i])};
                });
        });
        tally_ = sets_.union_size();
        sets_.list_both(leavers_, [&](std::size_t slot) { return ecs_get_alive(world_, slot); });
        for (const ecs_entity_t e : leavers_) {
            nudge(get<Pos>(e, pos_));
        }
    }

    void churn() { replace_expired<>(); }
    void churn_named() { replace_expired<Name>(); }

    void fragment(std::size_t tables) {
        for (const ecs_entity_t e : tables > 1 ? handles() : std::vector<ecs_entity_t>{}) {
            for_each_tag([&]<class T>(T, std::size_t n) {
                if (has_tag(get<Pos>(e, pos_), tables, n)) {
                    ecs_add_id(world_, e, world_.component<T>());
                }
            });
        }
    }

    void retag() {
        kindle();
        for (const ecs_entity_t e : leavers_) {
            ecs_remove_id(world_, e, burn_);
        }
    }

    // At once, which is faster than its deferred commands.
    void kindle_and_cull() {
        kindle();
        cull();
    }

    void kindle_and_cull(const std::vector<ecs_entity_t>& burning,
                         const std::vector<ecs_entity_t>& dying) {
        const Burn burn{1};
        for (const ecs_entity_t e : burning) {
            ecs_set_id(world_, e, burn_, sizeof burn, &burn);
        }
        tally_ = static_cast<std::size_t>(ecs_count_id(world_, burn_));
        for (const ecs_entity_t e : dying) {
            ecs_delete(world_, e);
        }
    }

    std::vector<ecs_entity_t> handles_where(bool (*chosen)(const Health&)) {
        std::vector<ecs_entity_t> all = handles();
        std::erase_if(all, [&](ecs_entity_t e) { return !chosen(world_.entity(e).get<Health>()); });
        return all;
    }

    std::vector<ecs_entity_t> handles() {
        std::vector<ecs_entity_t> all;
        for_tables(healths_, [&](std::size_t count, const ecs_entity_t* e, const Health*) {
            all.insert(all.end(), e, e + count);
        });
        return all;
    }

    void look_up(const std::vector<ecs_entity_t>& handles) {
        std::size_t sum = 0;
        for (const ecs_entity_t e : handles) {
            sum += number_of(*static_cast<const Pos*>(ecs_get_id(world_, e, pos_)));
        }
        tally_ = sum;
    }

    Checksum checksum() {
        Checksum sum;
        sum.add(tally_);
        world_.each([&](const Pos& p, const Vel& v, const Health& h) { sum.add(p, v, h); });
        world_.each([&](const Pos& p, const Vel& v, const Life& life) { sum.add(p, v, life); });
        world_.each([&](const Pos& p, const Name& name) { sum.add(p, name); });
        return sum;
    }

private:
    template <class T>
    auto copy_from_leavers() {
        return [this, old = leavers_.begin(), id = ecs_id_t{world_.component<T>()}](std::size_t i) {
            return get<T>(old[i], id);
        };
    }

    /// A successor gets a copy of its predecessor's Pos, Vel and `Inherited`.
    template <class... Inherited>
    void replace_expired() {
        move_all();
        leavers_.reset(size());
        for_tables(lives_, [&](std::size_t count, const ecs_entity_t* e, Life* life) {
            for (std::size_t i = 0; i < count; ++i) {
                leavers_.offer(e[i], age(life[i]));
            }
        });
        create(
            leavers_.size(), copy_from_leavers<Pos>(), copy_from_leavers<Vel>(),
            [](std::size_t) { return Life{lifetime}; }, copy_from_leavers<Inherited>()...);
        delete_leavers();
    }

    void kindle() {
        leavers_.reset(size());
        for_tables(healths_, [&](std::size_t count, const ecs_entity_t* e, const Health* h) {
            for (std::size_t i = 0; i < count; ++i) {
                leavers_.offer(e[i], kindled(h[i]));
            }
        });
        const Burn burn{1};
        for (const ecs_entity_t e : leavers_) {
            ecs_set_id(world_, e, burn_, sizeof burn, &burn);
        }
        tally_ = static_cast<std::size_t>(ecs_count_id(world_, burn_));
    }

    /// With a function of the entity's number for each component.
    template <class... Makers>
    void create(std::size_t count, Makers... makers) {
        ecs_bulk_desc_t bulk{};
        bulk.count = static_cast<int>(count);
        for (const ecs_id_t id : {ecs_id_t{world_.component<decltype(makers(0))>()}...}) {
            bulk.table = ecs_table_add_id(world_, bulk.table, id);
        }
        const int first = ecs_table_count(bulk.table);
        if (count > 0) {
            ecs_bulk_init(world_, &bulk);
            (fill_column(bulk.table, first, count, makers), ...);
        }
    }

    template <class Make>
    void fill_column(ecs_table_t* table, int first, std::size_t count, Make make) {
        using T = decltype(make(0));
        auto* const values =
            static_cast<T*>(ecs_table_get_id(world_, table, world_.component<T>(), first));
        for (std::size_t i = 0; i < count; ++i) {
            values[i] = make(i);
        }
    }

    template <class T>
    T& get(ecs_entity_t e, ecs_id_t id) {
        return *static_cast<T*>(ecs_get_mut_id(world_, e, id));
    }

    void delete_leavers() {
        for (const ecs_entity_t e : leavers_) {
            ecs_delete(world_, e);
        }
    }

    [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(movers_.count()); }

    template <class... Ts>
    flecs::query<Ts...> cached() {
        return world_.query_builder<Ts...>().cached().build();
    }

    std::size_t tally_ = 0;
    flecs::world world_;
    ecs_id_t pos_ = world_.component<Pos>();
    ecs_id_t burn_ = world_.component<Burn>();
    flecs::query<Pos, const Vel> movers_ = cached<Pos, const Vel>();
    flecs::query<const Health> healths_ = cached<const Health>();
    flecs::query<Life> lives_ = cached<Life>();
    bool threaded_;
    HandleList<ecs_entity_t> leavers_;
    SlotSets sets_;
};

/// With threads, seven systems in its pipeline. Without, their queries alone, which is faster.
class FlecsFrame {
public:
    FlecsFrame(const Case& c, int threads) {
        for (std::size_t i = 0; i < c.entities; ++i) {
            with_seven_components(i, [e = world_.entity()](auto... all) { (e.set(all), ...); });
        }
        if (threads > 1) {
            world_.set_threads(threads);
            steps_.emplace_back([this] { world_.progress(dt); });
        }
        for_seven_systems([&]<class Fn>(const char*, Fn fn) {
            with_components(&Fn::operator(), [&]<class... Ts>() {
                if (threads > 1) {
                    add_system<Ts...>(fn, std::index_sequence_for<Ts...>{});
                } else {
                    add_query<Ts...>(fn);
                }
            });
        });
    }

    void run() {
        for (const std::function<void()>& step : steps_) {
            step();
        }
    }

    Checksum checksum() {
        Checksum sum;
        world_.each([&](const Pos& p, const Vel& v, const Acc& a, const Health& h, const Life& life,
                        const Screen& s) { sum.add(p, v, a, h, life, s); });
        return sum;
    }

private:
    template <class... Ts, class Fn, std::size_t... I>
    void add_system(Fn fn, std::index_sequence<I...> /*fields*/) {
        world_.system<Ts...>().multi_threaded().run([fn](flecs::iter& it) {
            while (it.next()) {
                run_rows(fn, it.count(), &it.field<Ts>(I)[0]...);
            }
        });
    }

    template <class... Ts, class Fn>
    void add_query(Fn fn) {
        steps_.emplace_back([fn, query = world_.query_builder<Ts...>().cached().build()] {
            for_tables(query, [&](std::size_t count, const ecs_entity_t*, Ts*... columns) {
                run_rows(fn, count, columns...);
            });
        });
    }

    flecs::world world_;
    std::vector<std::function<void()>> steps_;
};

} // namespace

const char* flecs_version() {
    return FLECS_VERSION;
}

Trial flecs_trial(const Case& c, int threads) {
    if (c.work == Work::seven) {
        return make_frame_trial<FlecsFrame>(c, threads);
    }
    // Only its systems use its threads.
    const bool has_system = c.work == Work::move || c.is_churn();
    return threads == 1 || has_system ? make_trial<FlecsStore>(c, threads) : Trial{};
}

} // namespace bench
