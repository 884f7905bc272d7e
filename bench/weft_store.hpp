#pragma once

#include "cases.hpp"
#include "model.hpp"

#include <weft/bulk.hpp>
#include <weft/lookup.hpp>
#include <weft/weft.hpp>

namespace bench {

/// Stands for an entity that inserts one other, in `insert_parallel`.
struct Seed {
    std::uint32_t number;
};

inline weft::World build_world(std::optional<int> threads, weft::Builder builder = {}) {
    builder.with<Pos>().with<Vel>().with<Health>().with<Life>().with<Burn>().with<Seed>();
    builder.with<Acc>().with<Screen>().with<Name>();
    for_each_tag([&]<class T>(T, std::size_t) { builder.with<T>(); });
    return threads ? builder.threads(*threads).build() : builder.build();
}

class WeftStore {
public:
    WeftStore(const Case& c, std::optional<int> threads)
        : work_(c.work), world_(build_world(threads, builder_with_hooks())) {
        for (std::uint32_t i = 0; work_ == Work::insert_parallel && i < c.entities; ++i) {
            world_.spawn(Seed{i});
        }
    }

    weft::World& world() { return world_; }

    template <class Third>
    void fill(std::size_t count, Third third) {
        if (work_ == Work::bulk) {
            weft::spawn_n(world_, count, [third](std::size_t i) {
                return std::tuple{pos_of(i), vel_of(i), third(i)};
            });
        } else {
            stage(count, third);
            world_.insert_all();
        }
    }

    void fill_alternating(std::size_t count) {
        for (std::size_t i = 0; i < count; ++i) {
            with_alternating_component(
                i, [&](auto third) { world_.insert(pos_of(i), vel_of(i), third); });
        }
        world_.insert_all();
    }

    void fill_named(std::size_t count) {
        for (std::size_t i = 0; i < count; ++i) {
            world_.insert(pos_of(i), vel_of(i), life_of(i), name_of(i));
        }
        world_.insert_all();
    }

    template <class Third>
    void stage(std::size_t count, Third third) {
        if (work_ == Work::insert_parallel) {
            world_.iterate([&](const Seed& seed) {
                world_.insert(pos_of(seed.number), vel_of(seed.number), third(seed.number));
            });
        } else {
            for (std::size_t i = 0; i < count; ++i) {
                world_.insert(pos_of(i), vel_of(i), third(i));
            }
        }
    }

    void shrink() { world_.trim(); }

    void clear() {
        world_.remove(world_.iterate([](const Pos&) { return true; }));
    }

    void move_all() {
        world_.iterate([](Pos& p, const Vel& v) { move(p, v); });
    }

    void toil_all(std::size_t steps) {
        world_.iterate([steps](Pos& p) { toil(p, steps); });
    }

    void cull() {
        world_.remove(world_.iterate([](const Health& h) { return doomed(h); }));
    }

    void sets() {
        const auto [a, b] = world_.iterate([](const Health& h) {
            return std::pair{wounded(h), frail(h)};
        });
        tally_ = (a | b).size();
        world_.iterate_ids(a & b, [](Pos& p) { nudge(p); });
    }

    void churn() {
        replace_expired([&](const Pos& p, const Vel& v) { world_.insert(p, v, Life{lifetime}); });
    }

    void churn_named() {
        replace_expired([&](const Pos& p, const Vel& v, const Name& name) {
            world_.insert(p, v, Life{lifetime}, name);
        });
    }

    void fragment(std::size_t tables) {
        for_each_tag([&](auto tag, std::size_t n) {
            world_.attach(world_.iterate([=](const Pos& p) { return has_tag(p, tables, n); }), tag);
        });
    }

    void retag() {
        const weft::IdSet chosen = world_.iterate([](const Health& h) { return kindled(h); });
        world_.attach(chosen, Burn{1});
        tally_ = world_.query().with<Burn>().count();
        world_.detach<Burn>(chosen);
    }

    void kindle_and_cull() {
        { // Sets that were held through the commit would have to follow their members.
            const auto [burning, dying] = world_.iterate([](const Health& h) {
                return std::pair{kindled(h), doomed(h)};
            });
            world_.iterate_ids(burning,
                               [](weft::Entity e, weft::Stage s) { s.attach(e, Burn{1}); });
            world_.iterate_ids(dying, [](weft::Entity e, weft::Stage s) { s.remove(e); });
        }
        world_.insert_all();
        tally_ = world_.query().with<Burn>().count();
    }

    void kindle_and_cull(std::span<const weft::Entity> burning,
                         std::span<const weft::Entity> dying) {
        const weft::Stage stage = world_.stage();
        for (const weft::Entity e : burning) {
            stage.attach(e, Burn{1});
        }
        for (const weft::Entity e : dying) {
            stage.remove(e);
        }
        world_.insert_all();
        tally_ = world_.query().with<Burn>().count();
    }

    std::vector<weft::Entity> handles_where(bool (*chosen)(const Health&)) {
        const weft::IdSet set = world_.iterate([=](const Health& h) { return chosen(h); });
        return {set.begin(), set.end()};
    }

    std::vector<weft::Entity> handles() {
        return world_.query().collect([](weft::Entity e) { return e; });
    }

    void look_up(const std::vector<weft::Entity>& handles) {
        std::size_t sum = 0;
        if (work_ == Work::lookup_singly) {
            world_.access([&](weft::View<const Pos> view) {
                for (const weft::Entity e : handles) {
                    sum += number_of(view.get<Pos>(e));
                }
            });
        } else {
            found_.resize(handles.size());
            weft::lookup(world_, handles, found_);
            for (const Pos& p : found_) {
                sum += number_of(p);
            }
        }
        tally_ = sum;
    }

    Checksum checksum() {
        Checksum sum;
        sum.add(tally_);
        for (const weft::Entity e : world_.iterate([](const Pos&) { return true; })) {
            if (const auto* life = world_.try_get<Life>(e)) {
                sum.add(world_.get<Pos>(e), world_.get<Vel>(e), *life);
            } else {
                sum.add(world_.get<Pos>(e), world_.get<Vel>(e), world_.get<Health>(e));
            }
        }
        world_.query().serial().each([&](const Pos& p, const Name& name) { sum.add(p, name); });
        return sum;
    }

private:
    weft::Builder builder_with_hooks() {
        weft::Builder builder;
        if (work_ == Work::churn_hooks) {
            builder.on_add<Life>([this] { tally_ += tally_of_birth; });
            builder.on_remove<Life>([this] { tally_ += tally_of_death; });
        }
        return builder;
    }

    template <class InsertSuccessor>
    void replace_expired(InsertSuccessor insert_successor) {
        move_all();
        const weft::IdSet expired = world_.iterate([](Life& life) { return age(life); });
        world_.iterate_ids(expired, insert_successor);
        world_.remove(expired);
        world_.insert_all();
    }

    Work work_;
    std::size_t tally_ = 0;
    weft::World world_;
    std::vector<Pos> found_;
};

} // namespace bench
