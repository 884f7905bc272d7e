// Plays each operation in scenes of two sizes, for check.py, which runs this under callgrind. Each
// measurement is a dump, labelled "dimension|size|call|allowed growth|bytes allocated".

#include "faults/injection.hpp"
#include "growth/scene.hpp"
#include "growth/workloads.hpp"

#include <valgrind/callgrind.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

namespace growth {

namespace {

void measure(const std::string& label, bool is_linear, const std::function<void()>& work) {
    const std::size_t before = test::total_bytes();
    CALLGRIND_ZERO_STATS;
    work();
    const std::string all = label + (is_linear ? "|linear|" : "|constant|") +
                            std::to_string(test::total_bytes() - before);
    CALLGRIND_DUMP_STATS_AT(all.c_str());
}

void measure_scene(Dimension dimension, const char* name, std::size_t size,
                   const std::filesystem::path& file) {
    const std::string label = name + ('|' + std::to_string(size)) + '|';
    std::optional<Scene> scene;
    measure(label + "building the scene", true, [&] { scene.emplace(dimension, size, file); });
    for (const operations::Operation& call : operations::all()) {
        const bool is_linear = std::ranges::count(call.linear_in, dimension) > 0;
        if (dimension == Dimension::blocks &&
            std::ranges::count(call.linear_in, Dimension::entities) > 0) {
            continue;
        }
        const auto twice = [&] {
            call(*scene);
            call(*scene);
        };
        // Tables, capacity and indexes come with the first call. If an index keeps a block of a
        // pool, the second call takes another.
        twice();
        measure(label + call.name, is_linear, twice);
    }
    measure(label + "destroying the scene", true, [&] { scene.reset(); });
}

} // namespace

} // namespace growth

int main(int argc, char** argv) {
    using enum operations::Dimension;
    struct Axis {
        operations::Dimension dimension;
        const char* name;
        std::size_t size;
    };
    for (const auto& [dimension, name, size] :
         {Axis{entities, "entities", 3000}, Axis{blocks, "blocks", 30}, Axis{tables, "tables", 100},
          Axis{types, "types", 10}, Axis{hooks, "hooks", 10}, Axis{sets, "sets", 200},
          Axis{readers, "readers", 200}, Axis{worlds, "worlds", 5}, Axis{systems, "systems", 200},
          Axis{threads, "threads", 10}, Axis{links, "links", 2000},
          Axis{messages, "messages", 2000}, Axis{hook_calls, "hook calls", 200}}) {
        for (const std::size_t times : {1U, 10U}) {
            growth::measure_scene(dimension, name, times * size,
                                  argc > 1 ? argv[1] : "growth.weft");
        }
    }
    for (const growth::Workload& work : growth::workloads()) {
        for (const std::size_t size : {work.size, 10 * work.size}) {
            growth::measure("items|" + std::to_string(size) + '|' + work.name, true,
                            [&] { work.run(size); });
        }
    }
}
