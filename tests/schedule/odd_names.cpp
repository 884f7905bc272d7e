// Usage: odd_names graph|trace NAME...
// Prints the graph or the trace of a schedule with steps of these names, for other programs to
// read.

#include <weft/schedule.hpp>

#include <oneapi/tbb/global_control.h>

#include <cstdio>
#include <latch>
#include <string_view>

struct Value {
    int n;
};

int main(int argc, char** argv) {
    weft::World world = weft::Builder().with<Value>("\"];<b>&amp;\\").threads(2).build();
    world.spawn(Value{});
    weft::Schedule frame(world);
    for (int i = 2; i < argc; ++i) {
        frame.group(argv[i]).system(argv[i], [](Value& v) { ++v.n; });
    }
    std::latch both(2);
    frame.job("left", [&] { both.arrive_and_wait(); }).independent();
    frame.job("right", [&] { both.arrive_and_wait(); });

    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 2);
    frame.start_trace();
    frame.run(1);
    const bool wants_graph = argc > 1 && std::string_view(argv[1]) == "graph";
    std::fputs((wants_graph ? frame.graph() : frame.finish_trace()).c_str(), stdout);
}
