#include "trial.hpp"
#include "weft_store.hpp"

#include <weft/schedule.hpp>

namespace bench {

namespace {

class WeftFrame {
public:
    WeftFrame(const Case& c, std::optional<int> threads) : world_(build_world(threads)) {
        for (std::size_t i = 0; i < c.entities; ++i) {
            with_seven_components(i, [&](auto... all) { world_.insert(all...); });
        }
        world_.insert_all();
        if (c.work == Work::seven) {
            for_seven_systems([&](const char* name, auto fn) { schedule_.system(name, fn); });
            return;
        }
        world_.attach(world_.iterate([](const Pos& p) { return has_tag(p, 2, 0); }), Tag<0>{});
        const auto work = [steps = c.steps](Pos& p) { toil(p, steps); };
        schedule_.system("tagged", work).with<Tag<0>>().serial();
        schedule_.system("untagged", work).without<Tag<0>>().serial();
    }

    void run() { schedule_.run(dt); }

    Checksum checksum() {
        Checksum sum;
        world_.query().serial().each([&](const Pos& p, const Vel& v, const Acc& a, const Health& h,
                                         const Life& life,
                                         const Screen& s) { sum.add(p, v, a, h, life, s); });
        return sum;
    }

private:
    weft::World world_;
    weft::Schedule schedule_{world_};
};

} // namespace

Trial weft_trial(const Case& c, std::optional<int> threads) {
    return c.work == Work::seven || c.work == Work::overlap
               ? make_frame_trial<WeftFrame>(c, threads)
               : make_trial<WeftStore>(c, threads);
}

} // namespace bench
