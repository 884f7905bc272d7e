// Times a tick with many timers waiting, beside one with few. As many are due in both.

#include "program.hpp"
#include "side_by_side.hpp"

#include <weft/schedule.hpp>
#include <weft/sim.hpp>

namespace bench {

namespace {

using Alarms = weft::Timers<int>;

constexpr std::size_t due_in_a_tick = 1000;

/// Each sleeper that wakes sets its timer again.
struct Sleepers {
    explicit Sleepers(std::size_t waiting) {
        const std::size_t period = waiting / due_in_a_tick;
        std::size_t number = 0;
        for (const weft::Entity sleeper :
             weft::spawn_n(world, waiting, [](std::size_t) { return 0; })) {
            world.resource<Alarms>().send(sleeper, 1 + number++ / due_in_a_tick, 1);
        }
        frame
            .system("wake",
                    [period](weft::Entity sleeper, int& wakings, weft::Res<const Alarms> due,
                             weft::Sender<Alarms> alarms) {
                        wakings += (*due)[sleeper][0];
                        alarms.send(sleeper, period, 1);
                    })
            .with_mail<Alarms>();
    }

    weft::World world = weft::Builder().with<int>().resource<Alarms>().build();
    weft::Schedule frame{world};
};

} // namespace

} // namespace bench

int main(int argc, char** argv) {
    int rounds = 2000;
    example::Program program("weft-bench-timers",
                             "Times a tick in which a thousand timers are due.");
    program.number("--rounds", rounds, "Timed ticks", 1, 1'000'000);
    return program.run(argc, argv, [&] {
        bench::Sleepers many(1'000'000);
        bench::Sleepers few(10'000);
        bench::compare(
            "1M wait", "10,000 wait", rounds, [&] { many.frame.run(1); },
            [&] { few.frame.run(1); });
    });
}
