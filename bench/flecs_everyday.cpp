#include "everyday.hpp"

#include <flecs.h>

namespace bench {

namespace {

/// Through its C interface, with ids and the table looked up once.
class FlecsCalls {
public:
    using Handle = ecs_entity_t;

    explicit FlecsCalls(const Case& c) {
        for (const ecs_id_t id : {pos_, vel_, health_}) {
            table_ = ecs_table_add_id(world_, table_, id);
        }
        for (std::size_t i = 0; const ecs_id_t id : {pos_, vel_, health_}) {
            columns_.at(i++) = ecs_table_get_column_index(world_, table_, id);
        }
        if (c.work == Work::empty_frame) {
            for_seven_idle_systems([&]<class Fn>(Fn system) {
                with_components(&Fn::operator(),
                                [&]<class... Ts>() { world_.system<Ts...>().each(system); });
            });
        }
    }

    template <class Body>
    void batch(Body body) {
        body();
    }

    Handle spawn(std::size_t i) {
        const int row = ecs_table_count(table_);
        const Handle e = ecs_new_w_table(world_, table_);
        *static_cast<Pos*>(ecs_table_get_column(table_, columns_[0], row)) = pos_of(i);
        *static_cast<Vel*>(ecs_table_get_column(table_, columns_[1], row)) = vel_of(i);
        *static_cast<Health*>(ecs_table_get_column(table_, columns_[2], row)) = flat_health;
        return e;
    }
    void remove(Handle e) { ecs_delete(world_, e); }
    void attach(Handle e) {
        const Burn burn{1};
        ecs_set_id(world_, e, burn_, sizeof burn, &burn);
    }
    void detach(Handle e) { ecs_remove_id(world_, e, burn_); }
    const Pos& get(Handle e) { return *static_cast<const Pos*>(ecs_get_id(world_, e, pos_)); }
    bool has(Handle e) { return ecs_has_id(world_, e, burn_); }
    bool alive(Handle e) { return ecs_is_alive(world_, e); }
    void run_empty_frame() { world_.progress(dt); }

    // Not delete_with, which would free the table's memory too.
    void clear() {
        while (const int count = ecs_table_count(table_)) {
            ecs_delete(world_, ecs_table_entities(table_)[count - 1]);
        }
    }

    template <class Use>
    void read_each(std::span<const Handle> handles, Use use) {
        for (const Handle e : handles) {
            use(get(e));
        }
    }
    template <class Use>
    void write_each(std::span<const Handle> handles, Use use) {
        for (const Handle e : handles) {
            use(*static_cast<Pos*>(ecs_get_mut_id(world_, e, pos_)));
        }
    }

    void create_few(std::size_t first, std::size_t count) {
        for (std::size_t i = first; i < first + count; ++i) {
            spawn(i);
        }
    }

    Checksum checksum() {
        Checksum sum;
        world_.each([&](const Pos& p, const Vel& v, const Health& h) { sum.add(p, v, h); });
        return sum;
    }

private:
    flecs::world world_;
    ecs_id_t pos_ = world_.component<Pos>();
    ecs_id_t vel_ = world_.component<Vel>();
    ecs_id_t health_ = world_.component<Health>();
    ecs_id_t burn_ = world_.component<Burn>();
    ecs_table_t* table_ = nullptr;
    std::array<int, 3> columns_{};
};

} // namespace

Trial flecs_everyday_trial(const Case& c) {
    return EverydayTrial<FlecsCalls>::make(c);
}

} // namespace bench
