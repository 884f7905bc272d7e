#include "everyday.hpp"
#include "weft_store.hpp"

#include <weft/schedule.hpp>

namespace bench {

namespace {

class WeftCalls {
public:
    using Handle = weft::Entity;

    explicit WeftCalls(const Case& c) : in_edit_(c.in_edit) {
        for_seven_idle_systems([&](auto system) { frame_.system("idle", system); });
    }

    template <class Body>
    void batch(Body body) {
        if (in_edit_) {
            world_.edit([&](weft::World&) { body(); });
        } else {
            body();
        }
    }

    Handle spawn(std::size_t i) { return world_.spawn(pos_of(i), vel_of(i), flat_health); }
    void remove(Handle e) { world_.remove(e); }
    void attach(Handle e) { world_.attach(e, Burn{1}); }
    void detach(Handle e) { world_.detach<Burn>(e); }
    const Pos& get(Handle e) { return world_.get<Pos>(e); }
    bool has(Handle e) { return world_.has<Burn>(e); }
    bool alive(Handle e) { return world_.alive(e); }
    void clear() { world_.remove(world_.query().ids()); }
    void run_empty_frame() { frame_.run(dt); }

    template <class Use>
    void read_each(std::span<const Handle> handles, Use use) {
        view_each<const Pos>(handles, use);
    }
    template <class Use>
    void write_each(std::span<const Handle> handles, Use use) {
        view_each<Pos>(handles, use);
    }

    void create_few(std::size_t first, std::size_t count) {
        for (std::size_t i = first; i < first + count; ++i) {
            world_.insert(pos_of(i), vel_of(i), flat_health);
        }
        world_.insert_all();
    }

    Checksum checksum() {
        Checksum sum;
        world_.query().serial().each(
            [&](const Pos& p, const Vel& v, const Health& h) { sum.add(p, v, h); });
        return sum;
    }

private:
    template <class T, class Use>
    void view_each(std::span<const Handle> handles, Use use) {
        world_.access([&](weft::View<T> view) {
            for (const Handle e : handles) {
                use(view.template get<T>(e));
            }
        });
    }

    weft::World world_ = build_world(1);
    weft::Schedule frame_{world_};
    bool in_edit_;
};

} // namespace

Trial weft_everyday_trial(const Case& c) {
    return EverydayTrial<WeftCalls>::make(c);
}

} // namespace bench
