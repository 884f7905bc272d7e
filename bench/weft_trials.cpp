#include "trial.hpp"

#include <weft/weft.hpp>

namespace bench {

namespace {

/// Stands for an entity that inserts one other, in `insert_parallel`.
struct Seed {
    std::uint32_t number;
};

weft::World build_world(std::optional<int> threads) {
    weft::Builder builder;
    builder.with<Pos>().with<Vel>().with<Health>().with<Life>().with<Seed>();
    return threads ? builder.threads(*threads).build() : builder.build();
}

class WeftStore {
public:
    WeftStore(const Case& c, std::optional<int> threads)
        : world_(build_world(threads)), from_pass_(c.work == Work::insert_parallel) {
        for (std::uint32_t i = 0; from_pass_ && i < c.entities; ++i) {
            world_.spawn(Seed{i});
        }
    }

    template <class Third>
    void fill(std::size_t count, Third third) {
        if (from_pass_) {
            world_.iterate([&](const Seed& seed) {
                world_.insert(pos_of(seed.number), vel_of(seed.number), third(seed.number));
            });
        } else {
            for (std::size_t i = 0; i < count; ++i) {
                world_.insert(pos_of(i), vel_of(i), third(i));
            }
        }
        world_.insert_all();
    }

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
        in_either_ = (a | b).size();
        world_.iterate_ids(a & b, [](Pos& p) { nudge(p); });
    }

    void churn() {
        move_all();
        const weft::IdSet expired = world_.iterate([](Life& life) { return age(life); });
        world_.iterate_ids(
            expired, [&](const Pos& p, const Vel& v) { world_.insert(p, v, Life{lifetime}); });
        world_.remove(expired);
        world_.insert_all();
    }

    Checksum checksum() {
        Checksum sum;
        sum.add(in_either_);
        for (const weft::Entity e : world_.iterate([](const Pos&) { return true; })) {
            if (const auto* life = world_.try_get<Life>(e)) {
                sum.add(world_.get<Pos>(e), world_.get<Vel>(e), *life);
            } else {
                sum.add(world_.get<Pos>(e), world_.get<Vel>(e), world_.get<Health>(e));
            }
        }
        return sum;
    }

private:
    weft::World world_;
    bool from_pass_;
    std::size_t in_either_ = 0;
};

} // namespace

Trial weft_trial(const Case& c, std::optional<int> threads) {
    return make_trial<WeftStore>(c, threads);
}

} // namespace bench
